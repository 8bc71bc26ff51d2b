package inspect_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
)

// memory is a Store.
type memory map[string][]byte

func (m memory) Each(_ context.Context, prefix string, visit func(string, []byte) error) error {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if err := visit(key, m[key]); err != nil {
			return err
		}
	}
	return nil
}

func (m memory) Keys(ctx context.Context, prefix string, visit func(string) error) error {
	return m.Each(ctx, prefix, func(key string, _ []byte) error { return visit(key) })
}

func (m memory) Get(_ context.Context, key string) ([]byte, bool, error) {
	return m[key], m[key] != nil, nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put stores YAML as kube-apiserver would: as protobuf if its kind is built in, and else as JSON.
func (m memory) put(t testing.TB, key, manifest string) {
	value, err := yaml.YAMLToJSON([]byte(manifest))
	must(t, err)
	if typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil); err == nil {
		var encoded bytes.Buffer
		must(t, protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(typed, &encoded))
		value = encoded.Bytes()
	}
	m[registry.Prefix+key] = value
}

func (m memory) open(t testing.TB) *inspect.Cluster {
	cluster, err := inspect.Open(t.Context(), m)
	must(t, err)
	return cluster
}

func query(t testing.TB, words, namespace string) inspect.Query {
	q, err := inspect.ParseQuery(strings.Fields(words), namespace)
	must(t, err)
	return q
}

func TestKindsAreNamedAsInKubectl(t *testing.T) {
	cluster := shop(t).open(t)
	for words, want := range map[string]string{
		"deployments": "Deployment/web", "Deployment": "Deployment/web", "DEPLOY web": "Deployment/web",
		"deployments.apps": "Deployment/web", "deployment.v1.apps/web": "Deployment/web",
		"svc,deploy, web": "Service/web Deployment/web", "svc/web deploy/web svc/web": "Service/web Deployment/web",
		"ep": "Endpoints/db Endpoints/web", "no": "Node/i-1", "ns shop": "Namespace/shop", "ing": "",
		"wg": "Widget/big", "widget.example.com/big": "Widget/big", "Widgets.v1.example.com": "Widget/big",
		"crd": "CustomResourceDefinition/widgets.example.com", "gadgets.a.org": "gadgets.a.org/g",
	} {
		items, err := cluster.List(t.Context(), query(t, words, "shop"))
		var got []string
		for _, item := range items {
			got = append(got, item.Kind+"/"+item.Name)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v; want %s", words, got, err, want)
		}
	}
}

func TestBadQueries(t *testing.T) {
	cluster := shop(t).open(t)
	for words, want := range map[string]string{
		"nonsense": "no kind", "deploy.batch": "no kind", "gadgets": "could be", ",": "names no kind", "all web": "takes no name",
		"pod/shop/web": "KIND/NAME", "pod/web other": "KIND/NAME", "pod shop/web": "not a name", "deploy we": "not found in namespace",
	} {
		q, err := inspect.ParseQuery(strings.Fields(words), "shop")
		if err == nil {
			_, err = cluster.List(t.Context(), q)
		}
		if !strings.Contains(fmt.Sprint(err), want) || len(failure.Steps(err)) == 0 || errors.Is(err, failure.ErrUsage) == (words == "deploy we") {
			t.Errorf("%s: got %v, want %s", words, err, want)
		}
	}
}

func TestTotalsKeepNamespacesApart(t *testing.T) {
	cluster := shop(t).open(t)
	totals, err := cluster.Totals(t.Context(), query(t, "", "shop-2"))
	must(t, err)
	want := []inspect.Total{{Resource: "namespaces", Kind: "Namespace", Count: 1}, {Resource: "secrets", Kind: "Secret", Count: 1}}
	if diff := cmp.Diff(want, totals); diff != "" {
		t.Error(diff)
	}
	if totals, err := cluster.Totals(t.Context(), query(t, "ns", "")); err != nil || totals[0].Count != 2 {
		t.Errorf("got %v, %v", totals, err)
	}
}

func TestUIDOfAStoredNamespace(t *testing.T) {
	if got := registry.UID(shop(t)["/registry/namespaces/shop"]); got != "uid-shop" {
		t.Errorf("got %q", got)
	}
}

func TestDiff(t *testing.T) {
	before, after := shop(t), shop(t)
	delete(after, "/registry/example.com/widgets/shop/big")
	delete(after, "/registry/apiextensions.k8s.io/customresourcedefinitions/widgets.example.com")
	delete(after, "/registry/leases/shop/leader")
	after.put(t, "ingress/shop/web", `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}}`)
	after.put(t, "minions/i-1", `{apiVersion: v1, kind: Node, metadata: {name: i-1, resourceVersion: "9"}}`)
	after.put(t, "configmaps/shop/kube-root-ca.crt", `{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}, data: {ca.crt: new}}`)
	before.put(t, "secrets/shop/db", `{apiVersion: v1, kind: Secret, data: {password: b2xk}}`)
	after.put(t, "secrets/shop/db", `{apiVersion: v1, kind: Secret, data: {password: bmV3}}`)
	after["/registry/secrets/shop-2/sealed"] = []byte("k8s:enc:kms:v2:other")
	summary := func(q inspect.Query, options inspect.DiffOptions) (lines []string) {
		changes, err := inspect.Diff(t.Context(), before.open(t), after.open(t), q, options)
		must(t, err)
		for _, c := range changes {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s/%s %s%s", c.Change, c.Kind, c.Name, c.Fields, c.Unreadable)))
		}
		return lines
	}
	want := []string{
		`changed ConfigMap/kube-root-ca.crt [{data["ca.crt"]  "new"}]`,
		`removed CustomResourceDefinition/widgets.example.com []`,
		`added Ingress/web []`,
		`changed Secret/db [{data.password "<redacted: use --show-secrets>" "<redacted: use --show-secrets>"}]`,
		`changed Secret/sealed []encrypted at rest (kms)`,
		`removed Widget/big []`,
	}
	if diff := cmp.Diff(want, summary(query(t, "", ""), inspect.DiffOptions{Fields: true})); diff != "" {
		t.Error(diff)
	}
	want = []string{`removed Lease/leader []`, `changed Secret/db [{data.password "b2xk" "bmV3"}]`}
	if diff := cmp.Diff(want, summary(query(t, "secrets,leases", "shop"), inspect.DiffOptions{Fields: true, ShowSecrets: true})); diff != "" {
		t.Error(diff)
	}
}

func FuzzStoredValue(f *testing.F) {
	for key, value := range shop(f) {
		f.Add(key, value)
	}
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		store := memory{key: value}
		store.put(t, "namespaces/shop", `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
		store.get(t, "", "", inspect.Options{})
	})
}
