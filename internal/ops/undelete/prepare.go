package undelete

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/text"
)

// planner makes a Plan.
type planner struct {
	*Plan
	deletions *deletions
	// minor is the x of the live cluster's Kubernetes 1.x.
	minor int
	// liveNamespace is nil if there is none.
	liveNamespace *object.Object
	// cutoff is where the namespace's deletion began, or zero if every deletion counts.
	cutoff timeline.Point
	// definitions holds, by resource, the live cluster's definition or else the source's.
	definitions map[string]*object.Object
	// encrypted says whether an object could not be read for want of a key.
	encrypted bool
}

// Prepare works out what is missing and how it comes back. It changes nothing.
func Prepare(ctx context.Context, r Request) (*Plan, error) {
	cluster, err := inspect.Open(ctx, r.History.End, inspect.WithKeys(r.Keys))
	if err != nil {
		return nil, err
	}
	p := &planner{definitions: map[string]*object.Object{}, Plan: &Plan{
		Source: r.History.Name, Context: r.API.Context, Namespace: r.Query.Namespace(), Preview: r.Preview, Start: r.History.Start,
		request: r, cluster: cluster, live: liveCluster{r.API}, byID: map[object.ID]*Item{},
	}}
	if p.deletions, err = readDeletions(ctx, r.History, cluster, r.Query); err != nil {
		return nil, err
	}
	for _, stage := range []func(context.Context) error{
		p.readCluster, p.checkIdentity, p.awaitNamespace, p.checkFound, p.addSelected, p.addServants, p.addNeeds,
	} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	p.order()
	p.addWarnings()
	p.refusal = p.findHarm()
	return p.Plan, nil
}

// readCluster reads the live cluster's version.
func (p *planner) readCluster(ctx context.Context) (err error) {
	p.minor, err = p.live.minor(ctx)
	return err
}

// checkFound fails if the source knows nothing of what was asked for.
func (p *planner) checkFound(context.Context) error {
	next := "Check the name with `lifeboat history SET --deleted`. For an older deletion, pass an earlier --since or name an earlier set."
	reach := p.Source
	if !p.Start.IsZero() {
		reach += " or its history since " + text.Time(p.Start)
	}
	for _, id := range p.deletions.selection.Named() {
		inNamespace := object.ID{Resource: id.Resource, Namespace: p.Namespace, Name: id.Name}
		if p.deletions.byID[id] == nil && p.deletions.byID[inNamespace] == nil {
			return failure.Refused("%s %q is not in %s, in namespace %q", id.Resource, id.Name, reach, p.Namespace).Next("%s", next)
		}
	}
	if p.deletions.byID[p.deletions.namespaceID()] == nil {
		return failure.Refused("there is no namespace %q in %s", p.Namespace, reach).Next("%s", next)
	}
	return nil
}

// addSelected adds the objects that the query selects, and their namespace if that is gone too or its history is cut short.
func (p *planner) addSelected(ctx context.Context) error {
	if err := p.setCutoff(ctx); err != nil {
		return err
	}
	var selected []object.ID
	for id := range p.deletions.byID {
		if p.deletions.selection.Includes(p.ref(id)) {
			selected = append(selected, id)
		}
	}
	if err := p.add(ctx, selected); err != nil {
		return err
	}
	namespace := p.deletions.namespaceID()
	mayLackObjects := p.deletions.byID[namespace].truncated && len(p.deletions.selection.Named()) == 0
	if mayLackObjects || slices.ContainsFunc(p.With(Create), func(item *Item) bool { return item.Namespace != "" }) {
		return p.add(ctx, []object.ID{namespace})
	}
	return nil
}

func (p *planner) ref(id object.ID) inspect.Ref {
	ref, _ := p.cluster.Identify(p.cluster.Key(id))
	return ref
}
