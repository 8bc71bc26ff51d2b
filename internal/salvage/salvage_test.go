package salvage_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/salvage"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func at(hour int) time.Time { return time.Date(2026, 3, 1, hour, 0, 0, 0, time.UTC) }

var roster = []volumes.Member{{Etcd: "main", Name: "a"}, {Etcd: "main", Name: "b"}, {Etcd: "main", Name: "c"}}

// setOf returns a set of the volumes with these ids, in the roster's order.
func setOf(id string, hour int, verdict string, volumeIDs ...string) *snapshot.Set {
	set := &snapshot.Set{ID: id, Time: at(hour), Roster: roster}
	for i, volume := range volumeIDs {
		set.Snapshots = append(set.Snapshots, snapshot.Snapshot{Member: roster[i], VolumeID: volume, State: "completed", Verdict: verdict})
	}
	return set
}

// inventory returns live volumes with these ids. Those that start with "old" were made at hour 0, the others at hour 6.
func inventory(ids ...string) *volumes.Inventory {
	found := &volumes.Inventory{Roster: roster}
	for i, id := range ids {
		v := volumes.Volume{ID: id, Member: roster[i], Status: volumes.Live, Created: at(6)}
		if id[:3] == "old" {
			v.Created = at(0)
		}
		found.Volumes = append(found.Volumes, v)
	}
	return found
}

func TestWhatLosesLessThanTheLastGoodSet(t *testing.T) {
	good := setOf("good", 2, snapshot.Unread, "old-a", "old-b", "old-c")
	broken := setOf("broken", 4, snapshot.Sound, "old-a", "old-b", "old-c")
	broken.Break = "the number of objects fell"
	afterLoss := setOf("after", 7, snapshot.Unread, "old-a", "new-b", "new-c")
	backups := []kops.Backup{{Name: "one", Time: at(1)}, {Name: "three", Time: at(3)}, {Name: "five", Time: at(5)}}
	whole, oneLeft := inventory("old-a", "old-b", "old-c"), inventory("old-a", "new-b", "new-c")
	for name, test := range map[string]struct {
		remains salvage.Remains
		base    *snapshot.Set
		want    []string
		certain bool
	}{
		"nothing is newer":            {salvage.Remains{Inventory: whole, Backups: backups[:1]}, good, nil, false},
		"a backup may hold the harm":  {salvage.Remains{Inventory: whole, Backups: backups}, good, []string{"etcd-manager:five"}, false},
		"a backup after a break does": {salvage.Remains{Inventory: whole, Backups: backups, Sets: []*snapshot.Set{broken}}, good, []string{"etcd-manager:three"}, false},
		"a backup that was undone": {
			salvage.Remains{Inventory: whole, Backups: backups, Journals: journal.List{{Kind: journal.Restore, SetTime: at(2), Started: at(6)}}}, good, nil, false,
		},
		"every volume is blank":     {salvage.Remains{Inventory: inventory("new-a", "new-b", "new-c"), Backups: backups}, good, []string{"etcd-manager:five"}, true},
		"one member is left":        {salvage.Remains{Inventory: oneLeft, Backups: backups}, good, []string{"survivor --rebuild", "etcd-manager:five"}, true},
		"with no set and no backup": {salvage.Remains{Inventory: oneLeft}, nil, []string{"survivor --rebuild"}, true},
		"its data is in a set":      {salvage.Remains{Inventory: oneLeft, Sets: []*snapshot.Set{afterLoss, good}}, good, []string{"after --rebuild"}, true},
		"a quorum is left":          {salvage.Remains{Inventory: inventory("old-a", "old-b", "new-c")}, good, nil, false},
		"the survivor is corrupt":   {salvage.Remains{Inventory: oneLeft, Sets: []*snapshot.Set{setOf("bad", 7, snapshot.Unsound, "old-a")}}, good, nil, false},
		"one valid snapshot is left": {
			salvage.Remains{Inventory: inventory(), Backups: backups, Sets: []*snapshot.Set{setOf("lone", 7, snapshot.Sound, "old-a")}},
			good, []string{"lone --rebuild", "etcd-manager:five"}, true,
		},
		"etcd is too old to rebuild": {salvage.Remains{Inventory: oneLeft, Backups: backups}, good, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			test.remains.CanRebuild = name != "etcd is too old to rebuild"
			options := test.remains.Newer(test.base)
			for _, option := range options {
				got = append(got, option.Source)
			}
			if !slices.Equal(got, test.want) || len(options) > 0 && options[0].Certain != test.certain {
				t.Errorf("got %+v, want %q, certain: %t", options, test.want, test.certain)
			}
		})
	}
}
