package undelete

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// decide sets an item's outcome from its live object, and reports whether the plan lists it.
func (p *planner) decide(ctx context.Context, item *Item) (listed bool, err error) {
	past, now := item.past, item.past.now
	switch {
	case item.Outcome == Skipped:
		return !now.present() && (!past.survived() || !p.namespaceStays(item)), nil
	case now.present():
		err = p.compare(ctx, item)
	case now.unchecked != nil:
		item.note(fmt.Sprintf("cannot tell whether it exists (%v)", *now.unchecked))
	case now.exists && item.Revision == 0 && isDeleting(item.stored) && !p.deletions.selection.Names(item.Ref):
		item.set(Skipped, "terminating since before this history begins")
	case now.exists && item.uid != "" && (item.uid != now.uid || isDeleting(item.stored)):
		err = p.setDeleting(ctx, item)
	case item.Revision > 0 && past.times > 1:
		item.note(fmt.Sprintf("deleted %d times, and this is the last version that was deleted", past.times))
	}
	if item.Resource == object.Namespaces && p.startsMidDeletion(item) {
		item.loses("its deletion began before this history does, so objects may be missing: run this with an earlier set too")
	}
	return true, cmp.Or(err, p.offerOtherVersions(ctx, item))
}

func (p *planner) namespaceStays(item *Item) bool {
	home := p.deletions.byID[namespaceID(item.Namespace)]
	return home == nil || home.now.present()
}

// compare is for an item whose name is taken.
func (p *Plan) compare(ctx context.Context, item *Item) (err error) {
	if item.isOriginal() || item.encrypted && p.Through == Etcd && p.isPutBack(ctx, item) {
		item.Outcome, item.Reason = Exists, ""
		item.uid = item.past.now.uid
		return nil
	}
	item.Through = API
	if _, _, err := p.load(ctx, item); err != nil {
		return err
	}
	if item.live, err = p.live.get(ctx, item.apiVersion, item.ID()); err != nil || item.live == nil {
		return explainAPI(ctx, err)
	}
	item.setExists()
	return nil
}

// isPutBack reports whether the live object is older than its deletion, which is all that tells of one that cannot be read.
func (p *Plan) isPutBack(ctx context.Context, item *Item) bool {
	same := false
	value, err := p.readValue(ctx, item.ID(), item.before)
	err = cmp.Or(err, p.readKeys(ctx, []object.ID{item.ID()}, func(_ object.ID, pair *mvccpb.KeyValue) { same = bytes.Equal(pair.Value, value) }))
	return err == nil && (same || !item.Deleted.IsZero() && item.past.now.created < item.Deleted.Add(-history.MaxPause).Unix())
}

// startsMidDeletion reports whether the history lacks the start of a namespace's deletion, other than by the operator's choice.
func (p *planner) startsMidDeletion(namespace *Item) bool {
	if namespace.Revision == 0 {
		return isDeleting(namespace.stored)
	}
	chosen := p.request.Since && p.request.History.Covered
	return namespace.past.truncated && !chosen
}
