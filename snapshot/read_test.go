package snapshot_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (f *fixture) read(set *snapshot.Set) *snapshot.Proof {
	f.t.Helper()
	proof, err := snapshot.Read(f.t.Context(), f.cluster, set)
	f.must(err)
	return proof
}

func TestWhatCannotBeReadIsUnreadQuickly(t *testing.T) {
	for name, test := range map[string]struct {
		cause func(*fixture)
		text  string
	}{
		"no permission": {func(f *fixture) { f.Account.Deny("", "ebs:*") }, "not permitted"},
		"cut off":       {func(f *fixture) { f.Account.Inject(fakeaws.Fault{Action: "ListSnapshotBlocks"}) }, "does not answer"},
		"silent":        {func(f *fixture) { f.Account.Inject(fakeaws.Fault{Action: "ListSnapshotBlocks", Hang: true}) }, "does not answer"},
		"archived":      {func(f *fixture) { f.edit(f.list()[0], func(s *fakeaws.Snapshot) { s.Archived = true }) }, "archived"},
		"pending":       {func(f *fixture) { f.edit(f.list()[0], func(s *fakeaws.Snapshot) { s.State = "pending" }) }, "pending"},
	} {
		t.Run(name, func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				f.takeRead(healthy)
				test.cause(f)
				f.Account.ClearCalls()
				set, begun := f.list()[0], time.Now()
				proof := f.read(set)
				if waited := time.Since(begun); waited > 20*time.Second {
					t.Errorf("waited %s of simulated time", waited)
				}
				same(t, "proof", []any{proof.Verdict, len(proof.Members)}, []any{snapshot.Unread, 6})
				for _, m := range proof.Members {
					contains(t, m.Verdict+" "+m.Detail, snapshot.Unread, test.text)
				}
				f.must(snapshot.Record(t.Context(), f.cluster, set, proof))
				same(t, "the earlier verdict", set.Verdict, snapshot.Sound)
				f.wantNoChange()
			})
		})
	}
}

func TestCancelledReadIsAnError(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := snapshot.Read(ctx, f.cluster, f.take()); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestReadRealEtcd(t *testing.T) {
	f := over(t, realtest.NewWith(t, sandbox.Options{AWS: fakeaws.Settings{SnapshotInterval: -1}}, sandbox.Spec{Etcd: []string{"main"}}))
	prove := func(damage func(*snapshot.Set)) (*snapshot.Set, *snapshot.Proof) {
		set, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
		f.must(err)
		damage(set)
		f.Account.ClearCalls()
		proof := f.read(set)
		f.wantNoChange()
		f.must(snapshot.Record(t.Context(), f.cluster, set, proof))
		same(t, "listed", f.list()[0], set)
		return set, proof
	}
	f.must(f.Load(t.Context(), 60))
	good, proof := prove(func(*snapshot.Set) {})
	if good.Verdict != snapshot.Sound || good.SystemUID == "" || proof.SystemUID != good.SystemUID || proof.Break != "" {
		t.Fatalf("set %+v has the proof %+v", good, proof)
	}
	for _, m := range proof.Members {
		if m.Term == 0 || m.Index < 50 || m.Revision < 50 || m.Resources["secrets"] < 15 || m.Objects < 50 || m.EtcdVersion == "" {
			t.Errorf("member %+v", m)
		}
	}

	f.MustCause("keys-deleted")
	emptied, broken := prove(func(set *snapshot.Set) { f.must(f.Damage(set.Snapshots[1].SnapshotID, sandbox.EmptyKeys)) })
	same(t, "verdicts", []string{emptied.Verdict, broken.Members[0].Verdict, broken.Members[1].Verdict, emptied.Snapshots[1].Damage, broken.BeforeBreak},
		[]string{snapshot.Unsound, snapshot.Sound, snapshot.Unsound, "bad-key-file", good.ID})
	contains(t, broken.Members[1].Detail, "bad-key-file")
	contains(t, broken.Break, "number of objects fell")
	same(t, "latest", f.choose(snapshot.Latest).Set.ID, good.ID)
	fails(t, snapshot.Record(t.Context(), f.cluster, good, broken), volumes.ErrUsage, "not one that Read gave")

	f.must(snapshot.AcceptBreak(t.Context(), f.cluster, emptied))
	same(t, "an accepted break, read again", f.read(f.list()[0]).Break, "")
}
