package disk

import (
	"context"
	"fmt"
	"io/fs"
)

// Source is where one member's volume is read from.
type Source struct {
	etcd, member string
	// mount calls use with the volume's files.
	mount func(ctx context.Context, use func(fs.FS) error) error
}

// OnVolume returns the source for files that are at hand. The volume must allow concurrent use.
func OnVolume(volume fs.FS, etcd, member string) Source {
	return Source{etcd, member, func(_ context.Context, use func(fs.FS) error) error { return use(volume) }}
}

// Check reads the member and reports on it.
func (s Source) Check(ctx context.Context) (*Report, error) {
	c, err := s.Keep(ctx)
	if err != nil {
		return nil, err
	}
	return c.Report, c.Close()
}

// Keep is Check, but keeps the data so that etcd can serve it.
func (s Source) Keep(ctx context.Context) (*Copy, error) {
	c, err := keep(&Report{Etcd: s.etcd, Member: s.member}, func(c *Copy) error {
		return s.mount(ctx, func(volume fs.FS) error { return c.examine(ctx, volume) })
	})
	if err != nil {
		return nil, fmt.Errorf("read member %s/%s: %w", s.etcd, s.member, err)
	}
	return c, nil
}

// Survey is Check without the database and the key files, which saves most of
// the work. The report has the version, the token and the position, and is
// enough for Compare; that it is Sound proves little.
func (s Source) Survey(ctx context.Context) (*Report, error) {
	r := &Report{Etcd: s.etcd, Member: s.member}
	c, err := keep(r, func(c *Copy) error {
		return s.mount(ctx, func(volume fs.FS) error {
			dir, err := c.locate(volume)
			if err != nil {
				return err
			}
			return r.readLog(ctx, dir)
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read member %s/%s: %w", s.etcd, s.member, err)
	}
	return r, c.Close()
}
