package undelete

import (
	"context"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// addServants adds the bindings, webhooks and APIServices outside the namespace
// that exist for a deleted ServiceAccount or Service in it.
func (p *planner) addServants(ctx context.Context) error {
	wanted := map[object.ID]bool{}
	for _, item := range p.With(Create, Update, Exists, Failed) {
		wanted[item.ID()] = true
	}
	isWanted := func(id object.ID) bool { return wanted[id] }
	var servants []object.ID
	for id, past := range p.deletions.byID {
		if len(wanted) == 0 || past.planned || !object.CanServe(id.Resource) {
			continue
		}
		var before int64
		if p.wasDeleted(id) {
			before = past.began.revision
		}
		v, err := p.read(ctx, id, before)
		if err != nil {
			return err
		}
		if v.stored != nil && slices.ContainsFunc(object.Serves(id.Resource, v.stored), isWanted) {
			servants = append(servants, id)
		}
	}
	return p.add(ctx, servants)
}

// addNeeds adds the definitions, classes, roles, volumes and Endpoints that the plan's objects refer to.
func (p *planner) addNeeds(ctx context.Context) error {
	for _, item := range p.With(Create, Update, Exists, Failed) {
		if item.Resource != object.Claims || item.stored == nil {
			continue
		}
		if err := p.addVolume(ctx, item); err != nil {
			return err
		}
	}
	needs := slices.DeleteFunc(slices.Collect(maps.Keys(p.needs)), func(id object.ID) bool { return id.Resource == object.Volumes })
	// A custom resource cannot come back without its definition, whenever that went.
	if err := p.want(ctx, lists.Filter(needs, func(id object.ID) bool { return id.Resource == object.Definitions })); err != nil {
		return err
	}
	return p.add(ctx, needs)
}
