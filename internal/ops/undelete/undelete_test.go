package undelete_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
)

func setData(value string) func(*object.Object) {
	return func(o *object.Object) { o.Object["data"] = object.Fields{"a": value} }
}

func TestANamespaceComesBackAsItWasWhenItsDeletionBegan(t *testing.T) {
	w := newWorld(t)
	settings := w.add("v1 ConfigMap shop/settings", "data: {a: old}")
	w.remove(w.add("v1 ConfigMap shop/obsolete", ""))
	w.anHourPasses()
	w.edit(settings, setData("new"))
	w.remove(w.add("v1 Secret shop/uninstalled", ""))
	job := w.add("batch/v1 Job shop/running", "")
	w.add("batch/v1 Job shop/done", "status: {conditions: [{type: Complete, status: 'True'}]}")
	w.add("v1 Pod shop/running-1", "", job)
	w.add("v1 ConfigMap shop/kube-root-ca.crt", "")
	w.beginDeleting(shop)
	w.edit(settings, setData("torn down"))
	w.edit(job, func(o *object.Object) {
		o.Object["status"] = object.Fields{"conditions": []object.Fields{{"type": "Failed", "status": "True"}}}
	})
	w.finishDeletingShop()
	set := w.snapshot(0)

	plan := w.run(w.request(set, ""),
		"shop=created uninstalled=created kube-root-ca.crt=skipped obsolete=skipped settings=created running-1=skipped done=skipped running=failed")
	w.says(plan, "obsolete: deleted earlier", "running: held back", "done: finished", "running-1: owned by a controller", "pass --since")
	w.has(settings, "data.a", "new")

	w.written = nil
	w.run(w.request(set, "cm"), "kube-root-ca.crt=skipped obsolete=skipped settings=exists")
	if len(w.written) > 0 {
		t.Errorf("a second run wrote %v", w.written)
	}
	w.run(w.request(set, "job done"), "shop=exists done=created")
	since := w.request(set, "cm")
	since.Since = true
	w.run(since, "shop=exists kube-root-ca.crt=skipped obsolete=created settings=exists")
}

func TestObjectsInANamespaceThatStays(t *testing.T) {
	w := newWorld(t)
	w.add("v1 ConfigMap shop/untouched", "")
	guarded := w.add("v1 ConfigMap shop/guarded", "data: {a: whole}")
	w.beginDeleting(guarded)
	w.edit(guarded, setData("torn down"))
	w.remove(guarded)
	w.remove(w.add("v1 ConfigMap shop/twice", "data: {a: first}"))
	twice := w.add("v1 ConfigMap shop/twice", "data: {a: second}")
	w.remove(twice, w.add("v1 Secret shop/remade", "data: {a: old}"))
	remade := w.add("v1 Secret shop/remade", "data: {a: new}")
	w.beginDeleting(w.add("v1 ConfigMap shop/held", "metadata: {finalizers: [example.com/hold]}"))
	w.add("v1 Namespace other", "")
	w.remove(w.add("v1 ConfigMap other/elsewhere", ""))
	later := w.add("v1 ConfigMap shop/later", "")
	set := w.snapshot(0)
	w.remove(later)

	// What went after the set is the last accident, also for a second run.
	w.run(w.request(set, "cm"), "guarded=skipped held=skipped later=created twice=skipped")
	w.run(w.request(set, "cm"), "guarded=skipped held=skipped later=exists twice=skipped")
	w.remove(later)
	since := w.request(set, "")
	since.Since = true
	plan := w.run(since, "remade=failed guarded=created held=failed later=created twice=created")
	w.says(plan, "remade: it was made again with other data", "held by example.com/hold", "twice: deleted 2 times")
	w.has(guarded, "data.a", "whole")
	w.has(twice, "data.a", "second")
	w.has(remade, "data.a", "new")
	old := fmt.Sprintf("secrets remade -n shop --revision %d --show-secrets", plan.Objects[0].Revision-1)
	if w.says(plan, old); !bytes.Contains(w.revisions[plan.Objects[0].Revision-1][remade], []byte("old")) {
		t.Errorf("the old Secret is not at: %s", old)
	}
}

func TestAnObjectThatHasLongBeenStuckIsNoFailure(t *testing.T) {
	w := newWorld(t)
	w.beginDeleting(w.add("v1 ConfigMap shop/stuck", ""))
	settings := w.add("v1 ConfigMap shop/settings", "")
	start := len(w.changes) - 1
	w.remove(settings)
	w.run(w.request(w.snapshot(start), ""), "settings=created stuck=skipped")
}

func TestASetFromBeforeTheDeletion(t *testing.T) {
	w := newWorld(t)
	w.remove(w.add("v1 ConfigMap shop/obsolete", ""))
	w.add("v1 ConfigMap shop/settings", "")
	set := w.snapshot(0)
	w.deleteShop()
	w.says(w.run(w.request(set, ""), "shop=created obsolete=skipped settings=created"), "name no source")
	w.run(w.request(set, ""), "shop=exists obsolete=skipped settings=exists")
}

