package snapshot_test

import (
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

var (
	healthy = reading{"t1", "u1", 1000, 400}
	grown   = reading{"t1", "u1", 2000, 420}
	wiped   = reading{"t2", "u2", 50, 200}
)

// wantGuard fails unless latest lies across a break after before, or across none for nil.
func (f *fixture) wantGuard(before *snapshot.Set) {
	f.t.Helper()
	want, latest := "", f.choose(snapshot.Latest)
	if before != nil {
		want = before.ID
	}
	if latest.BeforeBreak != want || (latest.Break == "") != (want == "") {
		f.t.Errorf("latest has the break %q after %q; want one after %q", latest.Break, latest.BeforeBreak, want)
	}
}

func TestWhatMakesABreak(t *testing.T) {
	for name, test := range map[string]struct {
		next reading
		text string
	}{
		"growth":         {grown, ""},
		"idleness":       {healthy, ""},
		"a mild decline": {reading{"t1", "u1", 2000, 200}, ""},
		"facts not read": {reading{"", "", 2000, 400}, ""},
		"token":          {reading{"t2", "u1", 2000, 400}, "another token"},
		"uid":            {reading{"t1", "u2", 2000, 400}, "kube-system"},
		"revision":       {reading{"t1", "u1", 999, 400}, "fell from 1000 to 999"},
		"objects":        {reading{"t1", "u1", 2000, 199}, "fell from 400 to 199"},
	} {
		t.Run(name, func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				before := f.takeRead(healthy)
				f.takeRead(test.next)
				flagged := f.list()[0]
				same(t, "recorded", []any{flagged.Verdict, flagged.SystemUID}, []any{snapshot.Sound, test.next.uid})
				same(t, "is a break", flagged.Break != "", test.text != "")
				contains(t, flagged.Break, test.text)
				if test.text == "" {
					before = nil
				}
				f.wantGuard(before)
			})
		})
	}
}

func TestALaggingMinorityIsNoBreak(t *testing.T) {
	usual(t, func(_ *testing.T, f *fixture) {
		f.takeRead(grown)
		set := f.take()
		f.EC2.Snapshots.Edit(set.Snapshots[0].SnapshotID, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/proof"] = "verdict=sound token=t1 revision=5" })
		f.wantGuard(nil)
	})
}

func TestBreakOutlastsTheCron(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		f.takeRead(healthy)
		good, unread, broken := f.takeRead(grown), f.take(), f.takeRead(wiped)
		var last *snapshot.Set
		for hour := range 3 { // the new cluster overtakes the old one
			time.Sleep(time.Hour)
			last = f.takeRead(reading{"t2", "u2", 3000 + hour, 500})
			f.prune(snapshot.Rules{Last: 1})
		}
		f.wantSets(good, unread, broken, last)
		f.takeWith(snapshot.TakeOptions{Pin: true}) // a safety set accepts nothing
		f.wantGuard(good)
		same(t, "named", f.choose(last.ID).Break, "")
		selection, err := snapshot.Select(t.Context(), f.cluster, snapshot.Latest, broken.Time)
		f.must(err)
		same(t, "before the break", []string{selection.Set.ID, selection.Break}, []string{unread.ID, ""})
	})
}

func TestTwoBreaksAreBothNamed(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		good, emptied := f.takeRead(healthy), f.takeRead(reading{"t1", "u1", 2000, 10})
		f.takeRead(wiped)
		f.wantGuard(emptied)
		contains(t, f.choose(snapshot.Latest).Break, "an earlier break follows set "+good.ID)
	})
}

func TestRestoreExplainsAFallenRevision(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		old := f.takeRead(healthy)
		f.takeRead(grown)
		run := f.restore(old)
		f.takeRead(reading{"t1", "u1", 1001, 400})
		f.takeRead(reading{"t1", "u1", 9000, 400})
		f.rollback(run)
		f.takeRead(reading{"t1", "u1", 2001, 420})
		for _, set := range f.list() {
			same(t, "break", set.Break, "")
		}
		f.Account.Deny("", "s3:*")
		contains(t, f.list()[2].Break, "revision")
		f.wantWarning("a restore may look like a loss of data")
	})
}

