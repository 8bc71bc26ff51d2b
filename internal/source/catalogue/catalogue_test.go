package catalogue_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/volumes"
)

func at(hour int) time.Time { return time.Date(2026, 3, 1, hour, 0, 0, 0, time.UTC) }

var roster = []volumes.Member{{Etcd: "main", Name: "a"}, {Etcd: "main", Name: "b"}, {Etcd: "main", Name: "c"}}

// setOf returns a set of these volumes, in the roster's order. "old-a:" is a valid one, and "old-a:bad-wal" a damaged one.
func setOf(id string, hour int, of ...string) catalogue.Set {
	set := catalogue.Set{ID: id, Time: at(hour), Roster: roster}
	for i, text := range of {
		volume, damage, read := strings.Cut(text, ":")
		set.Snapshots = append(set.Snapshots, catalogue.Snapshot{Member: roster[i], Volume: volume, Usable: true, Read: read, Damage: disk.Kind(damage)})
		if damage != "" || len(of) < len(roster) {
			set.Unfit = "is not whole"
		}
	}
	return set
}

// inventory returns live volumes with these ids. Those that start with "old" were made at hour 0, the others at hour 6.
func inventory(ids ...string) *volumes.Inventory {
	found := &volumes.Inventory{Roster: roster}
	for i, id := range ids {
		v := volumes.Volume{ID: id, Member: roster[i], Status: volumes.Live, Created: at(6)}
		if strings.HasPrefix(id, "old") {
			v.Created = at(0)
		}
		found.Volumes = append(found.Volumes, v)
	}
	return found
}

func restoreOf(id string, data, retired int) *journal.Journal {
	return &journal.Journal{ID: id, Kind: journal.Restore, Outcome: journal.Verified, SetTime: at(data), Trail: []journal.Visit{{Step: journal.Retire, At: at(retired)}}}
}

func TestWhatLosesLeast(t *testing.T) {
	type sets = []catalogue.Set
	good := setOf("good", 2, "old-a", "old-b", "old-c")
	broken := setOf("broken", 4, "old-a:", "old-b:", "old-c:")
	broken.Break, broken.BeforeBreak = catalogue.Break{Kind: catalogue.Collapse}, "good"
	backups := map[string][]kops.Backup{"main": {{Name: "one", Time: at(1)}, {Name: "three", Time: at(3)}, {Name: "five", Time: at(5)}}}
	whole, oneLeft, blank := inventory("old-a", "old-b", "old-c"), inventory("old-a", "new-b", "new-c"), inventory("new-a", "new-b", "new-c")
	for name, test := range map[string]struct {
		facts       catalogue.Facts
		best, newer string
	}{
		"a backup may hold the harm":  {catalogue.Facts{Inventory: whole, Backups: backups, Sets: sets{good}}, "good", "etcd-manager:five"},
		"a backup after a break does": {catalogue.Facts{Inventory: whole, Backups: backups, Sets: sets{broken, good}}, "good", "etcd-manager:three"},
		"so may an unread set":        {catalogue.Facts{Inventory: whole, Sets: sets{broken, setOf("unread", 3, "old-a", "old-b", "old-c"), good}}, "good", ""},
		"a backup that was given up":  {catalogue.Facts{Inventory: whole, Backups: backups, Sets: sets{good}, Journals: journal.List{restoreOf("r", 2, 6)}}, "good", ""},
		"every volume is blank":       {catalogue.Facts{Inventory: blank, Backups: backups, Sets: sets{good}}, "etcd-manager:five", "etcd-manager:five"},
		"a set of blank volumes":      {catalogue.Facts{Inventory: blank, Sets: sets{setOf("blank", 7, "new-a", "new-b", "new-c"), good}}, "good", ""},
		"only an archive is left":     {catalogue.Facts{Inventory: inventory(), Archives: []catalogue.Archive{{URL: "a.age", Time: at(3)}}}, "a.age", "a.age"},
		"one member is left":          {catalogue.Facts{Inventory: oneLeft, Backups: backups, Sets: sets{good}}, "survivor", "survivor etcd-manager:five"},
		"with no set and no backup":   {catalogue.Facts{Inventory: oneLeft}, "survivor", "survivor"},
		"its data is in a set":        {catalogue.Facts{Inventory: oneLeft, Sets: sets{setOf("after", 7, "old-a", "new-b", "new-c"), good}}, "after", "after"},
		"it had an empty key file":    {catalogue.Facts{Inventory: oneLeft, Sets: sets{setOf("keys", 2, "old-a:bad-key-file", "old-b:", "old-c:")}}, "survivor", "survivor"},
		"it had an alarm":             {catalogue.Facts{Inventory: oneLeft, Sets: sets{setOf("alarm", 2, "old-a:alarm", "old-b:", "old-c:")}}, "survivor", "survivor"},
		"it is corrupt":               {catalogue.Facts{Inventory: oneLeft, Sets: sets{setOf("bad", 7, "old-a:bad-wal"), good}}, "good", ""},
		"a quorum is left":            {catalogue.Facts{Inventory: inventory("old-a", "old-b", "new-c"), Sets: sets{good}}, "good", ""},
		"one valid snapshot is left":  {catalogue.Facts{Inventory: inventory(), Backups: backups, Sets: sets{setOf("lone", 7, "old-a:"), good}}, "lone", "lone etcd-manager:five"},
		"etcd is too old to rebuild":  {catalogue.Facts{Inventory: oneLeft, Backups: backups, Sets: sets{good}, NoRebuild: true}, "good", ""},
	} {
		copies := catalogue.List(test.facts)
		best, _ := catalogue.Best(copies)
		newer := strings.Join(lists.Map(catalogue.Newer(copies, at(2)), func(c catalogue.Copy) string { return c.Source.String() }), " ")
		if best.Source.String() != test.best || newer != test.newer {
			t.Errorf("%s: the best is %q and the newer are %q; want %q and %q", name, best.Source, newer, test.best, test.newer)
		}
	}
}

