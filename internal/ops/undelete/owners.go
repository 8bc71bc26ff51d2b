package undelete

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// ownerAnnotation marks an object that was created before its owner, until it has
// its reference. It lets a later run finish the work of one that was interrupted.
const ownerAnnotation = "lifeboat/awaits-owner"

// ownerID returns the object that a reference names, if its kind is known.
func (p *Plan) ownerID(namespace string, reference metav1.OwnerReference) (object.ID, bool) {
	resource, namespaced, ok := p.cluster.ResourceOf(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind())
	id := object.ID{Resource: resource, Name: reference.Name}
	if namespaced {
		id.Namespace = namespace
	}
	return id, ok
}

// ownersOf returns those of an item's owners that the plan means to create.
func (p *Plan) ownersOf(item *Item) (owners []*Item) {
	for _, reference := range item.owners {
		id, _ := p.ownerID(item.Namespace, reference)
		if owner := p.byID[id]; owner != nil && owner.Outcome == Create {
			owners = append(owners, owner)
		}
	}
	return owners
}

// owners are an item's references, pointed at the live cluster's objects. A
// reference to one that is gone would have the garbage collector delete the item.
type owners struct {
	references []metav1.OwnerReference
	// awaited says that an owner is yet to come back.
	awaited bool
}

func (p *Plan) findOwners(ctx context.Context, item *Item) (found owners, err error) {
	for _, reference := range item.owners {
		id, known := p.ownerID(item.Namespace, reference)
		var owner *object.Object
		if known {
			if owner, err = p.live.get(ctx, p.ownerVersion(id, reference), id); err != nil {
				return owners{}, err
			}
		}
		switch {
		case isPresent(owner):
			reference.APIVersion = owner.GetAPIVersion()
			reference.UID = owner.GetUID()
			found.references = append(found.references, reference)
		case p.expected[id]:
			found.awaited = true
		default:
			item.note("its owner " + reference.Kind + " " + reference.Name + " is gone, so it no longer refers to it")
		}
	}
	return found, nil
}

// ownerVersion returns a version in which the API serves an owner. The reference may name one that is long gone.
func (p *Plan) ownerVersion(id object.ID, reference metav1.OwnerReference) string {
	if item := p.byID[id]; item != nil && item.apiVersion != "" {
		return item.apiVersion
	}
	return cmp.Or(p.cluster.APIVersion(id.Resource), reference.APIVersion)
}

// applyTo gives an object the references that it lacks, and reports whether that changed it.
func (o owners) applyTo(target *object.Object) (changed bool) {
	references := target.GetOwnerReferences()
	for _, reference := range o.references {
		// An object has at most one controller, and one that has adopted it since keeps it.
		clashes := func(other metav1.OwnerReference) bool {
			return other.UID == reference.UID || isController(other) && isController(reference)
		}
		if !slices.ContainsFunc(references, clashes) {
			references = append(references, reference)
			changed = true
		}
	}
	target.SetOwnerReferences(references)
	_, marked := target.GetAnnotations()[ownerAnnotation]
	if o.awaited {
		object.Annotate(target, ownerAnnotation, "true")
	} else {
		object.Remove(object.Child(target.Object, "metadata", "annotations"), ownerAnnotation)
	}
	return changed || marked != o.awaited
}

func isController(reference metav1.OwnerReference) bool {
	return reference.Controller != nil && *reference.Controller
}

// adopt gives an object that was created before its owners their references.
func (p *Plan) adopt(ctx context.Context, item *Item) error {
	found, err := p.findOwners(ctx, item)
	if err != nil {
		return err
	}
	changed, err := p.live.update(ctx, item, found.applyTo)
	if err != nil {
		return err
	}
	item.awaitsOwner = found.awaited
	if item.Outcome == Update {
		item.setUpdated(changed)
	}
	return nil
}
