package undelete

import (
	"context"
	"hash/maphash"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// A deletion is many writes. The first sets deletionTimestamp; controllers then
// tear the object down and remove its finalizers; the last removes the key. A
// namespace's deletion starts those of all its objects, and they change meanwhile:
// Jobs fail, Endpoints empty. So an object is taken from before the first of these writes.

// shortLife is how soon an object that was put back must go again for that to be part of the same
// deletion: lifeboat took it back, or was killed and the garbage collector found it without its owner.
const shortLife = 2 * time.Minute

// moment is a timeline.Point in half the room. There is one for each object of a cluster.
type moment struct {
	revision int64
	// nanos is zero if the time is not known.
	nanos int64
}

func momentOf(point timeline.Point) moment {
	if point.Time.IsZero() {
		return moment{revision: point.Revision}
	}
	return moment{point.Revision, point.Time.UnixNano()}
}

func (m moment) time() time.Time {
	if m.nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, m.nanos).UTC()
}

func (m moment) since(earlier moment) time.Duration { return time.Duration(m.nanos - earlier.nanos) }

// past is what the history says of one key, and what has been found out about it since.
type past struct {
	// began and ended are those of the key's last deletion. They are zero if there was none.
	began, ended moment
	// beganBefore is the revision where the deletion before that one began, or zero.
	beganBefore int64
	// created is where the key's newest object was made, if the history has it.
	created moment
	// sum is a hash of the value that the last deletion began with.
	sum uint64
	// now is what the live cluster has under the key.
	now sighting
	// times counts the deletions.
	times int32
	// underWay says that the last deletion has not ended.
	underWay bool
	// truncated says that the last deletion began before the history does.
	truncated bool
	// putBack says that the newest object is the deleted one, byte for byte.
	putBack bool
	// atEnd says that the key exists at the end of the history, and lost that this object was deleted after that.
	atEnd, lost bool
	// wanted says that the object comes back whenever it went, and planned that it has been considered.
	wanted, planned bool
	// indexed says that its owners have been noted.
	indexed bool
}

// survived reports whether the key has an object at the end of the history that nothing was deleting.
func (p *past) survived() bool { return p.atEnd && !p.underWay }

// deletions is the past of every object.
type deletions struct {
	cluster   *inspect.Cluster
	selection inspect.Selection
	// until is the time after which deletions do not count, or zero.
	until time.Time
	seed  maphash.Seed
	byID  map[object.ID]*past
}

func readDeletions(ctx context.Context, r Request, cluster *inspect.Cluster) (*deletions, error) {
	if err := cluster.LearnDeleted(ctx, r.History.Changes); err != nil {
		return nil, err
	}
	selection, err := cluster.Select(r.Query)
	if err != nil {
		return nil, err
	}
	d := &deletions{cluster, selection, r.Until, maphash.MakeSeed(), map[object.ID]*past{}}
	if err := r.History.Changes(ctx, d.concerns, d.record); err != nil {
		return nil, err
	}
	return d, r.History.End.Keys(ctx, cluster.Prefix, func(key string) error {
		if d.concerns(key) {
			d.recordAtEnd(key)
		}
		return nil
	})
}

// concerns leaves out Leases and Events unless they are named. They are most of a cluster's writes.
func (d *deletions) concerns(key string) bool {
	ref, ok := d.cluster.Identify(key)
	return ok && (ref.Resource != "leases" && ref.Resource != "events" || d.selection.Names(ref))
}

func namespaceID(name string) object.ID { return object.ID{Resource: object.Namespaces, Name: name} }

func definitionID(resource string) object.ID {
	return object.ID{Resource: object.Definitions, Name: resource}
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
	at, deleted := momentOf(change.Point), change.Action == timeline.Deleted
	switch {
	case change.Action == timeline.Created:
		p.created = at
		p.putBack = p.times > 0 && p.sum == maphash.Bytes(d.seed, change.Value)
	case p.underWay:
		p.underWay = deleted || d.isDeleting(id, change.Key, change.Value) // A deletion can be called off.
	case !deleted && !d.isDeleting(id, change.Key, change.Value):
		p.putBack = false
	case p.putBack && at.since(p.created) <= shortLife:
		p.underWay = true
	case d.until.IsZero() || !change.Time.After(d.until):
		d.begin(id, p, at)
		p.sum = maphash.Bytes(d.seed, change.Previous)
		p.truncated = d.isDeleting(id, change.Key, change.Previous)
	}
	if deleted && p.underWay {
		p.underWay = false
		if !p.putBack {
			p.ended = at
		}
	}
	return nil
}

func (d *deletions) recordAtEnd(key string) {
	id, p := d.of(key)
	p.atEnd = true
	if namespace := d.terminating(id, p); namespace != nil && !p.underWay {
		d.begin(id, p, namespace.began)
	}
}

func (d *deletions) begin(id object.ID, p *past, at moment) {
	if namespace := d.terminating(id, p); namespace != nil {
		at = namespace.began
	}
	p.beganBefore = p.began.revision
	p.began, p.ended = at, at
	p.underWay, p.putBack = true, false
	p.times++
}

// terminating returns the past of an object's namespace, if its deletion is under way and began in the object's life.
func (d *deletions) terminating(id object.ID, p *past) *past {
	namespace := d.byID[namespaceID(id.Namespace)]
	if namespace == nil || !namespace.underWay || p.created.revision >= namespace.began.revision {
		return nil
	}
	return namespace
}

// isDeleting also knows the mark that Helm puts on a release before it deletes anything.
func (d *deletions) isDeleting(id object.ID, key string, value []byte) bool {
	if id.Resource == object.Secrets && strings.HasPrefix(id.Name, "sh.helm.release.") {
		if release, _ := d.cluster.Decode(key, value); release != nil && strings.HasPrefix(release.GetLabels()["status"], "uninstall") {
			return true
		}
	}
	deleting, _ := d.cluster.Deleting(key, value)
	return deleting
}
