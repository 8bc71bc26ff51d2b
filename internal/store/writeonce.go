package store

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrNoObjectLock means that a file cannot be locked where it is to go.
var ErrNoObjectLock = errors.New("only an S3 bucket with Object Lock can lock a file")

// Original is a file as it was first written. A bucket with versions keeps it
// when the file is overwritten or deleted, and Object Lock protects only it.
type Original struct {
	Entry
	// ETag is S3's name for the content. A directory has none.
	ETag string
	// Replaced means that other content was written over it, and Deleted that a delete marker hides it.
	Replaced, Deleted bool

	versionID string
}

// Compliance is the mode of a lock that nobody can lift.
const Compliance = "compliance"

// Lock is a file's retention under Object Lock. The zero value is none.
type Lock struct {
	// Mode is Compliance, or "governance", which an administrator can lift.
	Mode  string    `json:"mode"`
	Until time.Time `json:"until"`
}

// writeOnce is what a backend does for files that are large and never change.
type writeOnce interface {
	create(ctx context.Context, key string, lockUntil time.Time, fill func(io.Writer) error) (etag string, err error)
	originals(ctx context.Context, dir, prefix string) ([]Original, error)
	openOriginal(ctx context.Context, key string, file Original) (io.ReadCloser, error)
	lockOf(ctx context.Context, key string, file Original) (Lock, error)
}

// Create writes a new file of any size from what fill writes, and returns its
// ETag. The file appears whole or not at all, and one that exists is ErrConflict.
// Unless lockUntil is zero, nobody can delete the file before that time, nor
// before the bucket's default lock would have ended.
func (s *Store) Create(ctx context.Context, key string, lockUntil time.Time, fill func(io.Writer) error) (string, error) {
	etag, err := s.backend.create(ctx, s.path(key), lockUntil, fill)
	return etag, s.explain("write", key, err)
}

// Originals returns, in key order, every file whose key starts with prefix,
// which has no slash. Without the right to list versions it returns the current files.
func (s *Store) Originals(ctx context.Context, prefix string) ([]Original, error) {
	files, err := s.backend.originals(ctx, s.path(""), prefix)
	for i := range files {
		files[i].Key = s.location.relative(files[i].Key)
	}
	return files, s.explain("list", "", err)
}

// StreamOriginal opens a file that Originals returned. If it has changed since, the error is ErrConflict.
func (s *Store) StreamOriginal(ctx context.Context, file Original) (io.ReadCloser, error) {
	body, err := s.backend.openOriginal(ctx, s.path(file.Key), file)
	return body, s.explain("read", file.Key, err)
}

// LockOf returns the lock of a file that Originals returned.
func (s *Store) LockOf(ctx context.Context, file Original) (Lock, error) {
	lock, err := s.backend.lockOf(ctx, s.path(file.Key), file)
	return lock, s.explain("read the lock of", file.Key, err)
}
