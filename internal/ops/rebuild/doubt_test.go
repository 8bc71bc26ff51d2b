package rebuild_test

import (
	"slices"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/ops/rebuild"
	"github.com/lifeboat/lifeboat/internal/ops/source"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (f *fixture) take() *snapshot.Set {
	f.t.Helper()
	set, err := snapshot.Take(f.t.Context(), f.cluster, snapshot.TakeOptions{})
	f.must(err)
	return set
}

// record gives every snapshot of a set the verdict of a deep read.
func (f *fixture) record(set *snapshot.Set, verdict string) {
	for _, one := range set.Snapshots {
		f.EC2.Snapshots.Edit(one.SnapshotID, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/proof"] = verdict })
	}
}

func TestACorruptAlarmIsRefusedUnlessWaived(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		file := f.file("main")
		alarm, err := proto.Marshal(&pb.AlarmMember{MemberID: 7, Alarm: pb.AlarmType_CORRUPT})
		f.must(err)
		f.put(file, "alarm", alarm, nil)
		options := rebuild.Options{Source: source.Parse(file)}
		_, err = f.importing(t.Context(), options)
		f.wantRefusal(err, volumes.ErrRefused, "CORRUPT alarm")

		options.SkipChecks = []string{"contents:main"}
		_, err = f.importing(t.Context(), options)
		f.must(err)
	})
}

func TestADoubtfulSetIsRefused(t *testing.T) {
	options := sandbox.Options{AWS: fakeaws.Settings{SnapshotInterval: -1}}
	f := newFixture(t, realtest.NewWith(t, options, sandbox.Spec{Masters: 1, Workers: -1}))
	before, after := f.take(), f.take()

	f.must(f.Damage(before.Snapshots[0].SnapshotID, func(files engine.Files) {
		quarantined := []byte{4 << 3, 1}
		files[engine.StateFile] = slices.Concat(files[engine.StateFile], quarantined)
	}))
	f.Account.ClearCalls()
	_, err := f.importing(t.Context(), rebuild.Options{Source: source.Parse(before.ID)})
	f.wantRefusal(err, volumes.ErrRefused, "quarantined")

	f.record(before, "verdict=sound revision=9 objects=500")
	f.record(after, "verdict=sound revision=10 objects=5")
	_, err = f.importing(t.Context(), rebuild.Options{Source: source.Parse(f.file("events")), Etcd: "events"})
	f.wantRefusal(err, volumes.ErrRefused, "set "+after.ID+", the latest, may hold the disaster")
}

func TestPruneKeepsTheNewestDataThatOnlyARebuildCanUse(t *testing.T) {
	for name, spoil := range map[string]func(*fixture, *snapshot.Set){
		"one member": func(f *fixture, set *snapshot.Set) {
			f.EC2.Snapshots.Delete(set.Snapshots[0].SnapshotID)
			f.EC2.Snapshots.Delete(set.Snapshots[1].SnapshotID)
		},
		"an alarm on all": func(f *fixture, set *snapshot.Set) { f.record(set, "verdict=unsound damage=alarm") },
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, sandbox.Spec{Workers: -1, Etcd: []string{"main"}}, func(t *testing.T, f *fixture) {
				spoil(f, f.take())
				time.Sleep(48 * time.Hour)
				keepsOldest := func() bool {
					plan, err := snapshot.PreparePrune(t.Context(), f.cluster, snapshot.Rules{Last: 1})
					f.must(err)
					return plan.Decisions()[len(plan.Decisions())-1].Keep
				}
				if !keepsOldest() {
					t.Error("the only set is pruned")
				}
				f.take()
				if keepsOldest() {
					t.Error("it is kept beside a newer set that can be restored")
				}
			})
		})
	}
}
