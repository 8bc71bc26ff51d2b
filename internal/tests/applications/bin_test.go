package applications

import (
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
)

func TestThePlanNamesDisks(t *testing.T) {
	play(t, func(w *world) {
		lost, binned := w.claim("lost"), w.claim("binned")
		w.claim("untouched")
		set := w.take()
		w.unclaim("lost")
		w.KeepDisks()
		w.unclaim("binned")
		orphan := w.claim("newer")
		_, err := w.Neighbour(neighbour).AddClaim(w.T.Context(), "shop", "theirs")
		w.Must(err)

		plan, err := w.Preview(restore.Options{Set: set})
		w.Must(err)
		equal(w, plan.Applications, restore.Applications{
			Recovered: []restore.Disk{{ID: binned, Claim: "shop/binned"}},
			Lost:      []restore.Disk{{ID: lost, Claim: "shop/lost", Reason: "disk " + lost + " is deleted, and not in the Recycle Bin"}},
			Orphaned:  []restore.Disk{{ID: orphan, Claim: "shop/newer"}},
		})
		w.says(strings.Join(plan.Notes, "\n"), lost, binned, orphan, "shop/lost", "shop/newer")
		equal(w, len(w.EC2.Bin.All()), 1)
	})
}

func TestARestoreTakesOnlyItsOwnDisksOutOfTheBin(t *testing.T) {
	play(t, func(w *world) {
		w.KeepDisks()
		disk, earlier := w.claim("data"), w.claim("earlier")
		w.unclaim("earlier")
		set := w.take()
		w.unclaim("data")
		orphan := w.claim("newer")

		w.MustRestore(restore.Options{Set: set})
		equal(w, w.disk(disk).State, "available")
		equal(w, w.attachments(), nil)
		equal(w, w.calls("RestoreVolumeFromRecycleBin", earlier), 0)
		equal(w, w.disk(orphan).State, "in-use")
	})
}

func TestALostDiskIsNamedAndTheRestComesBack(t *testing.T) {
	for name, c := range map[string]struct {
		lose func(w *world, disk string)
		why  string
	}{
		"no rule": {func(w *world, disk string) { w.EC2.Bin.Delete(disk) }, "not in the Recycle Bin"},
		"expired": {func(w *world, disk string) {
			w.EC2.Bin.Edit(disk, func(b *fakeaws.BinnedVolume) { b.Exits = time.Now() })
		}, "not in the Recycle Bin"},
		"may not list":    {func(w *world, _ string) { w.Account.Deny("", "ec2:ListVolumesInRecycleBin") }, "the Recycle Bin cannot be listed"},
		"may not restore": {func(w *world, _ string) { w.Account.Deny("", "ec2:RestoreVolumeFromRecycleBin") }, "did not come out of the Recycle Bin"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				w.KeepDisks()
				disk, other := w.claim("data"), w.claim("other")
				w.EC2.Snapshots.Add(fakeaws.Snapshot{VolumeID: disk, Started: time.Now().Add(-time.Hour)})
				newest := w.EC2.Snapshots.Add(fakeaws.Snapshot{VolumeID: disk}).ID
				w.MustPut("answer", "first")
				set := w.take()
				w.MustPut("answer", "second")
				w.unclaim("data")
				c.lose(w, disk)

				w.says(w.restoreTroubled(restore.Options{Set: set}), disk, "shop/data", newest, c.why)
				equal(w, w.MustGet("answer"), "first")
				equal(w, w.disk(other).State, "in-use")
			})
		})
	}
}
