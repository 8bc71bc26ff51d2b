package undelete

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// cameBackAnnotation marks an object that was created again through the API. Its value is the old UID.
const cameBackAnnotation = "lifeboat/undeleted-from"

// lookedInto holds the resources whose objects are needed to plan for others. All the rest are
// read again when their turn comes: 150,000 of them would take most of a gigabyte.
var lookedInto = []string{object.Namespaces, object.Claims, object.Volumes, object.StatefulSets, object.Services, object.Definitions}

// release lets go of an item's objects.
func (i *Item) release() {
	i.manifest, i.live = nil, nil
	if !slices.Contains(lookedInto, i.Resource) && !object.IsGate(i.Resource) {
		i.stored = nil
	}
}

// load gives an item its stored object and its manifest, unless it cannot be read. refused says why the API would not take it.
func (p *Plan) load(ctx context.Context, item *Item) (notes []string, refused, err error) {
	if item.stored == nil {
		v, err := p.read(ctx, item.ID(), item.before)
		if err != nil || v.stored == nil {
			return nil, v.unreadable, err
		}
		item.stored = v.stored
	}
	item.manifest = item.stored.DeepCopy()
	notes, refused = object.ToManifest(item.Resource, item.manifest, object.Target{Minor: p.minor, Definition: p.definitions[item.Resource]})
	if refused == nil {
		item.apiVersion = unique.Make(item.manifest.GetAPIVersion()).Value()
	}
	// The next kubectl apply needs this to tell which fields were removed from the file.
	if applied, ok := item.stored.GetAnnotations()[object.LastApplied]; ok {
		object.Annotate(item.manifest, object.LastApplied, applied)
	}
	if status, ok := item.stored.Object["status"]; ok && object.IsCustom(item.Resource) {
		item.manifest.Object["status"] = status // An operator may keep there what it has done already.
	}
	return notes, refused, nil
}

// definition returns the definition that a custom resource will be created under, or nil.
func (p *planner) definition(ctx context.Context, resource string) (*object.Object, error) {
	if definition, known := p.definitions[resource]; known || !object.IsCustom(resource) {
		return definition, nil
	}
	id := definitionID(resource)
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

// unfinished reports whether an object that lifeboat created still lacks its old field managers.
func (i *Item) unfinished(live *object.Object) bool {
	return cameBack(live) && len(i.stored.GetManagedFields()) > 0 && slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == fieldManager && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), cameBackAnnotation)
	})
}

// finish gives a new object what a create cannot: a status that is kept apart, and its old field managers,
// without which the next server-side apply of Helm or kubectl would conflict with lifeboat.
func (p *Plan) finish(ctx context.Context, item *Item, live *object.Object) error {
	at := address(item.apiVersion, item.ID())
	if status, ok := item.manifest.Object["status"]; ok && len(object.Child(live.Object, "status")) == 0 {
		live.Object["status"] = status
		if err := ask(ctx, func() error { return p.live.api.UpdateStatus(ctx, at, live) }); err != nil && !errors.Is(err, apiserver.ErrNotFound) {
			return err
		}
	}
	if !item.unfinished(live) {
		return nil
	}
	_, err := p.live.update(ctx, item, func(live *object.Object) bool {
		live.SetManagedFields(item.stored.GetManagedFields())
		return true
	})
	return err
}

// wouldRunAgain reports whether a new object of the same contents would repeat an action.
func wouldRunAgain(resource string, stored *object.Object, keepsStatus bool) bool {
	switch resource {
	case "jobs", "volumesnapshots.snapshot.storage.k8s.io", "orders.acme.cert-manager.io", "challenges.acme.cert-manager.io",
		"certificaterequests.cert-manager.io":
		return true
	}
	if !object.IsCustom(resource) || keepsStatus {
		return false
	}
	status := object.Child(stored.Object, "status")
	final := []string{"Succeeded", "Completed", "Complete", "Failed", "PartiallyFailed", "Error"}
	return slices.Contains(final, object.Text(status, "phase")) ||
		cmp.Or(object.Text(status, "completionTime"), object.Text(status, "completionTimestamp"), object.Text(status, "finishedAt")) != ""
}

// keepsStatus reports whether a custom resource is created with its status, so that its operator never sees it without.
func keepsStatus(definition *object.Object) bool {
	return definition != nil && !slices.ContainsFunc(object.Children(object.Child(definition.Object, "spec"), "versions"), func(version object.Fields) bool {
		return object.Child(version, "subresources", "status") != nil
	})
}
