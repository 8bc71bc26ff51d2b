package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// Billing is the namespace that the disaster bad-sync makes and overwrites.
const Billing = "billing"

// badSync installs an application, overwrites it with the values of another environment, and then makes the writes
// that an undo must keep: a label on an overwritten object, and a new object.
func (c *Cluster) badSync(ctx context.Context) error {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return err
	}
	if err := ensureNamespace(ctx, store, Billing); err != nil {
		return err
	}
	if err := applyBilling(ctx, store, "helm", "production", "get"); err != nil {
		return err
	}
	time.Sleep(2 * time.Second) // Objects record times in whole seconds.
	if err := applyBilling(ctx, store, "argocd-controller", "staging", "*"); err != nil {
		return err
	}
	labelled := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: Billing, Name: "app-1", Labels: map[string]string{"owner": "payments"}},
	}
	return errors.Join(
		standin.ConfigMaps.Apply(ctx, store, labelled, "kubectl"),
		standin.ConfigMaps.Apply(ctx, store, configMap(Billing, "release", "v2"), "kubectl"),
	)
}

// applyBilling applies 20 ConfigMaps, 10 Secrets and 10 Roles.
func applyBilling(ctx context.Context, store engine.Store, manager, environment, verb string) error {
	for i := 1; i <= 10; i++ {
		meta := metav1.ObjectMeta{Namespace: Billing, Name: fmt.Sprintf("app-%d", i)}
		password := map[string][]byte{"password": []byte(environment + "-password")}
		rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{verb}}
		err := errors.Join(
			standin.ConfigMaps.Apply(ctx, store, configMap(Billing, meta.Name, environment), manager),
			standin.ConfigMaps.Apply(ctx, store, configMap(Billing, meta.Name+"-flags", environment), manager),
			standin.Secrets.Apply(ctx, store, &corev1.Secret{ObjectMeta: meta, Type: corev1.SecretTypeOpaque, Data: password}, manager),
			standin.Roles.Apply(ctx, store, &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{rule}}, manager),
		)
		if err != nil {
			return err
		}
	}
	return nil
}
