package object

import (
	"slices"
	"strings"
)

// ID names an object.
type ID struct{ Resource, Namespace, Name string }

// podSpecs holds the path to the Pod's spec in each resource that has one.
var podSpecs = map[string][]string{
	"pods":                   {"spec"},
	"podtemplates":           {"template", "spec"},
	"cronjobs":               {"spec", "jobTemplate", "spec", "template", "spec"},
	"daemonsets":             {"spec", "template", "spec"},
	"deployments":            {"spec", "template", "spec"},
	"jobs":                   {"spec", "template", "spec"},
	"replicasets":            {"spec", "template", "spec"},
	"replicationcontrollers": {"spec", "template", "spec"},
	StatefulSets:             {"spec", "template", "spec"},
}

// Outside holds the resources that Needs can name outside a namespace, and those for which Serves names anything.
var Outside = []string{
	Definitions, Volumes, "priorityclasses", "runtimeclasses", "ingressclasses", "storageclasses", "volumeattributesclasses",
	"clusterroles", "roles", ClusterRoleBindings, RoleBindings, APIServices, mutatingWebhooks, validatingWebhooks,
}

// HasNeeds reports whether Needs looks inside the objects of a resource for what is outside their namespace.
func HasNeeds(resource string) bool {
	return podSpecs[resource] != nil || slices.Contains([]string{Claims, "ingresses", RoleBindings, ClusterRoleBindings}, resource)
}

// Needs returns the definition, classes, volume and role that an object refers to, or the Endpoints of a Service that has no selector.
func Needs(resource string, o *Object) (needs []ID) {
	need := func(resource, name string) {
		if name != "" {
			needs = append(needs, ID{Resource: resource, Name: name})
		}
	}
	needStorage := func(claim Fields) {
		need("storageclasses", Text(claim, "spec", "storageClassName"))
		need("volumeattributesclasses", Text(claim, "spec", "volumeAttributesClassName"))
	}
	if path := podSpecs[resource]; path != nil {
		need("priorityclasses", Text(Child(o.Object, path...), "priorityClassName"))
		need("runtimeclasses", Text(Child(o.Object, path...), "runtimeClassName"))
	}
	switch resource {
	case Claims:
		needStorage(o.Object)
		need(Volumes, Text(spec(o), "volumeName"))
	case StatefulSets:
		for _, claim := range Children(spec(o), "volumeClaimTemplates") {
			needStorage(claim)
		}
	case Services:
		if len(Child(spec(o), "selector")) == 0 {
			return []ID{{"endpoints", o.GetNamespace(), o.GetName()}}
		}
	case "ingresses":
		need("ingressclasses", Text(spec(o), "ingressClassName"))
	case RoleBindings, ClusterRoleBindings:
		role := Child(o.Object, "roleRef")
		if role["kind"] == "Role" {
			return []ID{{"roles", o.GetNamespace(), Text(role, "name")}}
		}
		need("clusterroles", Text(role, "name"))
	}
	if IsCustom(resource) {
		need(Definitions, resource)
	}
	return needs
}

// CanServe reports whether Serves looks inside the objects of a resource.
func CanServe(resource string) bool {
	return slices.Contains([]string{APIServices, mutatingWebhooks, validatingWebhooks, RoleBindings, ClusterRoleBindings}, resource)
}

// Serves returns the objects on whose behalf a binding, a webhook or an APIService exists:
// ServiceAccounts, Services, and the Namespace for the group of all its ServiceAccounts.
func Serves(resource string, o *Object) (served []ID) {
	addService := func(service Fields) {
		if service != nil {
			served = append(served, ID{Services, Text(service, "namespace"), Text(service, "name")})
		}
	}
	switch resource {
	case APIServices:
		addService(Child(spec(o), "service"))
	case mutatingWebhooks, validatingWebhooks:
		for _, webhook := range Children(o.Object, "webhooks") {
			addService(Child(webhook, "clientConfig", "service"))
		}
	case RoleBindings, ClusterRoleBindings:
		for _, subject := range Children(o.Object, "subjects") {
			if id, ok := subjectID(subject); ok {
				served = append(served, id)
			}
		}
	}
	return served
}

func subjectID(subject Fields) (ID, bool) {
	name := Text(subject, "name")
	switch subject["kind"] {
	case "ServiceAccount":
		return ID{ServiceAccounts, Text(subject, "namespace"), name}, true
	case "User":
		account, ok := strings.CutPrefix(name, "system:serviceaccount:")
		namespace, name, _ := strings.Cut(account, ":")
		return ID{ServiceAccounts, namespace, name}, ok
	}
	namespace, ok := strings.CutPrefix(name, "system:serviceaccounts:")
	return ID{Resource: Namespaces, Name: namespace}, ok
}

// Home returns the namespace that an object is in, or that it is.
func (id ID) Home() string {
	if id.Resource == Namespaces {
		return id.Name
	}
	return id.Namespace
}
