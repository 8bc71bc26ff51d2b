package rebuild_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/ops/report"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestTheVolumesAreTheTargetsUnderTheGeneratedPolicy(t *testing.T) {
	spec := sandbox.Spec{Members: []string{"x", "y", "z"}, Zones: 2, KMS: true, Etcd: []string{"main"}, Tags: map[string]string{"team": "a", "empty": ""}}
	modelled(t, spec, func(t *testing.T, f *fixture) {
		other := newFixture(t, f.Neighbour(sandbox.Spec{Name: "other.example.com", Masters: 1, Unencrypted: true}))
		other.MustPut("answer", "the other cluster's")
		policy, err := generate.IAM(t.Context(), f.cluster, generate.Grant{Role: generate.RoleRestore})
		f.must(err)
		document, err := store.Encode(policy)
		f.must(err)
		f.must(f.Account.SetPolicy(operator, document))

		options := f.options()
		options.SkipChecks = []string{"identity"}
		f.Account.Configure(func(s *fakeaws.Settings) { s.SnapshotTime = time.Minute })
		file, began := other.file("main"), time.Now()
		result := f.mustRebuild(file, options)
		audit, err := report.Gather(t.Context(), f.cluster, report.Options{Since: began})
		f.must(err)
		if got, took := report.Duration(audit.RecoveryTime()), time.Since(began); took-got > 30*time.Second {
			t.Errorf("the rebuild took %s, and the report says %s", took, got)
		}
		if got := f.MustGet("answer"); got != "the other cluster's" {
			t.Errorf("the answer is %q", got)
		}
		for _, member := range result.Members {
			snap, _ := f.EC2.Snapshots.Get(member.Snapshot)
			if member.Late || snap.KMSKey != f.KMSKey || snap.Tags["team"] != "a" {
				t.Errorf("%s is late (%t), or its snapshot is not like its volume: %+v", member, member.Late, snap)
			}
		}
		if len(result.Members) != 3 {
			t.Errorf("the members are %v", result.Members)
		}
	})
}

func TestTheRevisionPassesThatOfAnEarlierRebuildOfTheSameData(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		backup, before := f.backUp(), f.revision("main")
		first := f.mustRebuild(backup, f.options())
		if got := f.revision("main"); got < before+1e9 {
			t.Fatalf("the revision went from %d to %d", before, got)
		}

		f.EC2.Groups.Edit(f.WorkerGroup.Name, func(g *fakeaws.Group) { g.Max, g.Desired = 1, 1 })
		time.Sleep(2 * time.Minute)
		again := f.options()
		again.Again, again.Set = true, first.Set
		plan, err := restore.Prepare(t.Context(), f.cluster, again)
		f.must(err)
		if got := plan.Summary(); !got.Imports() || got.Revision <= first.Revision {
			t.Errorf("restoring the imported set again uses its revision %d once more", got.Revision)
		}
		f.must(plan.Close())

		// With the journals and the sets gone, only the clock is left.
		reached := f.revision("main")
		for _, object := range f.Account.Objects(sandbox.Bucket, "lifeboat/") {
			f.Account.DeleteObject(sandbox.Bucket, object.Key)
		}
		for _, snap := range f.EC2.Snapshots.All() {
			f.EC2.Snapshots.Delete(snap.ID)
		}
		time.Sleep(time.Minute)
		second := f.mustRebuild(backup, f.options())
		third := f.mustImport(backup)
		if second.Revision <= reached || third.Import.Revision < second.Revision+1e9 {
			t.Errorf("after %d, the revisions are %d and %d", reached, second.Revision, third.Import.Revision)
		}
	})
}

func TestAFileLeavesTheOtherEtcdClustersEmptyAndBumped(t *testing.T) {
	modelled(t, sandbox.Spec{Masters: 1, Workers: -1}, func(t *testing.T, f *fixture) {
		file := f.file("main")
		for _, v := range f.Volumes() { // the shapes come from the spec alone
			f.EC2.Volumes.Edit(v.ID, func(v *fakeaws.Volume) { v.Tags = fakeaws.Tags{} })
		}
		set := f.mustImport(file)
		events := set.Snapshots[1]
		if events.ImportedFrom != "an empty store" || events.Objects != 0 || events.Revision != set.Import.Revision || !events.SnapshotEncrypted {
			t.Errorf("events got %+v", events)
		}
	})
}

