package snapshot_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestSelect(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		try := func(selector string, before time.Time) error {
			_, err := snapshot.Select(t.Context(), f.cluster, selector, before)
			return err
		}
		fails(t, try("latest", time.Time{}), volumes.ErrRefused, "has no sets", "lifeboat snapshot")
		const label = `<b>"night*ly"</b>`
		first, second, third := f.takeWith(snapshot.TakeOptions{Label: label}), f.takeWith(snapshot.TakeOptions{Label: label}), f.take()
		same(t, "order", setIDs(f.list()...), setIDs(third, second, first))
		for selector, want := range map[string]*snapshot.Set{"": third, " Latest ": third, first.ID + "\r": first, label: second, first.Snapshots[4].SnapshotID: first} {
			same(t, selector, f.choose(selector).Set.ID, want.ID)
		}
		contains(t, fmt.Sprint(f.choose(label).Skipped), "2 sets have the label", first.ID)

		selection, err := snapshot.Select(t.Context(), f.cluster, "latest", third.Time)
		f.must(err)
		same(t, "before", selection, &snapshot.Selection{Set: second})
		fails(t, try("latest", first.Time), volumes.ErrRefused, "no set from before", first.ID)
		fails(t, try(first.ID, third.Time), volumes.ErrUsage, "--before")
		fails(t, try("nightly", time.Time{}), volumes.ErrRefused, `no set "nightly"`, third.ID, "night*ly", "lifeboat list")

		for _, set := range f.list() {
			f.edit(set, func(s *fakeaws.Snapshot) { s.State = "pending" })
		}
		fails(t, try("latest", time.Time{}), volumes.ErrRefused, "still pending")
		same(t, "named", f.choose(first.ID).Set.State, snapshot.Pending)
	})
}

func TestArchivedSnapshotsAreMarked(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		set := f.take()
		f.EC2.Snapshots.Edit(set.Snapshots[1].SnapshotID, func(s *fakeaws.Snapshot) { s.Archived = true })
		set = f.list()[0]
		same(t, "archived", []bool{set.Snapshots[0].Archived, set.Snapshots[1].Archived}, []bool{false, true})
		_, err := snapshot.Copy(t.Context(), f.cluster, set, snapshot.CopyOptions{Region: elsewhere})
		fails(t, err, volumes.ErrRefused, "archived")
	})
}

func TestUnreadableSetsAreShownRefusedAndKept(t *testing.T) {
	for name, test := range map[string]struct{ key, value, text string }{
		"newer":        {"lifeboat/format", "4", "Upgrade lifeboat"},
		"bad order":    {"lifeboat/order", "first", "lifeboat/order is malformed"},
		"bad member":   {"lifeboat/member", "main/z", "lifeboat/member is malformed"},
		"bad time":     {"lifeboat/time", "", "lifeboat/time is malformed"},
		"other roster": {"lifeboat/roster", "main=a", "different times or rosters"},
	} {
		t.Run(name, func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				good, odd := f.take(), f.take()
				f.EC2.Snapshots.Edit(odd.Snapshots[0].SnapshotID, func(s *fakeaws.Snapshot) { s.Tags[test.key] = test.value })
				listed := f.list()[0]
				if listed.ID != odd.ID || listed.State != snapshot.Failed || listed.Problem == "" {
					t.Errorf("listed as %+v", listed)
				}
				_, err := snapshot.Select(t.Context(), f.cluster, odd.ID, time.Time{})
				fails(t, err, volumes.ErrRefused, test.text, odd.Snapshots[0].SnapshotID)
				fails(t, snapshot.Pin(t.Context(), f.cluster, listed), volumes.ErrRefused, test.text)
				latest := f.choose(snapshot.Latest)
				same(t, "latest", latest.Set.ID, good.ID)
				contains(t, fmt.Sprint(latest.Skipped), "cannot be read")

				time.Sleep(2 * day)
				newest := f.take()
				f.prune(snapshot.Rules{Last: 1})
				f.wantSets(odd, newest)
			})
		})
	}
}

func TestOtherToolsSnapshotsAreNeverDeleted(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		old := f.take()
		ours, _ := f.EC2.Snapshots.Get(old.Snapshots[0].SnapshotID)
		foreign := []fakeaws.Snapshot{
			{VolumeID: ours.VolumeID, Tags: f.volume("main/a").Tags},
			{VolumeID: "vol-0aaa", Tags: fakeaws.Tags{"lifeboat/cluster": f.Name, "lifeboat/retired": "format=1 run=r etcd=main member=a"}},
			{VolumeID: "vol-0bbb", Tags: maps.Clone(ours.Tags)},             // of a volume that was given a snapshot's tags
			{Description: "[Copied from ...]", Tags: maps.Clone(ours.Tags)}, // copied by hand, with its tags
		}
		for i := range foreign {
			foreign[i] = f.EC2.Snapshots.Add(foreign[i])
		}
		same(t, "listed", f.list(), []*snapshot.Set{old})
		f.take()
		same(t, "removed", f.prune(snapshot.Rules{Last: 1}), setIDs(old))
		time.Sleep(2 * day)
		same(t, "removed later", f.prune(snapshot.Rules{Last: 1}), nil)
		for _, s := range foreign {
			if _, exists := f.EC2.Snapshots.Get(s.ID); !exists {
				t.Errorf("deleted %+v", s)
			}
		}
	})
}

func TestLatestSkipsWhatARestoreLeftBehind(t *testing.T) {
	for name, lose := range map[string]func(*fixture){
		"nothing lost": func(*fixture) {},
		"no store":     func(f *fixture) { f.Account.Deny("", "s3:*") },
		"retired volumes deleted": func(f *fixture) {
			for _, v := range f.EC2.Volumes.All() {
				if v.Tags["lifeboat/retired"] != "" {
					f.EC2.Volumes.Delete(v.ID)
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				good, damaged := f.take(), f.take()
				f.restore(good)
				lose(f)
				latest := f.choose(snapshot.Latest)
				same(t, "latest", latest.Set.ID, good.ID)
				contains(t, fmt.Sprint(latest.Skipped), damaged.ID, "retired")
				same(t, "removed", f.prune(snapshot.Rules{Last: 1}), nil)
				fresh := f.take()
				same(t, "latest after a new set", f.choose(snapshot.Latest), &snapshot.Selection{Set: fresh})
			})
		})
	}
}

func TestLatestFollowsARollback(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		old, recent := f.take(), f.take()
		run := f.restore(old)
		f.take()
		f.rollback(run)
		same(t, "latest", f.choose(snapshot.Latest).Set.ID, recent.ID)
		f.cluster.State = ""
		same(t, "latest with no store", f.choose(snapshot.Latest).Set.ID, recent.ID)
	})
}
