package timeline

import (
	"bytes"
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
)

// Action is what a change did to a key.
type Action string

// The actions.
const (
	Created Action = "created"
	Updated Action = "updated"
	Deleted Action = "deleted"
)

// ActionOf returns what a version did to its key.
func ActionOf(v embedded.Version) Action {
	switch {
	case v.Created:
		return Created
	case v.Deleted:
		return Deleted
	}
	return Updated
}

// Change is what one revision did to one key.
type Change struct {
	Point
	Action Action
	Key    string
	// Value is nil if the key was deleted, and Previous if it was created.
	Value, Previous []byte
}

// Before returns the last revision that is certainly from before a time, or else the first.
func (t *Timeline) Before(since time.Time) Point {
	return t.clock.Point(max(t.first, t.clock.WrittenBy(since)))
}

// Covers reports whether the timeline has every change since a time.
func (t *Timeline) Covers(since time.Time) bool {
	return t.first == 1 || t.clock.WrittenBy(since) >= t.first
}

// Changes calls visit, oldest first, for each change that may have been made
// since a time to a key that matches. A nil match takes every key.
func (t *Timeline) Changes(ctx context.Context, since time.Time, match func(key string) bool, visit func(Change) error) error {
	return t.Versions(ctx, t.Before(since).Revision, func(v embedded.Version) (err error) {
		if match != nil && !match(v.Key) {
			return nil
		}
		change := Change{Point: t.clock.Point(v.Revision), Action: ActionOf(v), Key: v.Key, Value: bytes.Clone(v.Value)}
		if v.Created {
			return visit(change)
		}
		if change.Previous, _, err = t.At(v.Revision-1).Get(ctx, v.Key); err != nil {
			return err
		}
		return visit(change)
	})
}
