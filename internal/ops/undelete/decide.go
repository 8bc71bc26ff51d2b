package undelete

import (
	"context"
	"fmt"

	"github.com/lifeboat/lifeboat/internal/etcddata/object"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// readLive sets the live object of each item.
func (p *planner) readLive(ctx context.Context, items []*Item) error {
	err := wait.Limited(ctx, requestsAtOnce, items, func(ctx context.Context, _ int, item *Item) (err error) {
		if item.apiVersion == "" || p.inLostNamespace(item) {
			return nil
		}
		item.live, err = p.live.get(ctx, item.apiVersion, item.ID())
		if err != nil && !isFatal(err) {
			item.unchecked = err
			return nil
		}
		return err
	})
	return explainAPI(ctx, err)
}

func (p *planner) inLostNamespace(item *Item) bool {
	return item.ID().Home() == p.Namespace && !isPresent(p.liveNamespace)
}

// decide sets an item's outcome from its live object, and reports whether the plan lists it.
func (p *planner) decide(ctx context.Context, item *Item) (listed bool, err error) {
	past := p.deletions.byID[item.ID()]
	switch {
	case item.Outcome == Skipped:
		return !item.present() && (item.Revision > 0 || p.inLostNamespace(item)), nil
	case item.present():
		return p.decidePresent(ctx, item, past)
	case item.unchecked != nil && item.Revision == 0 && !p.deletions.selection.Includes(item.Ref):
		item.Outcome = Skipped // Nothing says that it is gone, and a user of one namespace may not look.
		return false, nil
	case item.unchecked != nil:
		item.note(fmt.Sprintf("cannot tell whether it exists (%v)", item.unchecked))
	case item.live != nil && item.Revision == 0 && isDeleting(item.stored) && !p.deletions.selection.Names(item.Ref):
		item.set(Skipped, "terminating since before this history begins")
	case item.live != nil:
		item.setDeleting()
	case item.Revision > 0 && past.times > 1:
		item.note(fmt.Sprintf("deleted %d times, and this is the last version", past.times))
	}
	if item.Resource == object.Namespaces && (past.truncated && !p.request.Since || item.Revision == 0 && isDeleting(item.stored)) {
		item.loses("its deletion began before this history does, so objects may be missing: run this with an earlier set too")
	}
	p.encrypted = p.encrypted || item.encrypted
	return true, nil
}

// decidePresent compares an object that exists with the one that was deleted, if one was.
func (p *planner) decidePresent(ctx context.Context, item *Item, past *past) (listed bool, err error) {
	replaced := item.stored != nil && item.stored.GetUID() != item.live.GetUID()
	deleted := past.times > 0 && !p.isEarlier(past.began)
	if deleted && past.survived() && !replaced {
		// It was made again before the source was taken, so the source's newest version is the live one.
		item.Revision = past.began.Revision
		item.Deleted = past.began.Time
		v, err := p.read(ctx, item.ID(), item.Revision)
		if err == nil && v.stored != nil {
			err = p.setManifest(ctx, item, v.stored)
		}
		if err != nil {
			return false, err
		}
	}
	item.setExists()
	return deleted || replaced || item.Revision > 0, nil
}
