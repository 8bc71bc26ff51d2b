package snapshot_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

var keepOne = snapshot.Rules{Last: 1}

func (f *fixture) manifests() map[string]bool {
	sets, err := manifest.Sets(f.t.Context(), f.store())
	f.must(err)
	return sets
}

func TestPruneShowsThenDeletesWholeSets(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		pinned, unpinned, old, newest := f.take(), f.takeWith(snapshot.TakeOptions{Pin: true}), f.take(), f.take()
		f.must(snapshot.Pin(t.Context(), f.cluster, pinned))
		f.must(snapshot.Unpin(t.Context(), f.cluster, unpinned))
		same(t, "pins", []bool{pinned.Pinned, unpinned.Pinned}, []bool{true, false})
		f.Account.ClearCalls()
		for _, rules := range []snapshot.Rules{{}, {Last: 3, Daily: -1}, {Within: -time.Hour}} {
			_, err := snapshot.PreparePrune(t.Context(), f.cluster, rules)
			fails(t, err, volumes.ErrUsage, "--keep")
		}
		plan := f.plan(keepOne)
		f.wantNoChange()
		same(t, "decisions", plan.Decisions(), []snapshot.Decision{
			{Set: newest, Keep: true, Reasons: []string{"newest restorable set", "last 1 of 1"}},
			{Set: old, Reasons: []string{"no rule keeps it"}},
			{Set: unpinned, Reasons: []string{"no rule keeps it"}},
			{Set: pinned, Keep: true, Reasons: []string{"pinned"}},
		})
		removed, err := plan.Execute(t.Context())
		f.must(err)
		same(t, "removed", removed, setIDs(unpinned, old))
		same(t, "snapshots", len(f.EC2.Snapshots.All()), 12)
		same(t, "manifests", f.manifests(), map[string]bool{pinned.ID: true, newest.ID: true})
	})
}

func TestPinAfterThePlanSparesASet(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		spared, _, newest := f.take(), f.take(), f.take()
		plan := f.plan(keepOne)
		f.must(snapshot.Pin(t.Context(), f.cluster, spared))
		removed, err := plan.Execute(t.Context())
		f.must(err)
		same(t, "removed", len(removed), 1)
		f.wantSets(spared, newest)
		f.wantWarning("it has been pinned")
	})
}

func TestUnfinishedRestoreKeepsItsSetEvenUnpinned(t *testing.T) {
	usual(t, func(_ *testing.T, f *fixture) {
		old, newest := f.take(), f.take()
		run := f.begin(&journal.Journal{Kind: journal.Restore, Set: old.ID, SetTime: old.Time}, journal.Stage)
		f.prune(keepOne)
		f.wantSets(old, newest)
		f.end(run, journal.Discarded)
		f.prune(keepOne)
		f.wantSets(newest)
	})
}

// A cron reads the journals before its snapshot, which can take hours.
func TestPruneSeesARunThatBeganAfterTheCommandDid(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		old, command := f.take(), open.ViewOf(f.cluster)
		newest, err := snapshot.Take(t.Context(), command, snapshot.TakeOptions{})
		f.must(err)
		f.begin(&journal.Journal{Kind: journal.Rollback}, journal.Stop)
		plan, err := snapshot.PreparePruneWith(t.Context(), command, keepOne, byRecord)
		f.must(err)
		_, err = plan.Execute(t.Context())
		f.must(err)
		f.wantSets(old, newest)
	})
}

func TestLockedSnapshot(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		locked, expired, newest := f.take(), f.take(), f.take()
		f.EC2.Snapshots.Edit(locked.Snapshots[3].SnapshotID, func(s *fakeaws.Snapshot) { s.Lock = "compliance" })
		f.edit(expired, func(s *fakeaws.Snapshot) { s.Lock = "expired" })
		f.prune(keepOne)
		same(t, "where the lock is seen", f.list(), []*snapshot.Set{newest, locked})

		newer := f.take()
		f.Account.Inject(fakeaws.Fault{Action: "DescribeLockedSnapshots", Code: "UnauthorizedOperation", Times: 1})
		_, err := snapshot.PreparePruneWith(t.Context(), f.cluster, keepOne, byRecord)
		fails(t, err, nil, "nothing is pruned")

		f.Account.Inject(fakeaws.Fault{Action: "DescribeLockedSnapshots", Code: "InvalidAction"})
		removed, err := f.plan(keepOne).Execute(t.Context())
		fails(t, err, nil, "1 of 2 sets", locked.Snapshots[3].SnapshotID)
		f.wantWarning("locks cannot be seen")
		same(t, "removed", removed, setIDs(newest))
		f.wantSets(locked, newer)
		same(t, "state", f.list()[1].State, snapshot.Partial)
	})
}

