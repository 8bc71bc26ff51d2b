package snapshot_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
)

// corrupt puts the first n snapshots of a set on record as corrupt.
func (f *fixture) corrupt(set *snapshot.Set, n int) *snapshot.Set {
	for _, one := range set.Snapshots[:n] {
		f.EC2.Snapshots.Edit(one.SnapshotID, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/proof"] = "verdict=unsound damage=bad-wal" })
	}
	return set
}

func (f *fixture) archive(set *snapshot.Set) *snapshot.Set {
	f.edit(set, func(s *fakeaws.Snapshot) { s.Archived = true })
	return set
}

func TestAnUnfitSetIsNotLatestAndTakesNoSlot(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*fixture, *snapshot.Set)
		why   string
		stays bool
	}{
		"corrupt":  {func(f *fixture, s *snapshot.Set) { f.corrupt(s, 1) }, "is corrupt in main/a", false},
		"archived": {func(f *fixture, s *snapshot.Set) { f.archive(s) }, "has archived snapshots", true},
		"mid-restore": {func(f *fixture, s *snapshot.Set) {
			f.edit(s, func(one *fakeaws.Snapshot) { one.Tags["lifeboat/during"] = "restore-9" })
		}, "while restore-9 was unfinished", true},
	} {
		t.Run(name, func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				good, lastOfTheDay := f.takeRead(healthy), f.takeRead(healthy)
				test.spoil(f, lastOfTheDay)
				latest := f.choose(snapshot.Latest)
				same(t, "latest", latest.Set.ID, good.ID)
				contains(t, fmt.Sprint(latest.Skipped), lastOfTheDay.ID, test.why)
				contains(t, f.list()[0].Unfit, test.why)

				time.Sleep(2 * day)
				want := []*snapshot.Set{good, f.takeRead(grown)}
				if test.stays {
					want = append(want, lastOfTheDay)
				}
				f.prune(snapshot.Rules{Daily: 7})
				f.wantSets(want...)
			})
		})
	}
}

func TestTheNewestDataStaysWhileOneMemberIsCorrupt(t *testing.T) {
	usual(t, func(_ *testing.T, f *fixture) {
		whole := f.takeRead(healthy)
		f.corrupt(f.takeRead(grown), 1)
		newest := f.corrupt(f.takeRead(grown), 1)
		time.Sleep(2 * day)
		f.prune(keepOne)
		f.wantSets(whole, newest)

		broken := f.takeRead(wiped)
		f.prune(keepOne)
		f.wantSets(whole, newest, broken)
	})
}

func TestUnreadSetsBeforeDamageAllStay(t *testing.T) {
	usual(t, func(_ *testing.T, f *fixture) {
		good, blank := f.take(), f.take()
		found := f.corrupt(f.take(), 6)
		f.prune(keepOne)
		f.wantSets(good, blank, found)
	})
}

func TestAForgottenRunHidesNoBreakAndStopsPruning(t *testing.T) {
	for _, step := range []journal.Step{journal.Stage, journal.Verify} {
		t.Run(string(step), func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				first := f.takeRead(healthy)
				run := f.begin(&journal.Journal{Kind: journal.Restore, Set: first.ID, SetTime: first.Time}, step)
				good, broken := f.takeRead(grown), f.takeRead(wiped)
				for _, set := range []*snapshot.Set{good, broken} { // as older releases marked them at any step
					f.edit(set, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/during"] = run.ID })
				}
				later, newest := f.takeRead(wiped), f.takeRead(wiped)
				same(t, "marked", newest.During != "", step != journal.Stage)
				same(t, "the break", []any{f.list()[2].BeforeBreak, f.list()[2].During != ""}, []any{good.ID, step != journal.Stage})
				time.Sleep(2 * day)
				f.prune(keepOne)
				f.wantSets(first, good, broken, later, newest)
				f.wantWarning("nothing is pruned while " + run.ID)
			})
		})
	}
}

func TestAWrongClockReordersNothing(t *testing.T) {
	for _, skew := range []time.Duration{-400 * day, -90 * time.Second, 90 * time.Second, 30 * time.Minute, 400 * day} {
		t.Run(skew.String(), func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				oldest, skewed, newest := f.take(), f.take(), f.take()
				f.edit(skewed, func(s *fakeaws.Snapshot) {
					s.Tags["lifeboat/time"] = skewed.Time.Add(skew).Format("2006-01-02T15:04:05.000Z")
				})
				same(t, "order", setIDs(f.list()...), setIDs(newest, skewed, oldest))
				copied, err := snapshot.Copy(t.Context(), f.cluster, f.list()[1], snapshot.CopyOptions{Region: elsewhere})
				f.must(err)
				same(t, "the copy's time", copied.Time, skewed.Time)
				f.prune(keepOne)
				f.wantSets(newest)
			})
		})
	}
}

func TestAMalformedTagCostsOneMember(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		f.EC2.Volumes.Edit(f.volume("main/b").ID, func(v *fakeaws.Volume) { v.Tags["k8s.io/etcd/main"] = "b" })
		set, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
		fails(t, err, nil, "is partial", "main/b")
		same(t, "saved", []any{len(set.Snapshots), set.Quorate()}, []any{5, true})
		f.wantWarning("is malformed")
	})
}
