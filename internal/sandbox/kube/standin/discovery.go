package standin

import (
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var shortNames = map[string][]string{
	"configmaps": {"cm"}, "events": {"ev"}, "namespaces": {"ns"}, "nodes": {"no"}, "persistentvolumeclaims": {"pvc"}, "persistentvolumes": {"pv"},
}

// root returns the path under which the kind's group is served.
func (k Kind) root() string {
	if k.group == "" {
		return "/api/v1"
	}
	return "/apis/" + k.group + "/v1"
}

// serveDiscovery serves the lists from which kubectl learns the kinds.
func serveDiscovery(mux *http.ServeMux) {
	groups := &metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	lists := map[string]*metav1.APIResourceList{}
	for _, kind := range kinds {
		version := metav1.GroupVersionForDiscovery{GroupVersion: kind.groupKind().GroupVersion().String(), Version: "v1"}
		list := lists[kind.group]
		if list == nil {
			list = &metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: version.GroupVersion}
			lists[kind.group] = list
			serveValue(mux, kind.root(), list)
			if kind.group != "" {
				groups.Groups = append(groups.Groups, metav1.APIGroup{Name: kind.group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
			}
		}
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: kind.Resource, SingularName: strings.ToLower(kind.name), Kind: kind.name, Namespaced: kind.namespaced,
			ShortNames: shortNames[kind.Resource], Verbs: []string{"create", "delete", "get", "list", "update"},
		})
	}
	serveValue(mux, "/api", metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}})
	serveValue(mux, "/apis", groups)
}

func serveValue[T any](mux *http.ServeMux, path string, value T) {
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, value) })
}
