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

// Check reads the member and reports on it. If there is a keeper, it is offered the data.
func (s Source) Check(ctx context.Context, keeper *Keeper) (*Report, error) {
	c, err := s.Keep(ctx)
	if err != nil {
		return nil, err
	}
	return c.Report, keeper.release(c)
}

// Keep is Check, but keeps the data so that etcd can serve it.
func (s Source) Keep(ctx context.Context) (*Copy, error) {
	return s.keep(ctx, func(c *Copy, volume fs.FS) error { return c.examine(ctx, volume) })
}

func (s Source) keep(ctx context.Context, fill func(*Copy, fs.FS) error) (*Copy, error) {
	c, err := keep(&Report{Etcd: s.etcd, Member: s.member}, func(c *Copy) error {
		return s.mount(ctx, func(volume fs.FS) error { return fill(c, volume) })
	})
	if err != nil {
		return nil, fmt.Errorf("read member %s/%s: %w", s.etcd, s.member, err)
	}
	return c, nil
}