func TestAVolumeThatTheOthersHaveFilledIsNotBlank(t *testing.T) {
	facts := catalogue.Facts{Created: map[string]time.Time{"main": at(1)}, Backups: map[string][]kops.Backup{"main": {{Time: at(8)}}}}
	first, replaced := inventory("old-a").Volumes[0], inventory("new-a").Volumes[0]
	if facts.Blank(first, at(7)) || !facts.Blank(replaced, at(7)) || facts.Blank(replaced, at(9)) {
		t.Error("only the replaced volume is blank, and only until etcd has run with it")
	}
}

func TestUndoingARollbackGivesUpWhatTheRestoreDid(t *testing.T) {
	rollbackOf := func(id, undone string, retired int) *journal.Journal {
		run := restoreOf(id, 0, retired)
		run.Kind, run.Undoes = journal.Rollback, undone
		return run
	}
	const restore, rollback = "restore-20260301-040000-aaaaaa", "rollback-20260301-060000-bbbbbb"
	runs := journal.List{restoreOf(restore, 2, 4), rollbackOf(rollback, restore, 6), rollbackOf("again", rollback, 8)}
	for n, want := range [][]int{{3}, {5}, {3, 7}} {
		spans := catalogue.GivenUp(runs[:n+1])
		if got := lists.Filter([]int{1, 3, 5, 7, 9}, func(hour int) bool { return spans.By(at(hour)) != "" }); !slices.Equal(got, want) {
			t.Errorf("after %d runs the hours %v are given up, and not %v", n+1, got, want)
		}
	}
}

func TestNoSafeCopyIsNewerThanTheBest(t *testing.T) {
	states := []string{"", ":", ":alarm", ":bad-wal", ":blank-volume"}
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		volume := func(name string) string { return []string{"old-", "new-"}[r.IntN(2)] + name }
		facts := catalogue.Facts{Inventory: inventory(volume("a"), volume("b"), volume("c")), NoRebuild: r.IntN(5) == 0}
		for hour := 9; hour > 0; hour -= 1 + r.IntN(4) {
			set := setOf(strconv.Itoa(hour), hour, volume("a")+states[r.IntN(5)], volume("b")+states[r.IntN(2)], volume("c")+states[r.IntN(5)])
			set.LeftBehind = r.IntN(5) == 0
			facts.Sets = append(facts.Sets, set)
		}
		copies := catalogue.List(facts)
		best, found := catalogue.Best(copies)
		latest, _ := catalogue.Latest(copies, time.Time{})
		better := func(c catalogue.Copy) bool { return c.Offered() && !c.Doubtful && c.Time.After(best.Time) }
		if found && !best.Offered() || slices.ContainsFunc(copies, better) || latest.Time.After(best.Time) || facts.NoRebuild && best.Use == catalogue.ByRebuild {
			t.Fatalf("seed %d: the best is %+v of %+v", seed, best, copies)
		}
	}
}
