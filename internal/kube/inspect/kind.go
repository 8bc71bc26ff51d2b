package inspect

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// apiKind is a kind of object.
type apiKind struct {
	// Name is the kind as manifests spell it, such as "Deployment".
	Name string
	// Resource is the name that objects are counted under, such as "deployments" or "widgets.example.com".
	Resource string
	// Count is how many objects of the kind there are, in all namespaces.
	Count int

	aliases    []string // in lower case: plural, singular and short names
	groups     []string
	namespaced bool
	directory  string         // of its keys; empty if there are none
	apiVersion string         // of a built-in kind that has a v1
	definition *object.Object // nil unless it is custom
}

var shortNames = map[string][]string{
	"certificatesigningrequests": {"csr"}, "configmaps": {"cm"}, "cronjobs": {"cj"}, "daemonsets": {"ds"},
	"deployments": {"deploy"}, "endpoints": {"ep"}, "events": {"ev"}, "horizontalpodautoscalers": {"hpa"},
	"ingresses": {"ing"}, "ipaddresses": {"ip"}, "limitranges": {"limits"}, "namespaces": {"ns"},
	"networkpolicies": {"netpol"}, "nodes": {"no"}, "persistentvolumeclaims": {"pvc"}, "persistentvolumes": {"pv"},
	"poddisruptionbudgets": {"pdb"}, "pods": {"po"}, "priorityclasses": {"pc"}, "replicasets": {"rs"},
	"replicationcontrollers": {"rc"}, "resourcequotas": {"quota"}, "serviceaccounts": {"sa"}, "services": {"svc"},
	"statefulsets": {"sts"}, "storageclasses": {"sc"}, "volumeattributesclasses": {"vac"},
}

// builtinKinds returns the kinds that need no definition, by resource.
func builtinKinds() map[string]*apiKind {
	kinds := map[string]*apiKind{
		object.Definitions: {Name: "CustomResourceDefinition", Resource: object.Definitions, groups: []string{"apiextensions.k8s.io"},
			apiVersion: "apiextensions.k8s.io/v1",
			aliases:    []string{"customresourcedefinitions", "customresourcedefinition", "crd", "crds"}},
		object.APIServices: {Name: "APIService", Resource: object.APIServices, groups: []string{"apiregistration.k8s.io"},
			apiVersion: "apiregistration.k8s.io/v1", aliases: []string{"apiservices", "apiservice"}},
	}
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		if !reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]()) {
			continue
		}
		plural, singular := meta.UnsafeGuessKindToResource(gvk)
		kind := kinds[plural.Resource]
		if kind == nil {
			kind = &apiKind{Name: gvk.Kind, Resource: plural.Resource,
				aliases: append([]string{plural.Resource, singular.Resource}, shortNames[plural.Resource]...)}
			kinds[kind.Resource] = kind
		}
		kind.groups = append(kind.groups, gvk.Group)
		if gvk.Version == "v1" {
			kind.apiVersion = gvk.GroupVersion().String()
		}
	}
	return kinds
}

// unknownKind stands for a resource that has objects but no definition.
func unknownKind(resource string) *apiKind {
	plural, group, _ := strings.Cut(resource, ".")
	return &apiKind{Name: resource, Resource: resource, aliases: []string{strings.ToLower(plural)}, groups: []string{group}}
}

func (k *apiKind) custom() bool { return strings.Contains(k.Resource, ".") }

// answersTo reports whether a lower-case name, name.group or name.version.group means this kind.
func (k *apiKind) answersTo(text string) bool {
	name, group, qualified := strings.Cut(text, ".")
	if !slices.Contains(k.aliases, name) {
		return false
	}
	if !qualified || slices.Contains(k.groups, group) {
		return true
	}
	version, group, _ := strings.Cut(group, ".")
	return strings.HasPrefix(version, "v") && slices.Contains(k.groups, group)
}
