package standin

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// fieldManager returns the API server's own code for managedFields. With no schema, it takes every list as one value.
func (k Kind) fieldManager() (*managedfields.FieldManager, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(k.groupKind(), k.empty())
	types := managedfields.NewDeducedTypeConverter()
	return managedfields.NewDefaultFieldManager(types, scheme, scheme, scheme, k.groupKind(), k.groupKind().GroupVersion(), "", nil)
}

// blank returns what a new object is compared with.
func (k Kind) blank() Object {
	object := k.empty()
	object.GetObjectKind().SetGroupVersionKind(k.groupKind())
	return object
}

// track returns object with manager as the owner of the fields in which it differs from old.
func (k Kind) track(old, object Object, manager string) (Object, error) {
	fields, err := k.fieldManager()
	if err != nil {
		return nil, err
	}
	object.GetObjectKind().SetGroupVersionKind(k.groupKind())
	return fields.UpdateNoErrors(old, object, manager).(Object), nil
}

// merge returns what a server-side apply of config makes of old.
func (k Kind) merge(old Object, config *unstructured.Unstructured, manager string, force bool) (Object, error) {
	fields, err := k.fieldManager()
	if err != nil {
		return nil, err
	}
	merged, err := fields.Apply(old, config, manager, force)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(merged)
	if err != nil {
		return nil, err
	}
	object := k.blank()
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(content, object)
}

// Apply stores an object as kubectl apply --server-side --force-conflicts does.
func (k Kind) Apply(ctx context.Context, store engine.Store, config Object, manager string) error {
	old, err := k.Get(ctx, store, config.GetNamespace(), config.GetName())
	if apierrors.IsNotFound(err) {
		old, err = k.blank(), nil
	}
	if err != nil {
		return err
	}
	config.GetObjectKind().SetGroupVersionKind(k.groupKind())
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(config)
	if err != nil {
		return err
	}
	object, err := k.merge(old, &unstructured.Unstructured{Object: content}, manager, true)
	if err != nil {
		return err
	}
	return k.Put(ctx, store, object)
}

// managerOf returns the field manager that a request names, or else the first word of its user agent.
func managerOf(r *http.Request) string {
	agent, _, _ := strings.Cut(r.UserAgent(), "/")
	return cmp.Or(r.URL.Query().Get("fieldManager"), agent)
}
