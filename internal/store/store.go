// Package store reads and writes small files under an s3:// or file:// URL,
// with the conditional writes that a lock and a journal need.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// MaxSize is the largest file that Get reads.
const MaxSize = 4 << 20

var (
	// ErrNotFound means that the store is there and the file is not.
	ErrNotFound = errors.New("no such file")
	// ErrNoStore means that the bucket or directory itself is not there.
	ErrNoStore = errors.New("does not exist")
	// ErrConflict means that a conditional write found another version.
	ErrConflict = errors.New("changed by someone else")
)

// A Version names one content of a file.
type Version string

const (
	// Absent is the version of a file that does not exist.
	Absent Version = ""
	// anyVersion makes a write unconditional.
	anyVersion Version = "*"
)

// Entry is a file that List found. Its Key is relative to the store.
type Entry struct {
	Key      string
	Size     int64
	Modified time.Time
}

type backend interface {
	writeOnce
	open(ctx context.Context, key string) (io.ReadCloser, Version, error)
	write(ctx context.Context, key string, body []byte, over Version) (Version, error)
	list(ctx context.Context, dir string) ([]Entry, error)
	remove(ctx context.Context, key string) error
}

// Store is a directory of files.
type Store struct {
	location Location
	backend  backend
}

// Open returns the store at url. It makes no call.
func Open(url string, cfg aws.Config) (*Store, error) {
	location, err := Parse(url)
	if err != nil {
		return nil, err
	}
	if location.Bucket == "" {
		return &Store{location, directory{root: location.Path}}, nil
	}
	return &Store{location, newBucket(location.Bucket, cfg)}, nil
}

// ForCluster returns lifeboat's store for a cluster: the cluster's directory
// under url, or under <state>/lifeboat when url is empty. It refuses one that
// shares files with the cluster's directory in the kops state store.
func ForCluster(cluster, state, url string, cfg aws.Config) (*Store, error) {
	switch {
	case url != "" && state == "":
		return OpenNamed(url, cluster, cfg)
	case state == "":
		return nil, failure.Usage("no store: neither the kops state store nor a lifeboat store is named").
			Next("Pass --state s3://BUCKET (or set KOPS_STATE_STORE), or pass --store.")
	}
	root, err := OpenState(state, cluster, cfg)
	if err != nil {
		return nil, err
	}
	if url == "" {
		return root.Sub("lifeboat/" + cluster), nil
	}
	own, err := OpenNamed(url, cluster, cfg)
	if err != nil {
		return nil, err
	}
	if err := own.CheckApart(cluster, root.Sub(cluster).Location()); err != nil {
		return nil, err
	}
	return own, nil
}

// OpenState returns the root of a kops state store, also when given the
// cluster's own directory in it.
func OpenState(url, cluster string, cfg aws.Config) (*Store, error) {
	location, err := Parse(url)
	if err != nil {
		return nil, err
	}
	return Open(location.without(cluster).String(), cfg)
}

// OpenNamed returns the cluster's directory under url. The URL may end in the
// cluster's name already.
func OpenNamed(url, cluster string, cfg aws.Config) (*Store, error) {
	root, err := OpenState(url, cluster, cfg)
	if err != nil {
		return nil, err
	}
	return root.Sub(cluster), nil
}

// Sub returns the store of a directory within s.
func (s *Store) Sub(dir string) *Store { return &Store{s.location.join(dir), s.backend} }

// Location returns where s is.
func (s *Store) Location() Location { return s.location }

// URL returns where key is, or s itself for "".
func (s *Store) URL(key string) string { return s.location.join(key).String() }

// Stream opens a file of any size.
func (s *Store) Stream(ctx context.Context, key string) (io.ReadCloser, error) {
	body, _, err := s.backend.open(ctx, s.path(key))
	return body, s.explain("read", key, err)
}

// Get reads a file of at most MaxSize.
func (s *Store) Get(ctx context.Context, key string) ([]byte, Version, error) {
	body, version, err := s.backend.open(ctx, s.path(key))
	if err != nil {
		return nil, Absent, s.explain("read", key, err)
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, MaxSize+1))
	if len(data) > MaxSize {
		return nil, Absent, failure.Refused("%s is larger than %d MiB, which no file of its kind is", s.URL(key), MaxSize>>20).
			Next("Look at the file, and put back the right one.")
	}
	return data, version, s.explain("read", key, err)
}

// Put writes a file whatever was there.
func (s *Store) Put(ctx context.Context, key string, body []byte) error {
	_, err := s.backend.write(ctx, s.path(key), body, anyVersion)
	return s.explain("write", key, err)
}

// Swap writes a file only if it is still at version over, and otherwise returns
// ErrConflict. No two writes may have the same body: after a lost reply the
// retry conflicts with its own first attempt, and the body tells them apart.
func (s *Store) Swap(ctx context.Context, key string, body []byte, over Version) (Version, error) {
	version, err := s.backend.write(ctx, s.path(key), body, over)
	if errors.Is(err, ErrConflict) {
		current, version, readErr := s.Get(ctx, key)
		if readErr == nil && bytes.Equal(current, body) {
			return version, nil
		}
		if readErr != nil && !errors.Is(readErr, ErrNotFound) {
			return Absent, readErr
		}
	}
	return version, s.explain("write", key, err)
}

// List returns every file below dir, in key order.
func (s *Store) List(ctx context.Context, dir string) ([]Entry, error) {
	entries, err := s.backend.list(ctx, s.path(dir))
	for i := range entries {
		entries[i].Key = s.location.relative(entries[i].Key)
	}
	return entries, s.explain("list", dir, err)
}

// Delete removes a file. One that is gone already is no error.
func (s *Store) Delete(ctx context.Context, key string) error {
	return s.explain("delete", key, s.backend.remove(ctx, s.path(key)))
}

func (s *Store) path(key string) string { return s.location.join(key).Path }

func (s *Store) explain(verb, key string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNoStore):
		return failure.Refused("cannot %s %s: %w", verb, s.URL(key), err).
			Next("Check --state (KOPS_STATE_STORE) and --store. lifeboat does not create the bucket or directory.")
	}
	return fmt.Errorf("cannot %s %s: %w", verb, s.URL(key), err)
}
