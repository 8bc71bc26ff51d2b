// Package history lists what happened to the Kubernetes objects in a source,
// and finds the bursts of deletions and overwrites in it. It gives names and never values.
package history

import (
	"context"
	"math"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/source/reader"
)

// Moment is a revision, and when it was written.
type Moment struct {
	Revision int64     `json:"revision"`
	Time     time.Time `json:"time,omitzero"`
	// Uncertainty is how many seconds Time may be off, either way. It is left out if that is not known.
	Uncertainty int `json:"uncertaintySeconds,omitzero"`
}

func momentOf(p timeline.Point) Moment {
	return Moment{p.Revision, p.Time, int(math.Ceil(p.Uncertainty.Seconds()))}
}

// When says when the revision was written.
func (m Moment) When() string {
	return reader.When(timeline.Point{Time: m.Time, Uncertainty: time.Duration(m.Uncertainty) * time.Second})
}

// Change is what one revision did to one object.
type Change struct {
	Moment
	Action timeline.Action `json:"action"`
	// Manager is the field manager that wrote it. It is left out for a deletion, and if the object does not say.
	Manager string `json:"manager,omitempty"`
	inspect.Ref
}

// Filter selects changes.
type Filter struct {
	Query inspect.Query
	// Deleted leaves out all but deletions.
	Deleted bool
	// After leaves out the changes up to and including a revision.
	After int64
}

// Reader reads the changes that a filter selects.
type Reader struct {
	source    *reader.History
	cluster   *inspect.Cluster
	selection inspect.Selection
	after     int64
	deleted   bool
	renewals  bool
}

// NewReader returns a reader of a source's changes. Without keys it uses an archive's own.
func NewReader(ctx context.Context, in *reader.History, filter Filter, keys *encryption.Keys) (*Reader, error) {
	cluster, err := inspect.Open(ctx, in, inspect.WithKeys(in.EncryptionKeys(keys)))
	if err != nil {
		return nil, err
	}
	r := &Reader{source: in, cluster: cluster, after: max(filter.After, in.Start().Revision), deleted: filter.Deleted,
		renewals: filter.Query.Names("leases")}
	if err := cluster.LearnDeleted(ctx, in.Changes); err != nil {
		return nil, err
	}
	r.selection, err = cluster.Select(filter.Query)
	return r, err
}

func (r *Reader) versions(ctx context.Context, visit func(embedded.Version) error) error {
	return r.source.Versions(ctx, r.after, visit)
}

// Each calls visit for every selected change, oldest first, until it fails.
func (r *Reader) Each(ctx context.Context, visit func(Change) error) error {
	return r.versions(ctx, func(v embedded.Version) error {
		change, ok := r.change(v)
		if !ok || !r.selects(change) {
			return nil
		}
		write, err := r.write(ctx, v)
		if err != nil {
			return err
		}
		if write.After != nil {
			change.Manager = write.Writer().Manager
		}
		return visit(change)
	})
}

// change reports false for a key that is not an object's.
func (r *Reader) change(v embedded.Version) (Change, bool) {
	ref, ok := r.cluster.Identify(v.Key)
	return Change{Moment: momentOf(r.source.Timeline.Point(v.Revision)), Action: timeline.ActionOf(v), Ref: ref}, ok
}

// selects leaves out the renewals of Leases unless they were asked for: they are most of a quiet cluster's writes.
func (r *Reader) selects(c Change) bool {
	if r.deleted && c.Action != timeline.Deleted {
		return false
	}
	if c.Resource == "leases" && c.Action == timeline.Updated && !r.renewals {
		return false
	}
	return r.selection.Includes(c.Ref)
}
