package robustness

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	// idleLimit is how long EBS keeps a snapshot open that nobody writes to.
	idleLimit = 10 * time.Minute
)

var (
	// Each play uploads real images, so the default one has a single member.
	rebuildOne   = scenario{Rebuild: true, Spec: sandbox.Spec{Masters: 1, Workers: -1, Etcd: []string{"main"}, OpenAttachPolicy: true}}
	rebuildThree = scenario{Rebuild: true, Spec: sandbox.Spec{Workers: -1, Etcd: []string{"main"}, OpenAttachPolicy: true}}
)

// TestRebuildStopped stops a rebuild at each kind of call of its import, and in its downtime.
// An exhaustive run stops one of three members at every call but the blocks in the middle.
func TestRebuildStopped(t *testing.T) {
	s, calls := rebuildOne, []string{
		"StartSnapshot  #1", "PutSnapshotBlock snapshot of  #9", "CompleteSnapshot snapshot of  #1",
		"CreateTags snapshot of  #1", "CreateVolume main/a #1", "CreateTags new main/a #1",
	}
	moments := []moment{afterEffect}
	if exhaustive {
		s, moments = rebuildThree, []moment{beforeEffect, afterEffect}
		calls = slices.DeleteFunc(aRestore.calls(t, s), func(call string) bool {
			return strings.HasPrefix(call, "PutSnapshotBlock") && !strings.HasSuffix(call, "1")
		})
	}
	for _, call := range sample(calls) {
		for _, when := range moments {
			f := fault{harm: kill, moment: when, at: call}
			t.Run(subtest("%s", f), func(t *testing.T) {
				t.Parallel()
				play(t, s, func(w *world) goal {
					w.strike(cmdRestore, f)
					w.checkImports(false)
					want := w.finish(cmdRestore)
					time.Sleep(idleLimit + time.Minute)
					w.checkImports(true)
					return want
				})
			})
		}
	}
}

func TestRebuildRollsBack(t *testing.T) {
	play(t, rebuildOne, func(w *world) goal {
		w.strike(cmdRestore, fault{harm: interrupt, moment: beforeEffect, at: "PutSnapshotBlock snapshot of  #9"})
		restoreAndImport(w)
		return w.finish(cmdRollback)
	})
}

// isImported reports whether a snapshot was written block by block, or is no more.
func (w *world) isImported(id string) bool {
	return !slices.ContainsFunc(w.snapshots, func(s fakeaws.Snapshot) bool { return s.ID == id })
}

// importing reports whether a change is part of an import.
func (w *world) importing(e event) bool {
	id := subject(e.Call)
	onSnapshot := e.Action != "CreateVolume" && strings.HasPrefix(id, "snap-")
	return w.scenario.Rebuild && (e.Service == "ebs" || onSnapshot && w.isImported(id))
}

// checkImportChange validates that an import does not lengthen a downtime, or delete what a run needs.
func (r *review) checkImportChange(e event) {
	if j := e.before.journal; j.ID != "" && j.Outcome == "" && j.step() != "preflight" {
		r.add(errImportInRun, "%s by %s, with %s in step %s", e.name, e.AccessKey, j.ID, j.step())
	}
}

// checkImports validates that only a set that was read back is complete and, at the end, that there is no other.
func (w *world) checkImports(finished bool) {
	w.mu.Lock()
	w.processes[sandbox.AccessKey] = &process{key: sandbox.AccessKey}
	w.mu.Unlock()
	sets, err := snapshot.List(w.t.Context(), volumes.Cluster{Name: cluster, AWS: w.Config()})
	if err != nil {
		w.t.Fatal(err)
	}
	sets = slices.DeleteFunc(sets, func(set *snapshot.Set) bool { return set.Import == nil })
	readBack := slices.ContainsFunc(w.recorded(), func(e event) bool { return e.Action == "GetSnapshotBlock" })
	for _, set := range sets {
		if set.State == snapshot.Complete && (!readBack || len(set.Snapshots) != len(w.members())) {
			w.add(errFalselyComplete, "%s", set.ID)
		}
	}
	if finished && (len(sets) != 1 || sets[0].State != snapshot.Complete) {
		w.add(errLeftBehind, "there are %d imported sets", len(sets))
	}
}
