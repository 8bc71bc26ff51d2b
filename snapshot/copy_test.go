package snapshot_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (f *fixture) copy(set *snapshot.Set, options snapshot.CopyOptions) *snapshot.Set {
	f.t.Helper()
	copied, err := snapshot.Copy(f.t.Context(), f.cluster, set, options)
	f.must(err)
	return copied
}

// wantCopy fails unless copied is set in all but its place, ids and key.
func wantCopy(t *testing.T, copied, set *snapshot.Set, from, key string) {
	t.Helper()
	want := *set
	want.Region, want.CopiedFrom, want.Snapshots = copied.Region, from, slices.Clone(set.Snapshots)
	for i, one := range copied.Snapshots {
		want.Snapshots[i].SnapshotID, want.Snapshots[i].SnapshotKMSKey = one.SnapshotID, key
	}
	same(t, "copy", copied, &want)
}

func TestCopyAwayAndHome(t *testing.T) {
	settings := fakeaws.Settings{SnapshotTime: time.Minute, Unkindness: fakeaws.Unkindness{Latency: trip}}
	modelled(t, settings, sandbox.Spec{KMS: true, Tags: map[string]string{"team": "core"}}, func(t *testing.T, f *fixture) {
		there, key := f.away(), f.Account.Region(elsewhere).Keys.Add(fakeaws.Key{Alias: "alias/offsite"})
		f.must(snapshot.Pin(t.Context(), f.cluster, f.takeRead(healthy)))
		set := f.list()[0]
		time.Sleep(day)
		for range 2 {
			wantCopy(t, f.copy(set, snapshot.CopyOptions{Region: " US-West-2 ", KMSKey: key.Alias}), set, sandbox.Region, key.ARN)
			same(t, "requests", len(f.calls("CopySnapshot")), 6)
		}
		copied := there.choose(snapshot.Latest).Set
		wantCopy(t, copied, set, sandbox.Region, key.ARN)

		for _, one := range set.Snapshots[1:] {
			f.EC2.Snapshots.Delete(one.SnapshotID)
		}
		there.copy(copied, snapshot.CopyOptions{Region: sandbox.Region, KMSKey: f.KMSKey})
		wantCopy(t, f.choose(snapshot.Latest).Set, set, elsewhere, f.KMSKey)
		same(t, "snapshots at home", len(f.EC2.Snapshots.All()), 6)
	})
}

func TestFailedCopyIsAnErrorAndCanBeRepeated(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		set, key := f.take(), f.Account.Region(elsewhere).Keys.Add(fakeaws.Key{Disabled: true})
		copied, err := snapshot.Copy(t.Context(), f.cluster, set, snapshot.CopyOptions{Region: elsewhere, KMSKey: key.ARN})
		fails(t, err, nil, "Given key ID is not accessible", "repeat the copy")
		same(t, "state", copied.State, snapshot.Failed)

		f.Account.Inject(fakeaws.Fault{Action: "CopySnapshot", Skip: 2, Code: "UnauthorizedOperation"})
		_, err = snapshot.Copy(t.Context(), f.cluster, set, snapshot.CopyOptions{Region: elsewhere})
		fails(t, err, nil, "main/c", "UnauthorizedOperation")

		// The failed copy of main/c must not be taken for the one whose request is lost.
		f.Account.ClearFaults()
		f.Account.Inject(fakeaws.Fault{Action: "CopySnapshot", Times: 1})
		same(t, "state", f.copy(set, snapshot.CopyOptions{Region: elsewhere}).State, snapshot.Complete)
		same(t, "snapshots", len(f.Account.Region(elsewhere).Snapshots.All()), 12)
	})
}

func TestCopyWaitsForRoom(t *testing.T) {
	modelled(t, fakeaws.Settings{}, sandbox.Spec{Masters: 5, Etcd: []string{"main", "events", "cilium", "leases"}}, func(t *testing.T, f *fixture) {
		first, second := f.take(), f.take()
		f.Account.Configure(func(s *fakeaws.Settings) { s.SnapshotTime = time.Minute })
		f.Account.Inject(fakeaws.Fault{Action: "DescribeSnapshots", Skip: 1, Times: 1, Code: "UnauthorizedOperation"})
		pending, err := snapshot.Copy(t.Context(), f.cluster, first, snapshot.CopyOptions{Region: elsewhere})
		fails(t, err, nil, "stopped waiting", "--region "+elsewhere)
		same(t, "state", pending.State, snapshot.Pending)
		same(t, "state", f.copy(second, snapshot.CopyOptions{Region: elsewhere}).State, snapshot.Complete)
		same(t, "snapshots", len(f.Account.Region(elsewhere).Snapshots.All()), 40)
	})
}

func TestCopyRefusesBadInput(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		set := f.take()
		f.Account.ClearCalls()
		for text, options := range map[string]snapshot.CopyOptions{
			`"" is not a region`:           {},
			`"us-west-2a" is not a region`: {Region: "us-west-2a"},
			"already":                      {Region: sandbox.Region},
			"cannot encrypt a copy in":     {Region: elsewhere, KMSKey: "arn:aws:kms:us-east-1:123456789012:key/k"},
		} {
			_, err := snapshot.Copy(t.Context(), f.cluster, set, options)
			fails(t, err, volumes.ErrUsage, text)
		}
		f.edit(set, func(s *fakeaws.Snapshot) { s.State = "pending" })
		_, err := snapshot.Copy(t.Context(), f.cluster, f.list()[0], snapshot.CopyOptions{Region: elsewhere})
		fails(t, err, volumes.ErrRefused, "pending")
		f.wantNoChange()
	})
}

func TestCopiesArePrunedByDataTimeAndShareTheManifest(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		there, oldest, old, newest := f.away(), f.take(), f.take(), f.take()
		for _, set := range []*snapshot.Set{old, oldest} {
			f.copy(set, snapshot.CopyOptions{Region: elsewhere})
			time.Sleep(time.Hour)
		}
		f.prune(keepOne)
		f.wantSets(newest)
		same(t, "manifests", len(f.manifests()), 3)
		there.prune(keepOne)
		there.wantSets(old)
		same(t, "manifests", f.manifests(), map[string]bool{old.ID: true, newest.ID: true})

		// Where a region has sets of its own, the newest copy still stays.
		there.copy(there.list()[0], snapshot.CopyOptions{Region: sandbox.Region})
		f.prune(keepOne)
		f.wantSets(old, newest)
	})
}
