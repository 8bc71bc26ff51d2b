// Package overwrite works out who wrote an object, which fields that changed, and how to take
// such writes back while later ones stay. It gives the paths of fields, and never their values.
package overwrite

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// Self is the field manager under which the API server records what lifeboat wrote. It comes from the user agent.
const Self = "lifeboat"

// controllers holds the field managers of Kubernetes itself, and of the controllers that kops installs.
var controllers = []string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "clusterrole-aggregation-controller",
	"aws-cloud-controller-manager", "cloud-controller-manager", "kops-controller", "cluster-autoscaler", "karpenter",
	"csi-attacher", "csi-provisioner", "csi-resizer", "cainjector", "cert-manager-cainjector",
}

// bookkeeping holds the annotations in which controllers keep their own state.
var bookkeeping = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation", "control-plane.alpha.kubernetes.io/leader"}

// Write is an object before and after one write, or several in a row. Before is nil if the write created it.
type Write struct{ Before, After *object.Object }

// Writer is who made a write.
type Writer struct {
	// Manager is "" if the object does not say. An update that only removes fields leaves no name.
	Manager string
	// Controller says that it is a part of Kubernetes, the controller that owns the object, or a writer of status.
	Controller bool
}

// content returns the parts of an object that can be set back: all but its status, and of its metadata the labels
// and annotations. An old owner reference could have the object deleted, and an old finalizer could keep it for ever.
func content(o *object.Object) object.Fields {
	fields := o.DeepCopy().Object
	metadata := object.Child(fields, "metadata")
	object.Remove(fields, "apiVersion", "kind", "status")
	object.Remove(object.Child(metadata, "annotations"), bookkeeping...)
	kept := object.Fields{}
	for _, name := range []string{"labels", "annotations"} {
		if len(object.Child(metadata, name)) > 0 {
			kept[name] = metadata[name]
		}
	}
	fields["metadata"] = kept
	dropNulls(fields)
	return fields
}

// dropNulls makes a stored object compare equal to what the API serves.
func dropNulls(fields object.Fields) {
	for name, value := range fields {
		if value == nil {
			delete(fields, name)
		}
		dropNulls(object.Child(fields, name))
		for _, item := range object.Children(fields, name) {
			dropNulls(item)
		}
	}
}

// Changes reports whether an update changed anything that can be set back.
func (w Write) Changes() bool { return !reflect.DeepEqual(content(w.Before), content(w.After)) }

// Writer tells who wrote from what the write did to the object's managedFields.
func (w Write) Writer() Writer {
	owned := metav1.GetControllerOf(w.After) != nil
	entry, found := w.entry()
	if !found {
		return Writer{Controller: owned}
	}
	ownsObject := owned && slices.ContainsFunc(ownersOf(w.After), func(o owner) bool {
		return o.Manager == entry.Manager && !under(o.fields, fieldpath.MakePathOrDie("metadata", "ownerReferences")).Empty()
	})
	return Writer{entry.Manager, ownsObject || entry.Subresource == "status" || slices.Contains(controllers, entry.Manager)}
}

func (w Write) entry() (owner, bool) {
	before, after := ownersOf(w.Before), ownersOf(w.After)
	if own := before.self(); own != nil && !own.fields.Difference(after.fieldsOf(*own)).Empty() && !w.Changes() {
		return *own, true // It handed its fields back.
	}
	var active owners
	for _, o := range after {
		if was := before.find(o); was == nil || !was.Time.Equal(o.Time) || !o.fields.Difference(was.fields).Empty() {
			active = append(active, o)
		}
	}
	if len(active) == 0 && len(after) > 0 { // Times are in seconds, so a second write within one changes no entry.
		active = w.ownersOfChanges(after)
	}
	if len(active) == 0 {
		return owner{}, false
	}
	return slices.MaxFunc(active, func(a, b owner) int { return a.time().Compare(b.time()) }), true
}

// ownersOfChanges returns the managers of the fields to which the write gave a value.
func (w Write) ownersOfChanges(all owners) owners {
	m := newMerge(w.Before, w.After)
	m.undo(nil, content(w.Before), content(w.After), content(w.After))
	return slices.DeleteFunc(all, func(o owner) bool {
		return !slices.ContainsFunc(m.undone, func(path fieldpath.Path) bool { return o.owns(path) })
	})
}
