package undelete

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// A deletion is many writes. The first sets deletionTimestamp; controllers then
// tear the object down and remove its finalizers; the last removes the key. A
// namespace's deletion starts those of all its objects, and they change meanwhile:
// Jobs fail, Endpoints empty. So an object is taken from just before the first of these writes.

// past is what the history says of one key.
type past struct {
	// began is where the key's last deletion began. It is zero if there was none.
	began timeline.Point
	// beganBefore is the revision where the deletion before that one began, or zero.
	beganBefore int64
	// times counts the deletions.
	times int
	// underWay says that the last deletion has not ended.
	underWay bool
	// graceful says that the last deletion began with a deletionTimestamp, as Kubernetes deletes a namespace.
	graceful bool
	// truncated says that the last deletion began before the history does.
	truncated bool
	// created is the revision that made the key's newest object, if the history has it.
	created int64
	// atEnd says that the key exists at the end of the history.
	atEnd bool
}

// survived reports whether the key has an object at the end of the history that nothing was deleting.
func (p *past) survived() bool { return p.atEnd && !p.underWay }

// deletions is the past of the keys that a request concerns.
type deletions struct {
	cluster   *inspect.Cluster
	selection inspect.Selection
	namespace string
	byID      map[object.ID]*past
}

func readDeletions(ctx context.Context, history History, cluster *inspect.Cluster, q inspect.Query) (*deletions, error) {
	if err := cluster.LearnDeleted(ctx, history.Changes); err != nil {
		return nil, err
	}
	selection, err := cluster.Select(q)
	if err != nil {
		return nil, err
	}
	d := &deletions{cluster, selection, q.Namespace(), map[object.ID]*past{}}
	if err := history.Changes(ctx, d.concerns, d.record); err != nil {
		return nil, err
	}
	return d, history.End.Keys(ctx, cluster.Prefix, func(key string) error {
		if d.concerns(key) {
			d.recordAtEnd(key)
		}
		return nil
	})
}

// concerns reports whether a key is in the namespace, is asked for, or may be needed from outside.
func (d *deletions) concerns(key string) bool {
	ref, ok := d.cluster.Identify(key)
	return ok && (ref.ID().Home() == d.namespace || slices.Contains(object.Outside, ref.Resource) || d.selection.Includes(ref))
}

func (d *deletions) namespaceID() object.ID {
	return object.ID{Resource: object.Namespaces, Name: d.namespace}
}

func (d *deletions) of(key string) (object.ID, *past) {
	ref, _ := d.cluster.Identify(key)
	if d.byID[ref.ID()] == nil {
		d.byID[ref.ID()] = &past{}
	}
	return ref.ID(), d.byID[ref.ID()]
}

func (d *deletions) record(change timeline.Change) error {
	id, p := d.of(change.Key)
	switch {
	case change.Action == timeline.Created:
		p.created = change.Revision
	case p.underWay:
	case change.Action == timeline.Deleted || d.isDeleting(change.Key, change.Value):
		d.begin(id, p, change.Point)
		p.truncated = d.isDeleting(change.Key, change.Previous)
		p.graceful = change.Action != timeline.Deleted
	}
	p.underWay = p.underWay && change.Action != timeline.Deleted
	return nil
}

func (d *deletions) recordAtEnd(key string) {
	id, p := d.of(key)
	p.atEnd = true
	if namespace := d.terminating(id, p); namespace != nil && !p.underWay {
		d.begin(id, p, namespace.began)
	}
}

func (d *deletions) begin(id object.ID, p *past, at timeline.Point) {
	if namespace := d.terminating(id, p); namespace != nil {
		at = namespace.began
	}
	p.beganBefore = p.began.Revision
	p.began = at
	p.underWay = true
	p.times++
}

// terminating returns the past of an object's namespace, if its deletion is under way and began in the object's life.
func (d *deletions) terminating(id object.ID, p *past) *past {
	namespace := d.byID[d.namespaceID()]
	if id.Namespace != d.namespace || namespace == nil || !namespace.underWay || p.created >= namespace.began.Revision {
		return nil
	}
	return namespace
}

func (d *deletions) isDeleting(key string, value []byte) bool {
	o, _ := d.cluster.Decode(key, value)
	return isDeleting(o)
}
