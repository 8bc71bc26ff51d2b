package store

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/wait"
)

// Cache reads each file and each listing once, of any store. A nil Cache reads every time.
type Cache struct {
	files    wait.Memos[string, cachedFile]
	listings wait.Memos[string, []Entry]
}

type cachedFile struct {
	data    []byte
	version Version
}

// Get is s.Get. Callers must not change the data.
func (c *Cache) Get(ctx context.Context, s *Store, key string) ([]byte, Version, error) {
	if c == nil {
		return s.Get(ctx, key)
	}
	file, err := c.files.Get(ctx, s.URL(key), func() (file cachedFile, err error) {
		file.data, file.version, err = s.Get(ctx, key)
		return file, err
	})
	return file.data, file.version, err
}

// List is s.List.
func (c *Cache) List(ctx context.Context, s *Store, prefix string) ([]Entry, error) {
	if c == nil {
		return s.List(ctx, prefix)
	}
	entries, err := c.listings.Get(ctx, s.URL(prefix), func() ([]Entry, error) { return s.List(ctx, prefix) })
	return slices.Clone(entries), err
}
