package snapshot_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	day       = 24 * time.Hour
	elsewhere = "us-west-2"
)

// byRecord is for modelled disks, which cannot be read.
var byRecord = snapshot.PruneOptions{SkipValidation: true}

// fixture is a sandbox cluster as the package under test sees it.
type fixture struct {
	*sandboxtest.Cluster
	t       testing.TB
	cluster volumes.Cluster

	mu       sync.Mutex
	warnings []string
}

func over(t testing.TB, c *sandboxtest.Cluster) *fixture {
	f := &fixture{Cluster: c, t: t}
	f.cluster = volumes.Cluster{Name: c.Name, AWS: c.Config(), State: sandbox.StateStore, Progress: func(e volumes.Event) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if e.Warning {
			f.warnings = append(f.warnings, e.Message)
		}
	}}
	return f
}

// modelled runs test on a modelled cluster, with a fake clock.
func modelled(t *testing.T, settings fakeaws.Settings, spec sandbox.Spec, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, over(t, sandboxtest.NewWith(t, sandbox.Options{AWS: settings}, spec))) })
}

// usual is modelled with three masters and a kind account.
func usual(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	modelled(t, fakeaws.Settings{}, sandbox.Spec{}, test)
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// away returns the same cluster as it is seen from the region elsewhere.
func (f *fixture) away() *fixture {
	there := over(f.t, f.Cluster)
	there.cluster.AWS.Region = elsewhere
	return there
}

// take takes a complete set, and lets a minute pass.
func (f *fixture) take() *snapshot.Set {
	f.t.Helper()
	return f.takeWith(snapshot.TakeOptions{})
}

func (f *fixture) takeWith(options snapshot.TakeOptions) *snapshot.Set {
	f.t.Helper()
	set, err := snapshot.Take(f.t.Context(), f.cluster, options)
	f.must(err)
	time.Sleep(time.Minute)
	return set
}

func (f *fixture) list() []*snapshot.Set {
	f.t.Helper()
	sets, err := snapshot.List(f.t.Context(), f.cluster)
	f.must(err)
	return sets
}

func (f *fixture) choose(selector string) *snapshot.Selection {
	f.t.Helper()
	selection, err := snapshot.Select(f.t.Context(), f.cluster, selector, time.Time{})
	f.must(err)
	return selection
}

func (f *fixture) plan(rules snapshot.Rules) *snapshot.PrunePlan {
	f.t.Helper()
	plan, err := snapshot.PreparePruneWith(f.t.Context(), f.cluster, rules, byRecord)
	f.must(err)
	return plan
}

func (f *fixture) prune(rules snapshot.Rules) []string {
	f.t.Helper()
	removed, err := f.plan(rules).Execute(f.t.Context())
	f.must(err)
	return removed
}

// wantSets fails unless exactly these sets are listed, in any order.
func (f *fixture) wantSets(want ...*snapshot.Set) {
	f.t.Helper()
	same(f.t, "sets", slices.Sorted(slices.Values(setIDs(f.list()...))), slices.Sorted(slices.Values(setIDs(want...))))
}

func (f *fixture) wantWarning(text string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	contains(f.t, strings.Join(f.warnings, "\n"), text)
}

// volume returns the live volume of a member such as "main/a".
func (f *fixture) volume(member string) fakeaws.Volume {
	f.t.Helper()
	etcd, name, _ := strings.Cut(member, "/")
	for _, v := range f.Volumes() {
		if strings.HasPrefix(v.Tags["k8s.io/etcd/"+etcd], name+"/") {
			return v
		}
	}
	f.t.Fatalf("member %s has no volume", member)
	return fakeaws.Volume{}
}

func (f *fixture) edit(set *snapshot.Set, change func(*fakeaws.Snapshot)) {
	for _, one := range set.Snapshots {
		f.Account.Region(set.Region).Snapshots.Edit(one.SnapshotID, change)
	}
}

func (f *fixture) calls(action string) []fakeaws.Call {
	return slices.DeleteFunc(f.Account.Calls(), func(c fakeaws.Call) bool { return c.Action != action })
}

func (f *fixture) wantNoChange() {
	f.t.Helper()
	for _, call := range f.Account.Calls() {
		if call.Mutating {
			f.t.Errorf("%s was called", call.Action)
		}
	}
}

func (f *fixture) store() *store.Store {
	s, err := store.ForCluster(f.Name, sandbox.StateStore, "", f.Config())
	f.must(err)
	return s
}

// reading is what a deep read would have found.
type reading struct {
	token, uid        string
	revision, objects int
}

// takeRead takes a set and gives it a verdict, as a modelled disk cannot be read.
func (f *fixture) takeRead(r reading) *snapshot.Set {
	f.t.Helper()
	set := f.take()
	f.edit(set, func(s *fakeaws.Snapshot) {
		s.Tags["lifeboat/proof"] = fmt.Sprintf("verdict=sound token=%s uid=%s revision=%d objects=%d", r.token, r.uid, r.revision, r.objects)
	})
	return set
}

// begin journals a run that has got as far as step.
func (f *fixture) begin(run *journal.Journal, step journal.Step) *journal.Journal {
	journals, err := journal.Reader{Store: f.store()}.Since(f.t.Context(), time.Time{})
	f.must(err)
	run.ID, run.Started = fmt.Sprintf("%s-%d", run.Kind, len(journals)+1), time.Now()
	for _, s := range journal.Steps[:slices.Index(journal.Steps, step)+1] {
		run.Trail = append(run.Trail, journal.Visit{Step: s, At: time.Now()})
	}
	run.Placements = append(run.Placements, journal.Placement{})
	journals.Append(run)
	f.must(run.Save(f.t.Context(), f.store()))
	return run
}

// restore does to the volumes and the journal what a restore does.
func (f *fixture) restore(set *snapshot.Set) *journal.Journal {
	run := f.begin(&journal.Journal{Kind: journal.Restore, Set: set.ID, SetTime: set.Time}, journal.Verify)
	f.retire(run)
	for _, one := range set.Snapshots {
		v := f.EC2.Volumes.Add(fakeaws.Volume{Zone: one.Shape.Zone, SnapshotID: one.SnapshotID, Tags: maps.Clone(one.Tags)})
		run.Placements = append(run.Placements, journal.Placement{Member: one.Member, Volume: v.ID})
	}
	return f.end(run, journal.Verified)
}

func (f *fixture) rollback(undone *journal.Journal) {
	run := f.begin(&journal.Journal{Kind: journal.Rollback, Undoes: undone.ID}, journal.Verify)
	f.retire(run)
	for _, old := range undone.Replaced {
		f.EC2.Volumes.Edit(old.Volume, func(v *fakeaws.Volume) { v.Tags = maps.Clone(old.Tags) })
		run.Placements = append(run.Placements, journal.Placement{Member: old.Member, Volume: old.Volume, Existing: true})
	}
	f.end(run, journal.Verified)
}

func (f *fixture) retire(run *journal.Journal) {
	inventory, err := volumes.List(f.t.Context(), f.cluster)
	f.must(err)
	for _, live := range inventory.Volumes {
		if live.Status == volumes.Live {
			run.Replaced = append(run.Replaced, journal.Replaced{Volume: live.ID, Member: live.Member, Tags: live.Tags})
			retired := volumetags.Retired(live.Tags, f.Name, volumetags.Mark{Run: run.ID, Etcd: live.Etcd, Member: live.Name})
			f.EC2.Volumes.Edit(live.ID, func(v *fakeaws.Volume) { v.Tags = retired })
		}
	}
}

func (f *fixture) end(run *journal.Journal, outcome string) *journal.Journal {
	run.Outcome, run.Ended = outcome, time.Now()
	f.must(run.Save(f.t.Context(), f.store()))
	time.Sleep(time.Minute)
	return run
}

func setIDs(sets ...*snapshot.Set) []string {
	ids := make([]string, len(sets))
	for i, set := range sets {
		ids[i] = set.ID
	}
	return ids
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(snapshot.Set{}, snapshot.Snapshot{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// fails checks an error's kind, nil for a plain failure, and its text with the next step.
func fails(t testing.TB, err, kind error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, known := range []error{volumes.ErrUsage, volumes.ErrRefused} {
		if errors.Is(err, known) != errors.Is(kind, known) {
			t.Errorf("error %q: want kind %v", err, kind)
		}
	}
	contains(t, fmt.Sprint(err, failure.Steps(err)), parts...)
}
