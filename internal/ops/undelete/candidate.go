package undelete

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"unique"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// processes holds the resources that describe a machine, a process or an attachment. Their old state is of no use.
var processes = []string{
	"nodes", "csinodes", "nodeclaims.karpenter.sh", "volumeattachments", "ipaddresses", "certificatesigningrequests",
	"ciliumidentities.cilium.io", "ciliumnodes.cilium.io",
}

// version is an object as the source has it at one revision. Either stored or unreadable is nil.
type version struct {
	value      []byte
	stored     *object.Object
	unreadable error
}

// add looks for objects in the live cluster, and adds to the plan those that were deleted.
func (p *planner) add(ctx context.Context, ids []object.ID) error {
	if err := p.look(ctx, ids); err != nil {
		return err
	}
	for _, id := range ids {
		past := p.deletions.byID[id]
		if past == nil || past.planned {
			continue
		}
		past.planned = true
		if !p.wasDeleted(id) && !past.lost && (past.now.unchecked == nil || !p.deletions.selection.Includes(p.ref(id))) {
			continue // It is there, or nothing says that it is gone, and a user of one namespace may not look.
		}
		item, err := p.candidate(ctx, id)
		if err != nil {
			return err
		}
		if id.Resource == object.Volumes && item.routine != "" {
			past.planned = false // It comes back if its claim does.
			continue
		}
		listed, err := p.decide(ctx, item)
		if err != nil {
			return err
		}
		if listed {
			p.list(item)
		}
	}
	return nil
}

// list adds an item to the plan, with what later stages need to know of it.
func (p *planner) list(item *Item) {
	if item.stored != nil && item.Outcome != Skipped {
		for _, id := range object.Needs(item.Resource, item.stored) {
			p.needs[id] = true
		}
	}
	for _, owner := range item.owners {
		p.owning[owner.UID] = true
	}
	item.release()
	p.byID[item.ID()] = item
	p.Objects = append(p.Objects, item)
}

// candidate returns the item for the version of an object that is to come back, as if it were missing.
func (p *planner) candidate(ctx context.Context, id object.ID) (*Item, error) {
	past := p.deletions.byID[id]
	item := &Item{Ref: p.ref(id), Outcome: Create, Through: Etcd, apiVersion: p.versions[id.Resource], past: past}
	if p.wasDeleted(id) {
		item.Revision, item.Deleted = past.began.revision, past.began.time()
		burst, _ := p.burstOf(past)
		item.before = burst.began.revision
	}
	if until := p.claimedUntil[id]; until > 0 && (item.before == 0 || until < item.before) {
		item.before = until
	}
	v, err := p.read(ctx, id, item.before)
	if err == nil && v.value == nil && item.before != item.Revision { // It was made during the accident.
		item.before = item.Revision
		v, err = p.read(ctx, id, item.before)
	}
	if err != nil {
		return nil, err
	}
	item.describe(v)
	if item.routine, err = p.whyRoutine(ctx, item.Ref, item.before, v.stored); err != nil {
		return nil, err
	}
	switch {
	case item.routine != "":
		item.set(Skipped, item.routine)
	case item.Revision > 0 && p.isEarlier(id):
		item.set(Skipped, ReasonEarlier)
	case v.stored == nil && !item.encrypted:
		item.set(Failed, v.unreadable.Error())
	}
	return item, nil
}

func (i *Item) describe(v version) {
	i.stored = v.stored
	i.encrypted = errors.Is(v.unreadable, object.ErrEncrypted)
	i.storage = unique.Make(storage{resource: i.Resource, sealing: registry.KeyName(v.value)})
	if v.stored != nil {
		i.Kind = unique.Make(cmp.Or(v.stored.GetKind(), i.Kind)).Value()
		i.uid, i.owners = v.stored.GetUID(), v.stored.GetOwnerReferences()
		i.storage = unique.Make(storage{i.Resource, v.stored.GetAPIVersion(), i.storage.Value().sealing})
	}
}

// read returns an object as it was just before a revision, or at the end of the history for 0.
func (p *Plan) read(ctx context.Context, id object.ID, before int64) (version, error) {
	value, err := p.readValue(ctx, id, before)
	stored, unreadable := p.cluster.Decode(p.cluster.Key(id), value)
	return version{value, stored, unreadable}, err
}

func (p *Plan) readValue(ctx context.Context, id object.ID, before int64) ([]byte, error) {
	store := p.request.History.End
	if before > 0 {
		store = p.request.History.At(before - 1)
	}
	value, _, err := store.Get(ctx, p.cluster.Key(id))
	return value, err
}

// whyRoutine returns why an object is not worth creating again, or "". Its stored form may be nil.
func (p *planner) whyRoutine(ctx context.Context, ref inspect.Ref, before int64, stored *object.Object) (reason string, err error) {
	switch {
	case p.deletions.selection.Names(ref):
	case slices.Contains(processes, ref.Resource), isReclaimed(ref.Resource, stored) && !p.deletions.byID[ref.ID()].wanted:
		reason = object.Generated
	case stored != nil:
		reason = object.WhyRoutine(ref.Resource, stored, func() (service *object.Object) {
			service, err = p.serviceOf(ctx, ref, before)
			return service
		})
	}
	return reason, err
}

// serviceOf returns the Service that Endpoints belonged to, or nil. The API server deletes it just before them.
func (p *planner) serviceOf(ctx context.Context, endpoints inspect.Ref, before int64) (*object.Object, error) {
	id := object.ID{Resource: object.Services, Namespace: endpoints.Namespace, Name: endpoints.Name}
	v, err := p.read(ctx, id, before)
	if past := p.deletions.byID[id]; err == nil && v.stored == nil && past != nil {
		v, err = p.read(ctx, id, past.began.revision)
	}
	return v.stored, err
}

// routineAt reads an object as it was just before a revision, and says whether whyRoutine has a reason for it.
func (p *planner) routineAt(ctx context.Context, id object.ID, before int64) (stored *object.Object, routine bool, err error) {
	v, err := p.read(ctx, id, before)
	if err != nil {
		return nil, false, err
	}
	reason, err := p.whyRoutine(ctx, p.ref(id), before, v.stored)
	return v.stored, reason != "", err
}
