package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// Shop is the namespace that the disaster namespace-deleted makes and deletes.
const Shop = "shop"

// deleteShop fills the namespace, with a Secret as its last write, and deletes it.
func (c *Cluster) deleteShop(ctx context.Context) error {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: Shop, Name: "payments"},
		Type:       corev1.SecretTypeOpaque,
		Data:       map[string][]byte{"value": []byte("made-at-" + time.Now().UTC().Format(time.TimeOnly))},
	}
	err = errors.Join(
		ensureNamespace(ctx, store, Shop),
		standin.ConfigMaps.Put(ctx, store, configMap(Shop, "catalog", "socks, hats")),
		standin.ConfigMaps.Put(ctx, store, configMap(Shop, "settings", "open")),
		standin.Secrets.Put(ctx, store, secret),
	)
	if err != nil {
		return err
	}
	return standin.DeleteNamespace(ctx, store, Shop)
}

// Contents returns a line for each ConfigMap and Secret of a namespace, with the value that the sandbox gave it.
func (c *Cluster) Contents(ctx context.Context, namespace string) ([]string, error) {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return nil, err
	}
	if _, err := standin.Namespaces.Get(ctx, store, "", namespace); err != nil {
		return nil, err
	}
	configMaps, _, err := standin.ConfigMaps.List(ctx, store, namespace)
	if err != nil {
		return nil, err
	}
	secrets, _, err := standin.Secrets.List(ctx, store, namespace)
	var lines []string
	for _, o := range configMaps {
		lines = append(lines, fmt.Sprintf("configmap/%s %s", o.GetName(), o.(*corev1.ConfigMap).Data["value"]))
	}
	for _, o := range secrets {
		data := o.(*corev1.Secret).Data
		lines = append(lines, fmt.Sprintf("secret/%s %s%s", o.GetName(), data["value"], data["password"]))
	}
	return lines, err
}
