package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// maxObject is etcd's default limit on a request.
const maxObject = 1536 << 10

func (s Server) serveKind(mux *http.ServeMux, k Kind) {
	collection := k.root() + "/" + k.Resource
	if k.namespaced {
		mux.Handle("GET "+collection, s.api(k.Etcd, k.serveList))
		collection = k.root() + "/namespaces/{namespace}/" + k.Resource
	}
	mux.Handle("GET "+collection, s.api(k.Etcd, k.serveList))
	mux.Handle("POST "+collection, s.api(k.Etcd, k.serveCreate))
	mux.Handle("GET "+collection+"/{name}", s.api(k.Etcd, k.serveGet))
	mux.Handle("PUT "+collection+"/{name}", s.api(k.Etcd, k.serveUpdate))
	mux.Handle("DELETE "+collection+"/{name}", s.api(k.Etcd, func(w http.ResponseWriter, r *http.Request, store engine.Store) error {
		return s.serveDelete(w, r, store, k)
	}))
}

type objectList struct {
	metav1.TypeMeta
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []Object        `json:"items"`
}

func (k Kind) serveList(w http.ResponseWriter, r *http.Request, store engine.Store) error {
	query := r.URL.Query()
	if query.Get("watch") == "true" {
		return apierrors.NewMethodNotSupported(k.groupResource(), "watch")
	}
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	limit, limitErr := strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
	if err := errors.Join(labelErr, fieldErr, limitErr); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	objects, revision, err := k.List(r.Context(), store, r.PathValue("namespace"))
	if err != nil {
		return err
	}
	position := func(o Object) string { return k.key(o.GetNamespace(), o.GetName()) }
	list := objectList{Metadata: metav1.ListMeta{ResourceVersion: strconv.FormatInt(revision, 10)}}
	list.APIVersion, list.Kind = k.groupKind().GroupVersion().String(), k.name+"List"
	list.Items = slices.DeleteFunc(objects, func(o Object) bool {
		return position(o) <= query.Get("continue") || !byLabel.Matches(labels.Set(o.GetLabels())) ||
			!byField.Matches(fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()})
	})
	if limit > 0 && len(list.Items) > limit {
		list.Metadata.RemainingItemCount = new(int64(len(list.Items) - limit))
		list.Metadata.Continue = position(list.Items[limit-1])
		list.Items = list.Items[:limit]
	}
	writeJSON(w, http.StatusOK, list)
	return nil
}

func (k Kind) serveGet(w http.ResponseWriter, r *http.Request, store engine.Store) error {
	object, err := k.Get(r.Context(), store, r.PathValue("namespace"), r.PathValue("name"))
	if err == nil {
		writeJSON(w, http.StatusOK, object)
	}
	return err
}

func (k Kind) serveCreate(w http.ResponseWriter, r *http.Request, store engine.Store) error {
	object, err := k.readBody(w, r)
	if err != nil {
		return err
	}
	if k.namespaced && k.Etcd == "main" {
		if _, err := Namespaces.Get(r.Context(), store, "", object.GetNamespace()); err != nil {
			return err
		}
	}
	object.SetUID("")
	if object, err = k.track(k.blank(), object, managerOf(r)); err != nil {
		return err
	}
	if !r.URL.Query().Has("dryRun") {
		err = k.Create(r.Context(), store, object)
	}
	if errors.Is(err, engine.ErrConflict) {
		return apierrors.NewAlreadyExists(k.groupResource(), object.GetName())
	}
	if err == nil {
		writeJSON(w, http.StatusCreated, object)
	}
	return err
}

func (k Kind) serveUpdate(w http.ResponseWriter, r *http.Request, store engine.Store) error {
	object, err := k.readBody(w, r)
	if err != nil {
		return err
	}
	if object.GetName() != r.PathValue("name") {
		return apierrors.NewBadRequest("the name of the object does not match the name in the URL")
	}
	old, err := k.Get(r.Context(), store, object.GetNamespace(), object.GetName())
	if err != nil {
		return err
	}
	revision, err := strconv.ParseInt(cmp.Or(object.GetResourceVersion(), old.GetResourceVersion()), 10, 64)
	if err != nil {
		return apierrors.NewBadRequest("resourceVersion: " + err.Error())
	}
	object.SetUID(old.GetUID())
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	if object, err = k.track(old, object, managerOf(r)); err != nil {
		return err
	}
	if !r.URL.Query().Has("dryRun") {
		err = k.write(r.Context(), store, object, &revision)
	}
	if errors.Is(err, engine.ErrConflict) {
		return apierrors.NewConflict(k.groupResource(), object.GetName(), err)
	}
	if err == nil {
		writeJSON(w, http.StatusOK, object)
	}
	return err
}

// remove deletes an object, and what goes with it.
func (s Server) remove(ctx context.Context, store engine.Store, k Kind, object Object) error {
	switch k.Resource {
	case Namespaces.Resource:
		return errors.Join(DeleteNamespace(ctx, store, object.GetName()), s.Reclaim(ctx, store))
	case Claims.Resource:
		return errors.Join(k.Delete(ctx, store, object.GetNamespace(), object.GetName()), s.Reclaim(ctx, store))
	}
	return k.Delete(ctx, store, object.GetNamespace(), object.GetName())
}

func (s Server) serveDelete(w http.ResponseWriter, r *http.Request, store engine.Store, k Kind) error {
	object, err := k.Get(r.Context(), store, r.PathValue("namespace"), r.PathValue("name"))
	if err == nil && !r.URL.Query().Has("dryRun") {
		err = s.remove(r.Context(), store, k, object)
	}
	if err == nil {
		writeJSON(w, http.StatusOK, metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess})
	}
	return err
}

// readBody returns the request's object, named and placed in the URL's namespace.
func (k Kind) readBody(w http.ResponseWriter, r *http.Request) (Object, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxObject))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	object, err := k.decode(body)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	object.GetObjectKind().SetGroupVersionKind(k.groupKind())
	object.SetNamespace(r.PathValue("namespace"))
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(generatedName(object.GetGenerateName()))
	}
	return object, CheckName(object.GetName())
}

// CheckName returns an error unless Kubernetes accepts name for an object.
func CheckName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return apierrors.NewBadRequest(fmt.Sprintf("%q is not a valid name: use lower-case letters, digits, '-' and '.', as in my-name.1", name))
	}
	return nil
}
