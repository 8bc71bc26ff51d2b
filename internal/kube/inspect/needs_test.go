package inspect_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
)

// with returns a store of the namespace shop and more objects, given as a key, its YAML, the next key, and so on.
func with(t *testing.T, pairs ...string) memory {
	m := memory{}
	m.put(t, "namespaces/shop", `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
	for i := 0; i < len(pairs); i += 2 {
		m.put(t, pairs[i], pairs[i+1])
	}
	return m
}

// names returns the names of manifests, in order.
func names(manifests string) string {
	var found []string
	for _, match := range regexp.MustCompile(`(?m)^metadata:\n(?:  .*\n)*?  name: (.*)$`).FindAllStringSubmatch(manifests, -1) {
		found = append(found, match[1])
	}
	return strings.Join(found, " ")
}

func TestAllAddsWhatTheNamespaceNeedsInOrder(t *testing.T) {
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1"
	binding := func(name, role, namespace string) string {
		return fmt.Sprintf(`{%s, kind: ClusterRoleBinding, metadata: {name: %s}, roleRef: {kind: ClusterRole, name: %s},
			subjects: [{kind: ServiceAccount, name: robot, namespace: %s}]}`, rbac, name, role, namespace)
	}
	store := with(t,
		"resourcequotas/shop/quota", `{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}}`,
		"limitranges/shop/limits", `{apiVersion: v1, kind: LimitRange, metadata: {name: limits}}`,
		"pods/shop/bare", `{apiVersion: v1, kind: Pod, metadata: {name: bare}}`,
		"deployments/shop/web", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {priorityClassName: high}}}}`,
		"priorityclasses/high", `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}}`,
		"priorityclasses/low", `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}}`,
		"clusterrolebindings/ours", binding("ours", "reader", "shop"),
		"clusterrolebindings/viewer", binding("viewer", "view", "shop"),
		"clusterrolebindings/theirs", binding("theirs", "writer", "gone"),
		"clusterroles/reader", `{`+rbac+`, kind: ClusterRole, metadata: {name: reader}}`,
		"clusterroles/writer", `{`+rbac+`, kind: ClusterRole, metadata: {name: writer}}`,
		"clusterroles/view", `{`+rbac+`, kind: ClusterRole, metadata: {name: view, labels: {kubernetes.io/bootstrapping: rbac-defaults}}}`,
	)
	found, text := store.get(t, "all", "shop", inspect.Options{})
	if got, want := names(text), "shop high reader ours viewer bare limits web quota"; got != want || len(found.Outside) != 4 {
		t.Errorf("got %s, with %v from outside; want %s", got, found.Outside, want)
	}
	if found, text := store.get(t, "all", "gone", inspect.Options{}); found.Selected() {
		t.Errorf("a namespace that is not there gave:\n%s", text)
	}
}

func TestAllKeepsWhatAnOperatorWouldMakeBlank(t *testing.T) {
	owned := func(kind, name, owner string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s, ownerReferences: [{%s, name: pg, controller: true}]}}`, kind, name, owner)
	}
	const operator = "apiVersion: example.com/v1, kind: Db"
	found, text := with(t,
		"secrets/shop/password", owned("Secret", "password", operator),
		"persistentvolumeclaims/shop/data", owned("PersistentVolumeClaim", "data", operator),
		"persistentvolumeclaims/shop/scratch", owned("PersistentVolumeClaim", "scratch", "apiVersion: v1, kind: Pod"),
		"services/specs/shop/primary", owned("Service", "primary", operator),
	).get(t, "all", "shop", inspect.Options{ShowSecrets: true})
	if got := names(text); got != "shop password data" || len(found.Operated) != 1 || found.Operated[0].Name != "primary" {
		t.Errorf("got %s, and left out %v", got, found.Operated)
	}
}

func TestWhatWillNotApplyIsNamed(t *testing.T) {
	store := with(t,
		"configmaps/shop/large", `{apiVersion: v1, kind: ConfigMap, metadata: {name: large}, data: {a: `+strings.Repeat("x", 256<<10)+`}}`,
		"podpresets/shop/env", `{apiVersion: settings.k8s.io/v1alpha1, kind: PodPreset, metadata: {name: env}}`,
	)
	found, text := store.get(t, "all", "shop", inspect.Options{})
	if names(text) != "shop large" || !strings.Contains(fmt.Sprint(found.Notes), "--server-side") || !strings.Contains(fmt.Sprint(found.Refused), "1.20 removed") {
		t.Errorf("got %s, notes %v, refused %v", names(text), found.Notes, found.Refused)
	}
	if found, text := store.get(t, "podpresets", "shop", inspect.Options{}); names(text) != "env" || len(found.Refused) != 1 {
		t.Errorf("asked for by kind: got %s, refused %v", names(text), found.Refused)
	}
}

func TestOtherPrefixes(t *testing.T) {
	store := memory{}
	for key, value := range with(t, "namespaces/kube-system", `{kind: Namespace}`, "configmaps/shop/c", `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`) {
		store[strings.Replace(key, "/registry/", "/kubernetes.io/", 1)] = value
	}
	if _, text := store.get(t, "all", "shop", inspect.Options{}); names(text) != "shop c" {
		t.Errorf("got:\n%s", text)
	}
	if _, err := inspect.Open(t.Context(), memory{"cilium/state/nodes/a": {1}}); !errors.Is(err, failure.ErrRefused) {
		t.Errorf("keys that are no objects: got %v", err)
	}
	if totals, err := (memory{"compact_rev_key": {1}}).open(t).Totals(t.Context(), query(t, "", "")); err != nil || len(totals) > 0 {
		t.Errorf("an empty etcd: got %v, %v", totals, err)
	}
}

func TestAnUnusedAlphaKindHidesNoCustomOne(t *testing.T) {
	store := with(t, "kueue.x-k8s.io/workloads/shop/w", `{apiVersion: kueue.x-k8s.io/v1, kind: Workload, metadata: {name: w}}`)
	if _, text := store.get(t, "workloads", "shop", inspect.Options{}); names(text) != "w" {
		t.Errorf("got:\n%s", text)
	}
}