func TestANamespaceThatIsStillTerminating(t *testing.T) {
	w := newWorld(t)
	first := w.add("v1 ConfigMap shop/first", "")
	w.add("v1 ConfigMap shop/second", "")
	w.beginDeleting(shop)
	w.remove(first)
	r := w.request(w.snapshot(0), "")

	if _, err := undelete.Prepare(t.Context(), r); !errors.Is(err, failure.ErrRefused) {
		t.Errorf("got %v", err)
	}
	r.Preview = true
	plan, err := undelete.Prepare(t.Context(), r)
	must(t, err)
	if w.says(plan, "still being deleted"); outcomes(plan) != "shop=create first=create second=create" {
		t.Errorf("the preview is %s", outcomes(plan))
	}

	r.Preview = false
	r.Timeout = time.Minute
	time.AfterFunc(100*time.Millisecond, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.finishDeletingShop()
	})
	w.run(r, "shop=created first=created second=created")
}

func TestAHistoryThatStartsInMidDeletionIsNoSuccess(t *testing.T) {
	w := newWorld(t)
	first := w.add("v1 ConfigMap shop/first", "")
	w.add("v1 ConfigMap shop/second", "")
	w.beginDeleting(shop)
	w.remove(first)
	start := len(w.changes) - 1
	stuck := w.snapshot(start)
	w.finishDeletingShop()
	set := w.snapshot(start)
	w.says(w.run(w.request(set, ""), "shop=failed second=created"), "objects may be missing")
	w.says(w.run(w.request(set, ""), "shop=failed second=exists"), "objects may be missing")
	w.run(w.request(set, "cm"), "shop=failed second=exists")
	since := w.request(set, "")
	since.Since = true
	w.run(since, "shop=failed second=exists")
	since.History.Covered = true
	w.run(since, "shop=exists second=exists")
	w.deleteShop()
	w.says(w.run(w.request(stuck, ""), "shop=failed second=created"), "objects may be missing")
}

func TestWhatCannotBeReadFails(t *testing.T) {
	w := newWorld(t)
	w.write("/registry/secrets/shop/kept", []byte("k8s:enc:aescbc:v1:key1:x"))
	w.write("/registry/secrets/shop/lost", []byte("k8s:enc:aescbc:v1:key1:y"))
	w.remove("/registry/secrets/shop/lost")
	w.says(w.run(w.request(w.snapshot(0), ""), "lost=failed"), "lost: encrypted at rest (aescbc)", "--encryption-config")
}

func TestTheDefaultServiceAccountGetsItsSettings(t *testing.T) {
	w := newWorld(t)
	account := w.add("v1 ServiceAccount shop/default", "metadata: {annotations: {role: reader}}")
	w.deleteShop()
	w.refuse = func(o *object.Object) int {
		if o.GetName() == "default" {
			w.add("v1 ServiceAccount shop/default", "")
		}
		return 0
	}
	set := w.snapshot(0)
	w.run(w.request(set, ""), "shop=created default=updated")
	w.has(account, "metadata.annotations.role", "reader")
	w.edit(account, func(o *object.Object) { o.SetAnnotations(map[string]string{"role": "writer"}) })
	w.run(w.request(set, ""), "shop=exists default=exists")
	w.has(account, "metadata.annotations.role", "writer")
}

func TestServiceAddresses(t *testing.T) {
	w := newWorld(t)
	const chosen = `metadata: {managedFields: [{fieldsV1: {"f:spec": {"f:clusterIP": {}}}}]}, `
	free := w.add("v1 Service shop/free", "spec: {clusterIP: 100.64.0.1}")
	picked := w.add("v1 Service shop/picked", "spec: {clusterIP: 100.64.9.2}")
	w.add("v1 Service shop/pinned", chosen+"spec: {clusterIP: 100.64.9.3}")
	w.deleteShop()
	w.refuse = func(o *object.Object) int {
		if strings.HasPrefix(object.Text(o.Object, "spec", "clusterIP"), "100.64.9.") {
			return http.StatusUnprocessableEntity
		}
		return 0
	}
	w.says(w.run(w.request(w.snapshot(0), ""), "shop=created free=created picked=created pinned=failed"), "picked: its old cluster IP")
	w.has(free, "spec.clusterIP", "100.64.0.1")
	w.has(picked, "spec.clusterIP", "")
}

func TestAWebhookMayWaitForALaterObject(t *testing.T) {
	w := newWorld(t)
	w.add("v1 ConfigMap shop/checked", "")
	backend := w.add("apps/v1 Deployment shop/backend", "")
	w.deleteShop()
	w.refuse = func(o *object.Object) int {
		if o.GetKind() == "ConfigMap" && w.get(backend) == nil {
			return http.StatusInternalServerError
		}
		return 0
	}
	r := w.request(w.snapshot(0), "")
	r.Timeout = time.Minute
	w.run(r, "shop=created checked=created backend=created")
}
