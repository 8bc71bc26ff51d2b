package undelete_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

var route = regexp.MustCompile(`^/apis?/((?:[^/]+/)?v1)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?$`)

// ServeHTTP serves get, create and update for objects of any kind.
func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	status, body := w.serve(r)
	out.WriteHeader(status)
	_, _ = out.Write(body)
}

func (w *world) serve(r *http.Request) (int, []byte) {
	parts := route.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		return http.StatusOK, []byte(`{"gitVersion": "v1.34.3"}`)
	}
	key := keyOf(parts[1], parts[3], parts[2], parts[4])
	if w.forbids(key) {
		return http.StatusForbidden, []byte("forbidden")
	}
	if r.Method == http.MethodGet {
		if w.now()[key] == nil {
			return http.StatusNotFound, nil
		} else if w.get(key) == nil {
			const sealed = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"creationTimestamp": %q}}`
			return http.StatusOK, fmt.Appendf(nil, sealed, w.created(key).Format(time.RFC3339))
		}
		return http.StatusOK, w.now()[key]
	}
	o := &object.Object{}
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &o.Object) != nil {
		return http.StatusBadRequest, nil
	}
	if r.Method == http.MethodPost {
		key += "/" + o.GetName()
		if status := w.admit(key, o); status != 0 {
			return status, []byte("refused")
		}
		o.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: r.UserAgent()}})
	}
	w.put(key, o)
	w.written = append(w.written, o.GetName())
	return http.StatusOK, w.now()[key]
}

func (w *world) created(key string) (at time.Time) {
	for _, change := range w.changes {
		if change.Key == key && change.Action == timeline.Created {
			at = change.Time
		}
	}
	return at
}

func (w *world) admit(key string, o *object.Object) int {
	definition := keyOf("apiextensions.k8s.io/v1", "customresourcedefinitions", "", strings.ToLower(o.GetKind())+"s.example.com")
	switch status := w.refuse(o); {
	case status != 0:
		return status
	case w.now()[key] != nil:
		return http.StatusConflict
	case o.GetUID() != "" || o.GetDeletionTimestamp() != nil:
		return http.StatusBadRequest
	case o.GetNamespace() != "" && w.now()["/registry/namespaces/"+o.GetNamespace()] == nil,
		o.GetAPIVersion() == "example.com/v1" && w.now()[definition] == nil:
		return http.StatusNotFound
	case o.GetKind() == "CustomResourceDefinition":
		o.Object["status"] = object.Fields{"conditions": []object.Fields{{"type": "Established", "status": "True"}}}
	}
	return 0
}