func TestRestoreLeavesABreakBehindAndRollbackBringsItBack(t *testing.T) {
	usual(t, func(_ *testing.T, f *fixture) {
		good := f.takeRead(healthy)
		f.takeRead(wiped)
		run := f.restore(good)
		f.wantGuard(nil)
		f.takeRead(grown)
		f.wantGuard(nil)
		f.rollback(run)
		f.take()
		f.wantGuard(good)
	})
}

func TestRestoreThatComesUpEmptyIsABreak(t *testing.T) {
	usual(t, func(_ *testing.T, f *fixture) {
		good := f.takeRead(healthy)
		f.takeRead(grown)
		f.restore(good)
		f.takeRead(wiped)
		f.wantGuard(good)
	})
}

func TestRestoringASetAfterABreakSettlesIt(t *testing.T) {
	usual(t, func(_ *testing.T, f *fixture) {
		f.takeRead(healthy)
		f.restore(f.takeRead(wiped))
		f.wantGuard(nil)
		f.takeRead(wiped)
		f.wantGuard(nil)
	})
}

func TestAcceptBreak(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		monthly, good := f.takeWith(snapshot.TakeOptions{Pin: true}), f.takeRead(healthy)
		f.edit(monthly, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/proof"] = "verdict=sound token=t1" })
		fails(t, snapshot.AcceptBreak(t.Context(), f.cluster, good), volumes.ErrRefused, "no break")
		broken, later := f.takeRead(wiped), f.takeRead(wiped)
		for range 2 {
			f.must(snapshot.AcceptBreak(t.Context(), f.cluster, later))
			f.wantGuard(nil)
			f.prune(snapshot.Rules{Last: 1})
			f.wantSets(monthly, good, broken, later)
		}
		time.Sleep(7 * 24 * time.Hour) // the set before a large loss stays that long, accepted or not
		f.prune(snapshot.Rules{Last: 1})
		f.wantSets(monthly, broken, later)
		f.takeRead(reading{"t3", "u3", 1, 1})
		f.wantGuard(later)
	})
}

func TestPruningDoesNotTurnADeclineIntoACollapse(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		previous := f.takeRead(healthy)
		f.must(snapshot.Pin(t.Context(), f.cluster, previous))
		for _, objects := range []int{300, 200, 120} {
			set := f.takeRead(reading{"t1", "u1", 2000, objects})
			f.edit(set, func(s *fakeaws.Snapshot) {
				s.Tags["lifeboat/proof"] += " follows=" + previous.Time.Format("2006-01-02T15:04:05.000Z")
			})
			previous = set
		}
		time.Sleep(7 * day) // each step is a large loss
		same(t, "removed", len(f.prune(snapshot.Rules{Last: 1})), 2)
		f.wantGuard(nil)
	})
}

func TestTheSetBeforeALossOfAFifthStaysAWeek(t *testing.T) {
	for left, kept := range map[int]bool{81: false, 80: true, 50: true} {
		usual(t, func(t *testing.T, f *fixture) {
			whole := f.takeRead(reading{"t", "u", 1, 100})
			after := f.takeRead(reading{"t", "u", 2, left})
			time.Sleep(7*day - time.Hour)
			newest := f.takeRead(reading{"t", "u", 3, left})
			same(t, "break", f.choose(snapshot.Latest).Break, "")
			f.prune(snapshot.Rules{Last: 1})
			if kept {
				f.wantSets(whole, after, newest)
				time.Sleep(time.Hour)
				f.prune(snapshot.Rules{Last: 1})
			}
			f.wantSets(newest)
		})
	}
}
