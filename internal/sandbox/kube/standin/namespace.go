package standin

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// DeleteNamespace makes the writes of the API server and the namespace controller, in their order:
// it marks the namespace as terminating, deletes what the store holds of it, and then deletes it.
func DeleteNamespace(ctx context.Context, store engine.Store, name string) error {
	found, err := Namespaces.Get(ctx, store, "", name)
	if err != nil {
		return err
	}
	namespace := found.(*corev1.Namespace)
	namespace.DeletionTimestamp = new(metav1.Now())
	namespace.Status.Phase = corev1.NamespaceTerminating
	if err := Namespaces.Put(ctx, store, namespace); err != nil {
		return err
	}
	for _, kind := range kinds {
		if !kind.namespaced {
			continue
		}
		if err := kind.deleteAll(ctx, store, name); err != nil {
			return err
		}
	}
	return Namespaces.Delete(ctx, store, "", name)
}

func (k Kind) deleteAll(ctx context.Context, store engine.Store, namespace string) error {
	objects, _, err := k.List(ctx, store, namespace)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := k.Delete(ctx, store, namespace, object.GetName()); err != nil {
			return err
		}
	}
	return nil
}