func TestInterruptedPrune(t *testing.T) {
	for deleted := 1; deleted < 12; deleted += 2 {
		t.Run(fmt.Sprint("after ", deleted), func(t *testing.T) {
			modelled(t, fakeaws.Settings{Unkindness: fakeaws.Unkindness{Latency: trip}}, sandbox.Spec{}, func(t *testing.T, f *fixture) {
				f.take()
				f.take()
				time.Sleep(day)
				newest := f.take()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				f.Account.Configure(func(s *fakeaws.Settings) {
					s.Before = func(fakeaws.Call) error {
						if len(f.EC2.Snapshots.All()) <= 18-deleted {
							cancel()
							return context.Canceled
						}
						return nil
					}
				})
				if _, err := f.plan(keepOne).Execute(ctx); err != nil && !errors.Is(err, context.Canceled) {
					t.Fatal(err)
				}
				f.Account.Configure(func(s *fakeaws.Settings) { s.Before = nil })
				for _, set := range f.list() {
					same(t, "complete", set.State == snapshot.Complete, len(set.Snapshots) == 6)
				}
				f.prune(keepOne)
				f.wantSets(newest)
				same(t, "manifests", f.manifests(), map[string]bool{newest.ID: true})
			})
		})
	}
}

func TestDeniedPruneStopsEarlyAndHarmsNothing(t *testing.T) {
	modelled(t, fakeaws.Settings{}, sandbox.Spec{Masters: 1}, func(t *testing.T, f *fixture) {
		for range 20 {
			f.take()
		}
		f.Account.Deny("", "ec2:DeleteSnapshot")
		_, err := f.plan(keepOne).Execute(t.Context())
		fails(t, err, nil, "0 of 19", "UnauthorizedOperation")
		same(t, "left", []int{len(f.EC2.Snapshots.All()), len(f.manifests()), len(f.calls("DeleteSnapshot"))}, []int{40, 20, 8})

		f.Account.Deny("")
		f.Account.Deny("", "s3:DeleteObject")
		same(t, "removed", len(f.prune(keepOne)), 19)
		f.wantWarning("manifests of deleted sets are left")
	})
}

func TestPartialSetsAgeOutButForTheNewestQuorum(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		complete := f.take()
		f.EC2.Volumes.Delete(f.volume("main/c").ID)
		var partial []*snapshot.Set
		for range 3 {
			set, _ := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
			partial = append(partial, set)
			time.Sleep(time.Hour)
		}
		same(t, "removed while young", f.prune(keepOne), nil)
		time.Sleep(day)
		f.prune(keepOne)
		f.wantSets(complete, partial[2])
	})
}

// TestRetentionOverRandomHistories runs a cron through restores, wipes, pins and
// dead months, and keeps its own account of what must never go.
func TestRetentionOverRandomHistories(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			modelled(t, fakeaws.Settings{Seed: seed}, sandbox.Spec{Masters: 1, Workers: -1}, func(t *testing.T, f *fixture) {
				dice, data := rand.New(rand.NewPCG(seed, 1)), healthy
				proven, held := f.takeRead(data), map[string]string{}
				for step := range 30 {
					data.revision += 10
					newest := f.take()
					switch dice.IntN(8) {
					case 0:
						f.must(snapshot.Pin(t.Context(), f.cluster, newest))
						held[newest.ID] = "pinned"
					case 1:
						held[proven.ID], data = "the last before a break", reading{fmt.Sprint("t", step+2), "u1", 1, 400}
						proven = f.takeRead(data)
						newest = proven
					case 2:
						f.restore(proven)
					case 3:
						time.Sleep(30 * day)
					case 4, 5:
						proven = f.takeRead(data)
						newest = proven
					}
					f.prune(snapshot.Rules{Last: dice.IntN(2), Hourly: dice.IntN(2), Daily: dice.IntN(3), Monthly: dice.IntN(2), Within: time.Duration(1 + dice.Int64N(int64(5*time.Minute)))})
					f.wantComplete(held, map[string]string{newest.ID: "the newest"}, map[string]string{proven.ID: "the newest proven"})
				}
				if len(f.calls("DeleteSnapshot")) == 0 {
					t.Error("nothing was ever pruned")
				}
			})
		})
	}
}

// wantComplete fails unless these sets are complete. Each id comes with the reason why.
func (f *fixture) wantComplete(reasons ...map[string]string) {
	f.t.Helper()
	left := setIDs(slices.DeleteFunc(f.list(), func(s *snapshot.Set) bool { return s.State != snapshot.Complete })...)
	for _, kept := range reasons {
		for id, why := range kept {
			if !slices.Contains(left, id) {
				f.t.Fatalf("set %s is gone, and was %s", id, why)
			}
		}
	}
}
