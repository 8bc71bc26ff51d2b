package embedded

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
)

// Export writes a standard etcd snapshot file, which only its owner can read,
// and returns its size. The file appears whole or not at all, replacing any at the path.
func (e *Etcd) Export(ctx context.Context, path string) (size int64, err error) {
	err = atomicfile.Fill(path, 0o600, func(w io.Writer) error {
		size, err = e.writeSnapshot(ctx, w)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("write %s: %w", path, err)
	}
	return size, nil
}

// writeSnapshot writes the database and then its SHA-256, as etcd's Snapshot call does.
func (e *Etcd) writeSnapshot(ctx context.Context, w io.Writer) (int64, error) {
	var size int64
	sum := sha256.New()
	err := e.guard.run(func() (err error) {
		snapshot := e.server.Backend().Snapshot()
		size, err = snapshot.WriteTo(interruptible{ctx, io.MultiWriter(w, sum)})
		return errors.Join(err, snapshot.Close())
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx) // bbolt does not wrap it.
	}
	if err != nil {
		return 0, err
	}
	n, err := w.Write(sum.Sum(nil))
	return size + int64(n), err
}

type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}
