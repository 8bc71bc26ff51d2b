package undelete

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/object"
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
		if len(wanted) == 0 || id.Namespace == p.Namespace || !object.CanServe(id.Resource) {
			continue
		}
		var before int64
		if p.wasDeleted(past) {
			before = past.began.Revision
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
	var needs []object.ID
	for _, item := range p.With(Create, Update, Exists, Failed) {
		if item.stored == nil {
			continue
		}
		if item.Resource == object.Claims {
			if err := p.addVolume(ctx, item); err != nil {
				return err
			}
		}
		needs = append(needs, object.Needs(item.Resource, item.stored)...)
	}
	return p.add(ctx, slices.DeleteFunc(needs, func(id object.ID) bool { return id.Resource == object.Volumes }))
}
