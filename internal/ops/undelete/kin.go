package undelete

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// addKin adds the owners and definitions whose deletion set off that of the plan's
// objects, and whatever else went with any of them, in whichever namespace.
func (p *planner) addKin(ctx context.Context) error {
	for done := 0; done < len(p.Objects); {
		round := lists.Filter(p.Objects[done:], func(item *Item) bool { return item.Outcome != Skipped })
		done = len(p.Objects)
		if err := p.indexOwners(ctx, round); err != nil {
			return err
		}
		kin := p.contentsOf(round)
		for _, item := range round {
			kin = append(kin, p.dependents[item.uid]...)
			if p.request.Query.Whole() {
				kin = append(kin, p.causesOf(item)...)
			}
		}
		if err := p.want(ctx, kin); err != nil {
			return err
		}
	}
	return nil
}

// want adds objects however early they were deleted.
func (p *planner) want(ctx context.Context, ids []object.ID) error {
	for _, id := range ids {
		if past := p.deletions.byID[id]; past != nil && !past.survived() {
			past.wanted = true
		}
	}
	return p.add(ctx, ids)
}

func (p *planner) causesOf(item *Item) (causes []object.ID) {
	for _, reference := range item.owners {
		owner, _ := p.ownerID(item.Namespace, reference)
		causes = append(causes, owner)
	}
	id := definitionID(item.Resource)
	if definition := p.deletions.byID[id]; definition != nil && (item.Revision == 0 || definition.began.revision <= item.Revision) {
		causes = append(causes, id)
	}
	return causes
}

// wentAfter reports whether an object may have been deleted because of a deletion that began at a revision, or after the source for 0.
func (p *past) wentAfter(revision int64) bool {
	return p.survived() || revision > 0 && p.began.revision >= revision
}

// contentsOf returns what went with the namespaces and definitions among items.
func (p *planner) contentsOf(items []*Item) (contents []object.ID) {
	holders := map[object.ID]*Item{}
	for _, item := range items {
		if item.Resource == object.Namespaces || item.Resource == object.Definitions {
			holders[item.ID()] = item
		}
	}
	if len(holders) == 0 {
		return nil
	}
	for id, past := range p.deletions.byID {
		holder := cmp.Or(holders[namespaceID(id.Namespace)], holders[definitionID(id.Resource)])
		if holder != nil && !past.planned && past.wentAfter(holder.Revision) {
			contents = append(contents, id)
		}
	}
	return contents
}

// indexOwners notes the owners of every object that may have gone with one of items.
func (p *planner) indexOwners(ctx context.Context, items []*Item) error {
	// first holds the earliest deletion in each namespace. An object in none can own objects in all.
	first := map[string]int64{}
	for _, item := range items {
		if known, seen := first[item.Namespace]; !seen || known == 0 || item.Revision > 0 && item.Revision < known {
			first[item.Namespace] = item.Revision
		}
	}
	follows := func(past *past, namespace string) bool {
		revision, found := first[namespace]
		return found && past.wentAfter(revision)
	}
	for id, past := range p.deletions.byID {
		if past.planned || past.indexed || !follows(past, id.Namespace) && !follows(past, "") {
			continue
		}
		past.indexed = true
		before := past.began.revision
		if past.survived() {
			before = 0
		}
		v, err := p.read(ctx, id, before)
		if err != nil {
			return err
		}
		if v.stored == nil {
			p.unknownKin = p.unknownKin || !past.survived() && !p.deletions.selection.Includes(p.ref(id))
			continue
		}
		for _, owner := range v.stored.GetOwnerReferences() {
			p.dependents[owner.UID] = append(p.dependents[owner.UID], id)
		}
	}
	return nil
}

// addNamespaces adds the namespaces that the plan's objects lack, and the selected one if its history is cut short.
func (p *planner) addNamespaces(ctx context.Context) error {
	homes := map[object.ID]bool{}
	for _, item := range p.With(Create) {
		homes[namespaceID(item.Namespace)] = true
	}
	if own := p.deletions.byID[namespaceID(p.Namespace)]; own != nil && own.truncated && len(p.deletions.selection.Named()) == 0 {
		homes[namespaceID(p.Namespace)] = true
	}
	return p.want(ctx, slices.Collect(maps.Keys(homes)))
}
