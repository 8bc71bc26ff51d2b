package undelete

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unique"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/kube/overwrite"
)

// window is the writes that a revert is asked to undo.
type window struct {
	*Revert
	*deletions
	writes map[object.ID]*Write
}

// readWindow finds the writes to undo, and keeps from coming back what the window did not take away.
func (p *planner) readWindow(ctx context.Context) error {
	if p.Revert = p.request.Revert; p.Revert == nil {
		return nil
	}
	w := window{p.Revert, p.deletions, map[object.ID]*Write{}}
	if err := p.request.History.Changes(ctx, w.selects, w.record); err != nil {
		return err
	}
	for id, write := range w.writes {
		if !write.existed {
			p.deletions.byID[id].planned = true // Such as one that an earlier run pruned.
		}
		if len(write.spans) > 0 || write.created > 0 || write.unreadable != nil || write.anonymous {
			p.Writes = append(p.Writes, write)
		}
	}
	if w.Manager == "" {
		return nil
	}
	return p.leaveDeletions(ctx)
}

// leaveDeletions lists the window's deletions and undoes none: any of them may be another writer's.
func (p *planner) leaveDeletions(ctx context.Context) error {
	for _, id := range p.selected() {
		past := p.deletions.byID[id]
		past.planned = true
		if past.survived() {
			continue
		}
		_, routine, err := p.routineAt(ctx, id, past.began.revision)
		if err != nil {
			return err
		}
		if !routine {
			p.Writes = append(p.Writes, &Write{Ref: p.ref(id), Outcome: Skipped, Reason: ReasonDeleter})
		}
	}
	return nil
}

func (w window) selects(key string) bool {
	ref, _ := w.cluster.Identify(key)
	return w.concerns(key) && w.selection.Includes(ref)
}

// precedes reports whether a change was certainly made before the window. A history begins a little earlier than it is asked to.
func (w window) precedes(change timeline.Change) bool {
	return !change.Time.IsZero() && !change.Time.Add(max(change.Uncertainty, time.Second)).After(w.Since)
}

// follows reports whether a change was certainly made after the window. Of its Uncertainty, one second is only rounding.
func (w window) follows(change timeline.Change) bool {
	return change.Time.Add(-max(change.Uncertainty-time.Second, 0)).After(w.until)
}

func (w window) record(change timeline.Change) error {
	ref, _ := w.cluster.Identify(change.Key)
	write, later := w.writes[ref.ID()], w.follows(change)
	if w.precedes(change) {
		w.byID[ref.ID()].planned = change.Action == timeline.Deleted // What was gone when the window began stays gone.
		return nil
	}
	if later && (write == nil || write.created == 0) {
		return nil
	}
	if write == nil {
		write = &Write{Ref: ref, existed: change.Action != timeline.Created}
		w.writes[ref.ID()] = write
	}
	wasOpen := write.open
	write.open = false
	if change.Action == timeline.Deleted && !write.existed {
		*write = Write{Ref: ref}
	}
	if change.Action == timeline.Deleted || change.Action == timeline.Created && write.existed || w.isDeleting(ref.ID(), change.Key, change.Value) {
		return nil
	}
	versions, err := w.decode(change)
	switch {
	case err == nil:
		w.recordWrite(write, change, versions, wasOpen)
	case change.Action == timeline.Created && w.Manager == "" && !w.Prune:
		write.created = change.Revision // It is only listed.
	case write.created == 0 || w.Prune:
		write.unreadable = cmp.Or(write.unreadable, err)
	}
	return nil
}

func (w window) decode(change timeline.Change) (versions overwrite.Write, err error) {
	if versions.After, err = w.cluster.Decode(change.Key, change.Value); err == nil && change.Previous != nil {
		versions.Before, err = w.cluster.Decode(change.Key, change.Previous)
	}
	return versions, err
}

// recordWrite takes in a write that can be read. continues says that the key's previous write is one to undo.
func (w window) recordWrite(write *Write, change timeline.Change, versions overwrite.Write, continues bool) {
	writer := versions.Writer()
	chosen := w.chooses(writer) && !w.follows(change)
	switch {
	case !chosen && versions.Before == nil:
		write.anonymous = writer == overwrite.Writer{} && !w.isRoutine(write, versions.After)
		return
	case !chosen:
		if !writer.Controller && versions.Changes() {
			write.adopted = true
			write.anonymous = write.anonymous || writer.Manager == "" && write.created == 0
		}
		return
	case versions.Before == nil:
		if !w.isRoutine(write, versions.After) {
			write.created = change.Revision
		}
	case write.created > 0:
	case continues:
		write.spans[len(write.spans)-1].last = change.Revision
		write.open = true
	default:
		write.spans = append(write.spans, span{change.Revision, change.Revision})
		write.open = true
	}
	if writer.Manager != "" && !slices.Contains(write.Managers, writer.Manager) {
		write.Managers = append(write.Managers, unique.Make(writer.Manager).Value())
	}
}

// chooses takes a controller's writes only if it is named.
func (w window) chooses(writer overwrite.Writer) bool {
	if w.Manager != "" {
		return writer.Manager == w.Manager
	}
	return !writer.Controller
}

// isRoutine reports whether the cluster made an object by itself. Some of those name no manager.
func (w window) isRoutine(write *Write, o *object.Object) bool {
	why := object.WhyRoutine(write.Resource, o, func() *object.Object { return nil })
	return why == object.Generated || why == object.Owned || slices.Contains(processes, write.Resource) ||
		write.Resource == object.ServiceAccounts && write.Name == "default"
}
