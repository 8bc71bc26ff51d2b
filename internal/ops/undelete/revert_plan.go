package undelete

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/kube/overwrite"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// precious holds the resources whose deletion takes data or other objects with it.
var precious = []string{object.Namespaces, object.Definitions, object.Claims, object.Volumes}

// checkWindow refuses a history that lacks the window's start. What it takes for old values may be bad ones.
func (p *planner) checkWindow(context.Context) error {
	r := p.request
	if r.Revert == nil {
		return nil
	}
	if taken := r.History.Taken; !taken.IsZero() && r.Revert.Until.After(taken.Add(history.MaxPause)) {
		p.warn("%s ends at %s, before --until, so later writes stay. To undo those too, name no source.", p.Source, text.Time(taken))
	}
	if r.History.Covered || !p.Start.After(r.Revert.Since.Add(history.MaxPause)) {
		return nil
	}
	return failure.Refused("the history of %s begins at %s, after --since %s", p.Source, text.Time(p.Start), text.Time(r.Revert.Since)).
		Next("Name an earlier set or backup, or pass a later --since. `lifeboat history` shows what changed when.")
}

// planWrites compares each object that the window wrote with the live one.
func (p *planner) planWrites(ctx context.Context) error {
	slices.SortFunc(p.Writes, func(a, b *Write) int {
		return cmp.Or(cmp.Compare(object.Rank(a.Resource), object.Rank(b.Resource)), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Path(), b.Path()))
	})
	err := wait.Limited(ctx, requestsAtOnce, p.Writes, func(ctx context.Context, _ int, w *Write) error {
		return w.failOn(p.planWrite(ctx, w))
	})
	if err != nil {
		return explainAPI(ctx, err)
	}
	p.Writes = slices.DeleteFunc(p.Writes, func(w *Write) bool { return w.Outcome == "" })
	for _, w := range p.Writes {
		switch {
		case errors.Is(w.unreadable, object.ErrEncrypted):
			p.warn("Some objects are encrypted at rest, so their old values cannot be read. %s", inspect.EncryptionHint)
		case w.Reason == ReasonDeleter || w.Reason == ReasonNoWriter:
			p.warn("With --manager, what names no writer is left as it is. To undo it too, name its kind and name, and leave out --manager.")
		}
	}
	if p.Revert != nil && p.Revert.Manager != "" && !slices.ContainsFunc(p.Writes, func(w *Write) bool { return len(w.Managers) > 0 }) {
		p.warn("Field manager %q changed nothing in this window. `lifeboat history` names the writers.", p.Revert.Manager)
	}
	return nil
}

// planWrite decides the outcome, and leaves it empty if the object is not worth listing.
func (p *Plan) planWrite(ctx context.Context, w *Write) error {
	switch {
	case w.Outcome != "":
	case w.unreadable != nil:
		w.set(Failed, "it was written in the window, and is "+w.unreadable.Error())
	case w.created > 0:
		_, err := p.planPrune(ctx, w)
		return err
	case len(w.spans) > 0:
		if err := p.planUndo(ctx, w); err != nil {
			return err
		}
	}
	if w.anonymous && w.Outcome != Exists && w.Outcome != Failed {
		w.set(cmp.Or(w.Outcome, Skipped), cmp.Or(w.Reason, ReasonNoWriter))
	}
	return nil
}

func (p *Plan) planUndo(ctx context.Context, w *Write) error {
	writes, err := p.loadWrites(ctx, w)
	if err != nil || w.Outcome == Failed {
		return err
	}
	changes := slices.ContainsFunc(writes, overwrite.Write.Changes)
	live, err := p.liveOrComing(ctx, w, writes[0].After.GetAPIVersion())
	if err != nil {
		return err
	}
	if !isPresent(live) {
		if changes {
			w.set(Conflict, "it has been deleted since")
		}
		return nil
	}
	result := overwrite.Undo(writes, live)
	w.Fields, w.Conflicts = result.Fields, result.Conflicts
	handsBack, err := overwrite.HandBack(writes, live)
	switch {
	case len(w.Fields) > 0:
		w.set(Update, "")
	case handsBack:
		w.set(Update, "only its field managers go back")
	case len(w.Conflicts) > 0:
		w.set(Conflict, "")
	case changes:
		w.set(Exists, "")
	}
	return err
}

// liveOrComing returns the live object, or the one that the plan brings back: the window may have overwritten and then deleted it.
func (p *Plan) liveOrComing(ctx context.Context, w *Write, apiVersion string) (*object.Object, error) {
	if item := p.byID[w.ID()]; item != nil && item.Outcome == Create {
		return p.readServed(ctx, w, item.before)
	}
	return p.live.get(ctx, apiVersion, w.ID())
}

// loadWrites reads the versions around each span. It fails the object if they cannot be compared.
func (p *Plan) loadWrites(ctx context.Context, w *Write) (writes []overwrite.Write, err error) {
	for _, s := range w.spans {
		var write overwrite.Write
		if write.Before, err = p.readServed(ctx, w, s.first); err != nil {
			return nil, err
		}
		if write.After, err = p.readServed(ctx, w, s.last+1); err != nil {
			return nil, err
		}
		writes = append(writes, write)
		if version := writes[0].Before.GetAPIVersion(); write.Before.GetAPIVersion() != version || write.After.GetAPIVersion() != version {
			w.set(Failed, "it was stored as "+version+" and then as "+write.After.GetAPIVersion()+", so its fields cannot be compared")
		}
	}
	return writes, nil
}

// readServed is read, in a version that the API serves. Definitions, for one, are stored in a version that is long gone.
func (p *Plan) readServed(ctx context.Context, w *Write, before int64) (*object.Object, error) {
	v, err := p.read(ctx, w.ID(), before)
	if err = cmp.Or(err, v.unreadable); err != nil {
		return nil, err
	}
	manifest := v.stored.DeepCopy()
	_, refused := object.ToManifest(w.Resource, manifest, object.Target{Minor: p.minor})
	if refused == nil && manifest.GetAPIVersion() != v.stored.GetAPIVersion() {
		manifest.SetUID(v.stored.GetUID())
		manifest.SetAnnotations(v.stored.GetAnnotations())
		manifest.SetManagedFields(v.stored.GetManagedFields())
		return manifest, nil
	}
	return v.stored, nil
}

// planPrune decides about an object that the window created, and returns the live one if it is to be deleted.
func (p *Plan) planPrune(ctx context.Context, w *Write) (*object.Object, error) {
	if !p.Revert.Prune {
		w.set(Skipped, ReasonCreated)
		return nil, nil
	}
	last, err := p.readServed(ctx, w, 0)
	if err != nil {
		return nil, err
	}
	live, err := p.live.get(ctx, last.GetAPIVersion(), w.ID())
	since := overwrite.Write{Before: last, After: live}
	switch {
	case err != nil:
		return nil, err
	case !isPresent(live):
		w.set(Exists, "")
	case slices.Contains(precious, w.Resource) && !p.deletions.selection.Names(w.Ref):
		w.set(Skipped, ReasonPrecious)
	case w.adopted || live.GetUID() != last.GetUID() || since.Changes() && !since.Writer().Controller:
		w.set(Conflict, "it was created in the window, but has been changed since")
	default:
		w.set(Delete, "")
		return live, nil
	}
	return nil, nil
}
