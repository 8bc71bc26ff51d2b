// Package object turns what kube-apiserver stores in etcd into manifests that
// today's Kubernetes accepts, and knows in which order they can be created.
//
// A resource is named as registry.Key names it: "pods", "widgets.example.com".
package object

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Object is a decoded object of any kind.
type Object = unstructured.Unstructured

// Fields is an object or a part of one.
type Fields = map[string]any

// The resources that need care.
const (
	Namespaces          = "namespaces"
	Secrets             = "secrets"
	ConfigMaps          = "configmaps"
	Services            = "services"
	ServiceAccounts     = "serviceaccounts"
	Claims              = "persistentvolumeclaims"
	Volumes             = "persistentvolumes"
	StatefulSets        = "statefulsets"
	RoleBindings        = "rolebindings"
	ClusterRoleBindings = "clusterrolebindings"
	Definitions         = "customresourcedefinitions.apiextensions.k8s.io"
	APIServices         = "apiservices.apiregistration.k8s.io"

	mutatingWebhooks   = "mutatingwebhookconfigurations"
	validatingWebhooks = "validatingwebhookconfigurations"
)

// Child returns the nested fields at a path, or nil. They are not copied.
func Child(f Fields, path ...string) Fields {
	for _, name := range path {
		f, _ = f[name].(Fields)
	}
	return f
}

// Children returns the items of the list under a name that have fields.
func Children(f Fields, name string) (items []Fields) {
	list, _ := f[name].([]any)
	for _, item := range list {
		if item, ok := item.(Fields); ok {
			items = append(items, item)
		}
	}
	return items
}

// Text returns the string at a path, or "".
func Text(f Fields, path ...string) string {
	text, _, _ := unstructured.NestedString(f, path...)
	return text
}

// Remove deletes the named fields.
func Remove(f Fields, names ...string) {
	for _, name := range names {
		delete(f, name)
	}
}

// move renames a field, if it is there.
func move(from Fields, oldName string, to Fields, newName string) {
	if value, ok := from[oldName]; ok {
		delete(from, oldName)
		to[newName] = value
	}
}

// setDefault sets a field that is absent or empty.
func setDefault[T any](f Fields, name string, value T) {
	if f != nil && (f[name] == nil || f[name] == "") {
		f[name] = value
	}
}

// ensure returns the nested fields under a name, which it makes if there are none.
func ensure(f Fields, name string) Fields {
	if Child(f, name) == nil {
		f[name] = Fields{}
	}
	return Child(f, name)
}

func spec(o *Object) Fields { return Child(o.Object, "spec") }

// Annotate sets one annotation.
func Annotate(o *Object, name, value string) {
	annotations := o.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[name] = value
	o.SetAnnotations(annotations)
}
