package undelete

import (
	"context"
	"fmt"

	"github.com/lifeboat/lifeboat/internal/kube/object"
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
		return !item.present() && (!past.survived() || p.inLostNamespace(item)), nil
	case item.present():
		item.setExists()
		if item.Revision == 0 && !p.madeSinceSource(item) {
			return false, nil
		}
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
		item.note(fmt.Sprintf("deleted %d times, and this is the last version that was deleted", past.times))
	}
	if item.Resource == object.Namespaces && p.startsMidDeletion(item, past) {
		item.loses("its deletion began before this history does, so objects may be missing: run this with an earlier set too")
	}
	p.encrypted = p.encrypted || item.encrypted && item.Outcome == Failed
	return true, p.offerOtherVersions(ctx, item, past)
}

// madeSinceSource reports whether the live object is another than the one that the source ends with.
func (p *planner) madeSinceSource(item *Item) bool {
	if item.stored != nil {
		return item.replaced()
	}
	taken := p.request.History.Taken
	return !taken.IsZero() && item.live.GetCreationTimestamp().After(taken)
}

// startsMidDeletion reports whether the history lacks the start of a namespace's deletion, other than by the operator's choice.
func (p *planner) startsMidDeletion(namespace *Item, past *past) bool {
	if namespace.Revision == 0 {
		return isDeleting(namespace.stored)
	}
	chosen := p.request.Since && p.request.History.Covered
	return past.truncated && !chosen
}
