package embedded

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/bbolt"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// Export writes a standard etcd snapshot file, which only its owner can read,
// and returns its size. The file appears whole or not at all, replacing any at the path.
func (e *Etcd) Export(ctx context.Context, path string) (size int64, err error) {
	err = atomicfile.Fill(path, 0o600, func(w io.Writer) error {
		return e.Stream(ctx, func(total int64) (io.Writer, error) {
			size = total
			return w, nil
		})
	})
	if err != nil {
		return 0, fmt.Errorf("write %s: %w", path, err)
	}
	return size, nil
}

// Stream writes the database and then its SHA-256, as etcd's Snapshot call does,
// to the writer that begin returns for their size. After MoveTo the snapshot
// holds no trace of a later revision, and the copy can no longer read one.
func (e *Etcd) Stream(ctx context.Context, begin func(size int64) (io.Writer, error)) error {
	write := func() error {
		snapshot := e.engine.backend.Snapshot()
		return errors.Join(writeSnapshot(ctx, snapshot, begin), snapshot.Close())
	}
	if _, newest := e.Revisions(); e.revision != newest {
		if err := e.cut(ctx); err != nil {
			return err
		}
		write = func() error {
			return e.engine.withCleanCopy(ctx, func(tx *bbolt.Tx) error { return writeSnapshot(ctx, tx, begin) })
		}
	}
	err := e.engine.guard.run(write)
	if ctx.Err() != nil {
		return context.Cause(ctx) // bbolt does not wrap it.
	}
	return err
}

// pages is a database as it is on disk.
type pages interface {
	io.WriterTo
	Size() int64
}

func writeSnapshot(ctx context.Context, snapshot pages, begin func(size int64) (io.Writer, error)) error {
	w, err := begin(snapshot.Size() + sha256.Size)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if _, err := snapshot.WriteTo(wait.Interrupt(ctx, io.MultiWriter(w, sum).Write)); err != nil {
		return err
	}
	_, err = w.Write(sum.Sum(nil))
	return err
}
