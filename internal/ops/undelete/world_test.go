package undelete_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/health/dial"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/volumes"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// store is etcd at one revision.
type store map[string][]byte

func (s store) Each(_ context.Context, prefix string, visit func(string, []byte) error) error {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if err := visit(key, s[key]); err != nil {
			return err
		}
	}
	return nil
}

func (s store) Keys(ctx context.Context, prefix string, visit func(string) error) error {
	return s.Each(ctx, prefix, func(key string, _ []byte) error { return visit(key) })
}

func (s store) Get(_ context.Context, key string) ([]byte, bool, error) {
	return s[key], s[key] != nil, nil
}

// world is a cluster with no controllers: a store that remembers its revisions, and an API in front of it.
type world struct {
	t   *testing.T
	api *apiserver.Client

	mu sync.Mutex
	// revisions holds the store after each of changes. Both start at revision 0.
	revisions []store
	changes   []timeline.Change
	clock     time.Time
	// written names the objects that the API created or updated, in order.
	written []string
	// refuse returns the status with which the API refuses to create an object, or 0.
	refuse func(*object.Object) int
	// forbids reports whether the user has no permission for a key.
	forbids func(key string) bool
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, revisions: []store{{}}, changes: []timeline.Change{{}}, clock: time.Unix(1_800_000_000, 0)}
	w.refuse = func(*object.Object) int { return 0 }
	w.forbids = func(string) bool { return false }
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		`{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}]}`, server.URL), 0o600))
	dialer := dial.New(nil)
	t.Cleanup(dialer.Close)
	var err error
	w.api, err = apiserver.Open(apiserver.Options{Context: "c", Kubeconfig: kubeconfig, Dialer: dialer, NoProxy: true})
	must(t, err)
	w.add("v1 Namespace kube-system", "")
	w.add("v1 Namespace shop", "")
	return w
}

func keyOf(apiVersion, plural, namespace, name string) string {
	if group, _, _ := strings.Cut(apiVersion, "/"); group == "example.com" || group == "apiextensions.k8s.io" {
		plural = group + "/" + plural
	} else if plural == "services" {
		plural = "services/specs"
	} else if plural == "endpoints" {
		plural = "services/endpoints"
	}
	return path.Join("/registry", plural, namespace, name)
}

func (w *world) now() store { return w.revisions[len(w.revisions)-1] }

// write makes a revision, one second after the last. A nil value deletes the key.
func (w *world) write(key string, value []byte) {
	change := timeline.Change{Action: timeline.Updated, Key: key, Value: value, Previous: w.now()[key]}
	change.Revision = int64(len(w.changes))
	w.clock = w.clock.Add(time.Second)
	change.Time = w.clock
	next := maps.Clone(w.now())
	next[key] = value
	if value == nil {
		change.Action = timeline.Deleted
		delete(next, key)
	} else if change.Previous == nil {
		change.Action = timeline.Created
	}
	w.changes = append(w.changes, change)
	w.revisions = append(w.revisions, next)
}

func (w *world) put(key string, o *object.Object) {
	if o.GetUID() == "" {
		o.SetUID(types.UID(fmt.Sprint("uid-", len(w.changes))))
	}
	value, _ := json.Marshal(o.Object)
	w.write(key, value)
}

// add creates an object from "APIVERSION KIND [NAMESPACE/]NAME" and its other fields in YAML, and returns its key.
func (w *world) add(title, fields string, owners ...string) string {
	words := strings.Fields(title)
	o := &object.Object{}
	must(w.t, yaml.Unmarshal([]byte("{"+fields+"}"), &o.Object))
	o.SetAPIVersion(words[0])
	o.SetKind(words[1])
	namespace, name := path.Split(words[2])
	o.SetNamespace(strings.TrimSuffix(namespace, "/"))
	o.SetName(name)
	for _, key := range owners {
		owner := w.get(key)
		o.SetOwnerReferences(append(o.GetOwnerReferences(), *metav1.NewControllerRef(owner, owner.GroupVersionKind())))
	}
	plural, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	key := keyOf(words[0], plural.Resource, namespace, name)
	w.put(key, o)
	return key
}

func (w *world) get(key string) *object.Object {
	o, _ := object.Decoder{}.Decode(key, w.now()[key])
	return o
}

func (w *world) edit(key string, change func(*object.Object)) {
	o := w.get(key)
	change(o)
	w.put(key, o)
}

func (w *world) beginDeleting(key string) {
	w.edit(key, func(o *object.Object) { o.SetDeletionTimestamp(new(metav1.Now())) })
}

func (w *world) remove(keys ...string) {
	for _, key := range keys {
		w.write(key, nil)
	}
}

func (w *world) anHourPasses() { w.clock = w.clock.Add(time.Hour) }

const shop = "/registry/namespaces/shop"

func (w *world) deleteShop() {
	w.beginDeleting(shop)
	w.finishDeletingShop()
}

func (w *world) finishDeletingShop() {
	for _, key := range slices.Sorted(maps.Keys(w.now())) {
		if strings.Contains(key, "/shop/") {
			w.remove(key)
		}
	}
	w.remove(shop)
}

// snapshot returns the history after a revision, up to now.
func (w *world) snapshot(after int) undelete.History {
	changes, revisions := slices.Clone(w.changes[after+1:]), slices.Clone(w.revisions)
	return undelete.History{
		Name: "the set", End: w.now(), Taken: w.clock,
		At: func(revision int64) inspect.Store { return revisions[revision] },
		Changes: func(_ context.Context, match func(string) bool, visit func(timeline.Change) error) error {
			for _, change := range changes {
				if !match(change.Key) {
					continue
				}
				if err := visit(change); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (w *world) request(history undelete.History, words string) undelete.Request {
	q, err := inspect.ParseQuery(strings.Fields(words), "shop")
	must(w.t, err)
	return undelete.Request{History: history, Query: q, API: w.api, Progress: progress.Of(volumes.Cluster{}, "")}
}

// run executes a request, and checks each object's "NAME=OUTCOME" and that it fails if one of them did.
func (w *world) run(r undelete.Request, want string) *undelete.Plan {
	w.t.Helper()
	plan, err := undelete.Prepare(w.t.Context(), r)
	must(w.t, err)
	err = plan.Execute(w.t.Context())
	if got := outcomes(plan); got != want || (err != nil) != strings.Contains(want, "=failed") {
		w.t.Fatalf("got  %s\nwant %s\n%v\n%s", got, want, err, reasons(plan))
	}
	return plan
}

func outcomes(plan *undelete.Plan) string {
	var words []string
	for _, item := range plan.Objects {
		words = append(words, item.Name+"="+string(item.Outcome))
	}
	return strings.Join(words, " ")
}

func reasons(plan *undelete.Plan) string {
	lines := slices.Clone(plan.Warnings)
	for _, item := range plan.Objects {
		lines = append(lines, item.Name+": "+item.Reason)
	}
	return strings.Join(lines, "\n")
}

func (w *world) says(plan *undelete.Plan, texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		if !strings.Contains(reasons(plan), text) {
			w.t.Errorf("nothing says %q:\n%s", text, reasons(plan))
		}
	}
}

// has checks a string field of a live object.
func (w *world) has(key, field, want string) {
	w.t.Helper()
	if got := object.Text(w.get(key).Object, strings.Split(field, ".")...); got != want {
		w.t.Errorf("%s of %s is %q, want %q", field, key, got, want)
	}
}
