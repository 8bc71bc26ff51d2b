package store

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// Load reads and decodes the document at key.
func Load[T any](ctx context.Context, s *Store, key string, newest int) (*T, Version, error) {
	data, version, err := s.Get(ctx, key)
	if err != nil {
		return nil, Absent, err
	}
	document, err := Decode[T](s.URL(key), data, newest)
	return document, version, err
}

// Save writes a document whatever was there.
func Save[T any](ctx context.Context, s *Store, key string, document *T) error {
	body, err := Encode(document)
	if err != nil {
		return err
	}
	return s.Put(ctx, key, body)
}

// Edit writes back what change makes of the document at key, and starts again if another run wrote it meanwhile.
// change gets nil for a document that does not exist, and returns nil to write nothing.
func Edit[T any](ctx context.Context, s *Store, key string, newest int, change func(*T) (*T, error)) error {
	const attempts = 10
	for attempt := 1; ; attempt++ {
		document, version, err := Load[T](ctx, s, key, newest)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		if document, err = change(document); document == nil || err != nil {
			return err
		}
		body, err := Encode(document)
		if err != nil {
			return err
		}
		if _, err = s.Swap(ctx, key, body, version); !errors.Is(err, ErrConflict) || attempt == attempts {
			return err
		}
	}
}

// Decode reads the JSON document at url, whose "format" field must lie between
// 1 and newest.
func Decode[T any](url string, data []byte, newest int) (*T, error) {
	var header struct {
		Format int `json:"format"`
	}
	document := new(T)
	err := json.Unmarshal(data, &header)
	switch {
	case err == nil && header.Format > newest:
		return nil, failure.Refused("%s has format %d, and this lifeboat reads up to format %d", url, header.Format, newest).
			Next("Upgrade lifeboat.")
	case err == nil && header.Format < 1:
		return nil, failure.Refused("%s has no format version", url).Next("Put back the file that lifeboat wrote, or move this one away.")
	case err == nil:
		err = json.Unmarshal(data, document)
	}
	if err != nil {
		return nil, failure.Refused("%s is damaged: %w", url, err).Next("Put back the file that lifeboat wrote, or move this one away.")
	}
	return document, nil
}

// Encode returns a document as JSON that a person can read.
func Encode[T any](document *T) ([]byte, error) {
	data, err := json.MarshalIndent(document, "", "  ")
	return append(data, '\n'), err
}
