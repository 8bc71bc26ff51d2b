package undelete_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
)

// overwrite replaces top-level fields of an object, as a field manager.
func (w *world) overwrite(key, manager, fields string) {
	w.edit(key, func(o *object.Object) {
		var changed object.Fields
		must(w.t, yaml.Unmarshal([]byte("{"+fields+"}"), &changed))
		for name, value := range changed {
			o.Object[name] = value
		}
		o.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: manager, Time: new(metav1.NewTime(w.clock))}})
	})
}

// windowBegins returns a Revert of whatever is written from now on.
func (w *world) windowBegins() undelete.Revert {
	w.anHourPasses()
	return undelete.Revert{Since: w.clock}
}

// revert runs on the whole history so far, and checks each write's "NAME=OUTCOME", with its conflicts after a "!".
func (w *world) revert(revert undelete.Revert, until time.Time, want string) *undelete.Plan {
	w.t.Helper()
	r := w.request(w.snapshot(0), "")
	r.Revert, r.Since, r.Until = &revert, true, until
	plan, err := undelete.Prepare(w.t.Context(), r)
	must(w.t, err)
	err = plan.Execute(w.t.Context())
	var got []string
	for _, write := range plan.Writes {
		got = append(got, strings.Join(append([]string{write.Name + "=" + string(write.Outcome)}, write.Conflicts...), "!"))
	}
	fails := strings.Contains(want, "!") || strings.Contains(want, "=failed") || strings.Contains(want, "=conflict")
	shown, _ := json.Marshal(plan)
	if strings.Join(got, " ") != want || (err != nil) != fails || strings.Contains(fmt.Sprint(string(shown), err), "hunter") {
		w.t.Fatalf("got  %s\nwant %s\n%v\n%s", got, want, err, shown)
	}
	return plan
}

var never = time.Unix(4_000_000_000, 0)

func TestRevertKeepsLaterWorkAndNamesConflicts(t *testing.T) {
	w := newWorld(t)
	db := w.add("v1 Secret shop/db", "data: {a: hunter1, b: hunter1, c: hunter1}")
	revert := w.windowBegins()
	w.overwrite(db, "sync", "data: {a: hunter2, b: hunter2, d: hunter2}")
	until := w.clock
	w.overwrite(db, "team", "data: {a: hunter2, b: hunter3, d: hunter2, e: hunter3}")
	w.revert(revert, until, "db=updated!data.b")
	w.revert(revert, until, "db=conflict!data.b")
	for key, want := range map[string]string{"a": "hunter1", "b": "hunter3", "c": "hunter1", "d": "", "e": "hunter3"} {
		w.has(db, "data."+key, want)
	}
}

func TestRevertOfOneManagerLeavesOtherWritesAndDeletions(t *testing.T) {
	w := newWorld(t)
	mixed := w.add("v1 ConfigMap shop/mixed", "data: {a: old, b: old}")
	gone := w.add("v1 ConfigMap shop/gone", "")
	revert := w.windowBegins()
	w.overwrite(mixed, "sync", "data: {a: bad, b: old}")
	w.overwrite(mixed, "team", "data: {a: bad, b: good}")
	w.overwrite(mixed, "sync", "data: {a: worse, b: good}")
	w.remove(gone)
	revert.Manager = "sync"
	w.says(w.revert(revert, never, "gone=skipped mixed=updated"), "leave out --manager")
	w.has(mixed, "data.a", "old")
	w.has(mixed, "data.b", "good")
	if w.get(gone) != nil {
		t.Error("a deletion that names no writer was undone")
	}
}

func TestRevertLeavesStatusAndControllersAlone(t *testing.T) {
	w := newWorld(t)
	web := w.add("apps/v1 Deployment shop/web", "spec: {image: old, size: small}")
	revert := w.windowBegins()
	w.overwrite(web, "sync", "spec: {image: bad, size: small}, status: {phase: new}")
	w.overwrite(web, "kube-controller-manager", "spec: {image: bad, size: large}")
	w.revert(revert, never, "web=updated")
	w.has(web, "spec.image", "old")
	w.has(web, "spec.size", "large")
	w.has(web, "status.phase", "new")
}

func TestRevertBringsBackWhatWasOverwrittenAndThenDeleted(t *testing.T) {
	w := newWorld(t)
	settings := w.add("v1 ConfigMap shop/settings", "data: {a: old}")
	revert := w.windowBegins()
	w.overwrite(settings, "sync", "data: {a: bad}")
	brief := w.add("v1 ConfigMap shop/brief", "")
	w.anHourPasses()
	w.remove(settings, brief)
	w.revert(revert, never, "settings=updated")
	w.has(settings, "data.a", "old")
	if w.get(brief) != nil {
		t.Error("an object that the window created is back")
	}
}

func TestPruneSparesClaimsAndWhatWasChangedSince(t *testing.T) {
	w := newWorld(t)
	revert := w.windowBegins()
	adopted := w.add("v1 ConfigMap shop/adopted", "data: {a: new}")
	w.add("v1 PersistentVolumeClaim shop/disk", "")
	until := w.clock
	w.overwrite(adopted, "team", "data: {a: good}")
	w.revert(revert, until, "adopted=skipped disk=skipped")
	revert.Prune = true
	w.revert(revert, until, "adopted=conflict disk=skipped")
}

func TestRevertNamesWhatItCannotRead(t *testing.T) {
	w := newWorld(t)
	const db = "/registry/secrets/shop/db"
	w.write(db, []byte("k8s:enc:aescbc:v1:k:old"))
	revert := w.windowBegins()
	w.write(db, []byte("k8s:enc:aescbc:v1:k:new"))
	revert.Manager = "sync"
	w.says(w.revert(revert, never, "db=failed"), "--encryption-config")
}

func TestRevertRefusesAHistoryThatBeginsInTheWindow(t *testing.T) {
	w := newWorld(t)
	r := w.request(w.snapshot(0), "")
	r.Revert, r.Until = &undelete.Revert{Since: w.clock.Add(-time.Hour)}, never
	r.History.Start = w.clock
	if _, err := undelete.Prepare(t.Context(), r); err == nil || !strings.Contains(err.Error(), "after --since") {
		t.Errorf("got %v", err)
	}
}

func TestRevertLeavesDeletionsOutsideTheWindow(t *testing.T) {
	w := newWorld(t)
	before, within, after := w.add("v1 ConfigMap shop/before", ""), w.add("v1 ConfigMap shop/within", ""), w.add("v1 ConfigMap shop/after", "")
	w.remove(before)
	revert := w.windowBegins()
	w.remove(within)
	until := w.clock
	w.remove(after)
	if got := outcomes(w.revert(revert, until, "")); got != "within=created" {
		t.Errorf("got %s", got)
	}
}
