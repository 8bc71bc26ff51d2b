package undelete

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// place is where an item stands in the order: so many steps of ownership after the objects of a resource.
type place struct {
	resource string
	depth    int
}

func (a place) compare(b place) int {
	return cmp.Or(cmp.Compare(object.Rank(a.resource), object.Rank(b.resource)), cmp.Compare(a.depth, b.depth))
}

// order sorts the items as get does, and then moves each behind its built-in owners.
func (p *planner) order() {
	// Sorting by name comes first, so that every run opens a circle of owners at the same object.
	slices.SortFunc(p.Objects, func(a, b *Item) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Path(), b.Path()))
	})
	for _, item := range p.Objects {
		p.placeItem(item)
	}
	for _, item := range p.Objects {
		p.placeOwners(item, 0)
	}
	slices.SortStableFunc(p.Objects, func(a, b *Item) int { return a.place.compare(b.place) })
	for _, item := range p.With(Create, Failed) {
		if item.Through == API || item.Outcome == Failed {
			p.addPrerequisites(item)
		}
	}
	p.holdBackMakers()
	p.holdBackGates()
}

func (p *planner) placeItem(item *Item) {
	if item.place.resource != "" {
		return // This also ends a circle of owners.
	}
	item.place = place{resource: item.Resource}
	// An operator that sees its resource before the Secrets and claims makes new ones, within milliseconds.
	if object.HoldsData(item.Resource) || object.Rank(item.Resource) <= object.Rank(object.Definitions) {
		return
	}
	for _, owner := range p.ownersOf(item) {
		if object.IsCustom(owner.Resource) {
			continue
		}
		p.placeItem(owner)
		if behind := (place{owner.place.resource, owner.place.depth + 1}); behind.compare(item.place) > 0 {
			item.place = behind
		}
	}
}

// placeOwners moves a custom resource behind what it owns. Its operator would otherwise make those again.
func (p *planner) placeOwners(item *Item, steps int) {
	const longestChain = 8 // It also ends a circle of owners.
	for _, owner := range p.ownersOf(item) {
		behind := place{item.place.resource, item.place.depth + 1}
		if object.IsCustom(owner.Resource) && !object.IsGate(item.Resource) && behind.compare(owner.place) > 0 && steps < longestChain {
			owner.place = behind
			p.placeOwners(owner, steps+1)
		}
	}
}

// addPrerequisites makes an item wait for its namespace and definition. One that
// holds data makes those wait which would otherwise make a blank one in its place.
func (p *planner) addPrerequisites(item *Item) {
	waitFor(item, p.byID[namespaceID(item.Namespace)])
	waitFor(item, p.byID[definitionID(item.Resource)])
	if !object.HoldsData(item.Resource) {
		return
	}
	for _, owner := range p.ownersOf(item) {
		waitFor(owner, item)
	}
	if item.Resource != object.Claims {
		return
	}
	for _, set := range p.Objects {
		if set.Resource == object.StatefulSets && makesClaim(set, item.Name) {
			for _, maker := range append(p.ownersOf(set), set) {
				waitFor(maker, item)
			}
		}
	}
}

// holdBackMakers fails whatever would go through etcd ahead of data that it could make again, blank.
func (p *planner) holdBackMakers() {
	for _, item := range p.exact() {
		if slices.ContainsFunc(item.after, func(earlier *Item) bool { return earlier.Outcome == Failed && !earlier.present() }) {
			item.holdBack()
		}
	}
}

func waitFor(item, earlier *Item) {
	if earlier != nil && earlier.place.resource != "" && earlier.place.compare(item.place) < 0 {
		item.after = append(item.after, earlier)
	}
}

func makesClaim(set *Item, claim string) bool {
	if set.stored == nil {
		return false
	}
	templates := object.Children(object.Child(set.stored.Object, "spec"), "volumeClaimTemplates")
	return slices.ContainsFunc(templates, func(template object.Fields) bool {
		return strings.HasPrefix(claim, object.Text(template, "metadata", "name")+"-"+set.Name+"-")
	})
}

// holdBackGates fails each webhook and APIService whose Service is in a namespace where an object
// failed. That may be one that its Pods need, and a webhook that does not answer can block all writes.
func (p *Plan) holdBackGates() {
	failed := map[string]*Item{}
	for _, item := range slices.Backward(p.Objects) {
		if (item.Outcome == Failed || item.dataLost) && !item.runsAgain && !object.IsGate(item.place.resource) {
			failed[item.ID().Home()] = item
		}
	}
	for _, gate := range p.With(Create) {
		if !object.IsGate(gate.Resource) {
			continue
		}
		for _, service := range object.Serves(gate.Resource, gate.stored) {
			if cause := failed[service.Namespace]; cause != nil {
				gate.set(Failed, "held back, because "+cause.Title()+" failed, and without its backend this can block the cluster; "+
					"if the backend runs, undelete this object alone, by kind and name")
			}
		}
	}
}
