package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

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
	return c.DeleteNamespace(ctx, Shop)
}

// Contents returns a line for each ConfigMap, Secret and Role of a namespace, with its value and its labels.
func (c *Cluster) Contents(ctx context.Context, namespace string) ([]string, error) {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return nil, err
	}
	if _, err := standin.Namespaces.Get(ctx, store, "", namespace); err != nil {
		return nil, err
	}
	var lines []string
	for _, kind := range []standin.Kind{standin.ConfigMaps, standin.Secrets, standin.Roles} {
		objects, _, err := kind.List(ctx, store, namespace)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			line := fmt.Sprintf("%s/%s %s %s", strings.TrimSuffix(kind.Resource, "s"), o.GetName(), valueOf(o), labels.Set(o.GetLabels()))
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines, nil
}

// valueOf returns the value that the sandbox gave an object. That of a Role is its verbs.
func valueOf(object standin.Object) string {
	switch o := object.(type) {
	case *corev1.ConfigMap:
		return o.Data["value"]
	case *corev1.Secret:
		return string(o.Data["value"]) + string(o.Data["password"])
	case *rbacv1.Role:
		var verbs []string
		for _, rule := range o.Rules {
			verbs = append(verbs, rule.Verbs...)
		}
		return strings.Join(verbs, ",")
	}
	return ""
}
