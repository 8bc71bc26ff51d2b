package snapshot_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// retiredBy returns the volumes that a run retired, detached.
func (f *fixture) retiredBy(run *journal.Journal) []volumes.Volume {
	inventory, err := volumes.List(f.t.Context(), f.cluster)
	f.must(err)
	retired := slices.DeleteFunc(inventory.Volumes, func(v volumes.Volume) bool { return v.Run != run.ID })
	for i := range retired {
		retired[i].Instance = ""
	}
	return retired
}

func (f *fixture) takeRetired(retired []volumes.Volume, options snapshot.RetiredOptions) *snapshot.Set {
	f.t.Helper()
	set, err := snapshot.TakeRetired(f.t.Context(), f.cluster, retired, options)
	f.must(err)
	return set
}

func TestASetOfRetiredVolumesIsUsedOnlyByNameAndStaysAWeek(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		backup := f.takeRead(reading{"t", "u", 10, 100})
		run := f.restore(backup)
		time.Sleep(30 * day)
		set := f.takeRetired(f.retiredBy(run), snapshot.RetiredOptions{})
		f.edit(set, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/proof"] = "verdict=sound token=other revision=1" })
		named := f.choose(set.ID).Set
		same(t, "set", []string{string(named.State), named.RetiredBy, named.Break}, []string{"complete", run.ID, ""})
		same(t, "time", named.Time, run.LastBegan(journal.Retire).Truncate(time.Millisecond))
		same(t, "tags", named.Snapshots[0].Tags, backup.Snapshots[0].Tags)
		same(t, "latest", f.choose(snapshot.Latest).Set.ID, backup.ID)
		time.Sleep(7*day - time.Hour)
		same(t, "removed early", f.prune(snapshot.Rules{Last: 1}), nil)
		time.Sleep(2 * time.Hour)
		same(t, "removed", f.prune(snapshot.Rules{Last: 5}), setIDs(set))
	})
}

func TestASetOfRetiredVolumesIsTakenOnceForEachRetirement(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		backup := f.take()
		run := f.restore(backup)
		take := func(retired []volumes.Volume, within time.Duration) *snapshot.Set {
			return f.takeRetired(retired, snapshot.RetiredOptions{ReuseWithin: within})
		}
		first := take(f.retiredBy(run), 0)
		time.Sleep(day)
		same(t, "again", take(f.retiredBy(run), 0).ID, first.ID)
		some := take(f.retiredBy(run)[:1], 0)
		same(t, "missing", len(some.Missing()), 5)
		take(f.retiredBy(run), time.Hour)
		f.rollback(run)
		take(f.retiredBy(f.restore(backup)), 0)
		same(t, "sets", len(f.list()), 5)
	})
}

func TestTakeRetiredRefusesOtherVolumes(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		old := f.retiredBy(f.restore(f.take()))[0]
		live, attached := old, old
		live.Status = volumes.Live
		attached.Instance = "i-1"
		take := func(retired ...volumes.Volume) error {
			_, err := snapshot.TakeRetired(t.Context(), f.cluster, retired, snapshot.RetiredOptions{})
			return err
		}
		fails(t, take(), volumes.ErrUsage, "no retired volume")
		fails(t, take(old, old), volumes.ErrUsage, "both of member")
		fails(t, take(live), volumes.ErrRefused, "not a retired volume")
		fails(t, take(attached), volumes.ErrRefused, "Detach it")
	})
}