func TestBadInputIsRefusedBeforeAnyChange(t *testing.T) {
	type input = func(*fixture) restore.Options
	file := func(edit func(f *fixture, path string)) input {
		return func(f *fixture) restore.Options {
			path := f.file("main")
			edit(f, path)
			return restore.Options{Source: source.Parse(path)}
		}
	}
	named := func(etcd string, name func(*fixture) string) input {
		return func(f *fixture) restore.Options { return fileOf(etcd, name(f)) }
	}
	otherCA := "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
	for name, test := range map[string]struct {
		input input
		kind  error
		cause string
	}{
		"not a snapshot": {file(func(f *fixture, path string) { f.must(os.WriteFile(path, []byte("apiVersion: v1\n"), 0o600)) }), volumes.ErrRefused, "not an etcd snapshot"},
		"cut short":      {file(func(f *fixture, path string) { f.must(os.Truncate(path, 9000)) }), volumes.ErrRefused, "the file ends after"},
		"newer etcd": {file(func(f *fixture, path string) {
			f.put(path, "cluster", []byte("clusterVersion"), []byte("3.7.0"))
		}), volumes.ErrRefused, "written by etcd 3.7"},
		"another CA": {file(func(f *fixture, path string) {
			key := []byte("/registry/configmaps/kube-system/kube-root-ca.crt")
			record, err := proto.Marshal(&mvccpb.KeyValue{Key: key, Value: []byte(otherCA), CreateRevision: 999, ModRevision: 999, Version: 1})
			f.must(err)
			f.put(path, "key", mvcc.RevToBytes(mvcc.Revision{Main: 999}, mvcc.NewRevBytes()), record)
		}), volumes.ErrRefused, "the CA that it publishes"},
		"no room for a revision": {file(func(f *fixture, path string) {
			f.putVersion(path, math.MaxInt64-5, &mvccpb.KeyValue{Key: []byte("/late")})
		}), volumes.ErrRefused, "no room for a higher one"},
		"events as main":   {named("", func(f *fixture) string { return f.file("events") }), volumes.ErrRefused, "no namespace kube-system"},
		"nothing for main": {named("events", func(f *fixture) string { return f.file("events") }), volumes.ErrRefused, "nothing for main"},
		"unknown etcd":     {named("cilium", func(f *fixture) string { return f.file("main") }), volumes.ErrUsage, `no etcd cluster "cilium"`},
		"etcd of a backup": {named("events", (*fixture).backUp), volumes.ErrUsage, "holds every etcd cluster"},
		"no such backup":   {named("", func(*fixture) string { return "etcd-manager:latest" }), volumes.ErrRefused, "no such backup"},
		"no control spec": {named("", func(f *fixture) string {
			f.Account.DeleteObject(sandbox.Bucket, f.Name+"/backups/etcd/main/control/etcd-cluster-spec")
			return f.backUp()
		}), volumes.ErrRefused, "no control spec"},
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, sandbox.Spec{Masters: 1, Workers: -1}, func(t *testing.T, f *fixture) {
				_, err := f.importing(t.Context(), test.input(f))
				f.wantRefusal(err, test.kind, test.cause)
			})
		})
	}
}

func TestASetWhoseFilesNeedAnUnwrittenBlockNeverCompletes(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		set := f.mustImport(f.backUp())
		id := set.Snapshots[0].SnapshotID
		f.EC2.Snapshots.Edit(id, func(s *fakeaws.Snapshot) { s.Content = &withoutLog{s.Content} })
		proof, err := snapshot.Read(t.Context(), f.cluster, set)
		f.must(err)
		f.must(snapshot.Record(t.Context(), f.cluster, set, proof))
		if set.State != snapshot.Failed || !strings.Contains(proof.Members[0].Detail, "never written") {
			t.Errorf("the set is %s: %s", set.State, proof.Members[0].Detail)
		}
	})
}

// withoutLog does not list the last block of the files, which follow the journal at the start of the volume.
type withoutLog struct{ fakeaws.Content }

func (w *withoutLog) Blocks() ([]int32, error) {
	blocks, err := w.Content.Blocks()
	end := slices.IndexFunc(blocks, func(index int32) bool { return index >= 256 })
	return slices.Delete(blocks, end-1, end), err
}

func TestAnImportedSetIsNoBackup(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		kept := func() (ids []string) {
			plan, err := snapshot.PreparePrune(t.Context(), f.cluster, snapshot.Rules{Last: 1})
			f.must(err)
			for _, decision := range plan.Decisions() {
				if decision.Keep {
					ids = append(ids, decision.Set.ID)
				}
			}
			return ids
		}
		older := f.mustImport(f.backUp())
		time.Sleep(48 * time.Hour)
		if got := kept(); !slices.Equal(got, []string{older.ID}) {
			t.Errorf("with no other set, prune keeps %v", got)
		}
		taken, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
		f.must(err)
		time.Sleep(time.Hour)
		newer := f.mustImport(f.backUp())
		latest, err := snapshot.Select(t.Context(), f.cluster, snapshot.Latest, time.Time{})
		f.must(err)
		if got := kept(); latest.Set.ID != taken.ID || !slices.Equal(got, []string{newer.ID, taken.ID}) {
			t.Errorf("latest is %s, and prune keeps %v", latest.Set.ID, got)
		}
		time.Sleep(25 * time.Hour)
		if got := kept(); !slices.Equal(got, []string{taken.ID}) {
			t.Errorf("a day later, prune keeps %v", got)
		}
	})
}
