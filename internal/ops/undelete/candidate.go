package undelete

import (
	"cmp"
	"context"
	"errors"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// ReasonEarlier is why an object is skipped that was most likely deleted on purpose.
const ReasonEarlier = "deleted well before the namespace was"

// version is an object as the source has it at one revision. One of its fields is nil.
type version struct {
	stored     *object.Object
	unreadable error
}

// add looks for objects in the live cluster, and adds to the plan those that were deleted.
func (p *planner) add(ctx context.Context, ids []object.ID) error {
	var items []*Item
	for _, id := range ids {
		if p.byID[id] != nil || p.deletions.byID[id] == nil {
			continue
		}
		item, err := p.candidate(ctx, id)
		if err != nil {
			return err
		}
		p.byID[id] = item
		items = append(items, item)
	}
	if err := p.readLive(ctx, items); err != nil {
		return err
	}
	for _, item := range items {
		listed, err := p.decide(ctx, item)
		if err != nil {
			return err
		}
		if listed {
			p.Objects = append(p.Objects, item)
		}
	}
	return nil
}

// candidate returns the item for the version of an object that is to come back, as if it were missing.
func (p *planner) candidate(ctx context.Context, id object.ID) (*Item, error) {
	past := p.deletions.byID[id]
	item := &Item{Ref: p.ref(id), Outcome: Create, apiVersion: p.cluster.APIVersion(id.Resource)}
	if p.wasDeleted(past) {
		item.Revision = past.began.Revision
		item.Deleted = past.began.Time
	}
	v, err := p.read(ctx, id, item.Revision)
	if err != nil {
		return nil, err
	}
	if v.stored != nil {
		item.Kind = cmp.Or(v.stored.GetKind(), item.Kind)
	}
	reason, err := p.whySkip(ctx, item, v.stored)
	switch {
	case err != nil:
		return nil, err
	case reason != "" && reason != ReasonEarlier:
		item.set(Skipped, reason)
		item.apiVersion = "" // There may be thousands, and whether they exist changes nothing.
		return item, nil
	case v.stored == nil:
		item.set(Failed, v.unreadable.Error())
		item.encrypted = errors.Is(v.unreadable, object.ErrEncrypted)
	default:
		err = p.setManifest(ctx, item, v.stored)
	}
	if reason != "" {
		item.Outcome = Skipped
		item.Reason = reason
	}
	return item, err
}

// wasDeleted reports whether an object is taken from before its last deletion, and not from the end
// of the history. What has its name at the end may be a blank replacement that an operator made.
func (p *planner) wasDeleted(past *past) bool {
	return !past.survived() || past.times > 0 && !p.isEarlier(past.began)
}

// read returns an object as it was just before a revision, or at the end of the history for 0.
func (p *planner) read(ctx context.Context, id object.ID, before int64) (version, error) {
	store := p.request.History.End
	if before > 0 {
		store = p.request.History.At(before - 1)
	}
	key := p.cluster.Key(id)
	value, _, err := store.Get(ctx, key)
	stored, unreadable := p.cluster.Decode(key, value)
	return version{stored, unreadable}, err
}

// whySkip returns why an object is not meant to come back, or "". Its stored form may be nil.
func (p *planner) whySkip(ctx context.Context, item *Item, stored *object.Object) (reason string, err error) {
	if p.deletions.selection.Names(item.Ref) {
		return "", nil
	}
	if stored != nil {
		reason = object.WhyRoutine(item.Resource, stored, func() (service *object.Object) {
			service, err = p.serviceOf(ctx, item)
			return service
		})
	}
	// Whatever needs one of these cannot come back without it, whenever it went.
	needed := !p.deletions.selection.Includes(item.Ref)
	essential := needed && (item.Resource == object.Definitions || item.Resource == object.Volumes)
	if reason == "" && item.Revision > 0 && p.isEarlier(p.deletions.byID[item.ID()].began) && !essential {
		reason = ReasonEarlier
	}
	return reason, err
}

// serviceOf returns the Service that Endpoints belonged to, or nil. The API server deletes it just before them.
func (p *planner) serviceOf(ctx context.Context, endpoints *Item) (*object.Object, error) {
	id := object.ID{Resource: object.Services, Namespace: endpoints.Namespace, Name: endpoints.Name}
	v, err := p.read(ctx, id, endpoints.Revision)
	if past := p.deletions.byID[id]; err == nil && v.stored == nil && past != nil {
		v, err = p.read(ctx, id, past.began.Revision)
	}
	return v.stored, err
}

func (p *planner) setManifest(ctx context.Context, item *Item, stored *object.Object) error {
	definition, err := p.definition(ctx, item.Resource)
	if err != nil {
		return err
	}
	item.stored = stored
	item.manifest = stored.DeepCopy()
	notes, refused := object.ToManifest(item.Resource, item.manifest, object.Target{Minor: p.minor, Definition: definition})
	if refused != nil {
		item.set(Failed, refused.Error())
		return nil // One object that cannot come back must not stop the others.
	}
	item.apiVersion = item.manifest.GetAPIVersion()
	for _, note := range notes {
		item.note(note)
	}
	// The next kubectl apply needs this to tell which fields were removed from the file.
	if applied, ok := stored.GetAnnotations()[object.LastApplied]; ok {
		annotate(item.manifest, object.LastApplied, applied)
	}
	return nil
}

// definition returns the definition that a custom resource will be created under, or nil.
func (p *planner) definition(ctx context.Context, resource string) (*object.Object, error) {
	if definition, known := p.definitions[resource]; known || !object.IsCustom(resource) {
		return definition, nil
	}
	id := object.ID{Resource: object.Definitions, Name: resource}
	definition, err := p.live.get(ctx, p.cluster.APIVersion(id.Resource), id)
	if isFatal(err) {
		return nil, explainAPI(ctx, err)
	}
	if !isPresent(definition) {
		definition = p.cluster.Definition(resource)
	}
	p.definitions[resource] = definition
	return definition, nil
}
