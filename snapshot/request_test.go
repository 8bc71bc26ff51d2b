package snapshot_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
)

const trip = 100 * time.Millisecond

// wantTrueOrder fails unless the recorded order is the one in which EC2 began the snapshots.
func wantTrueOrder(t *testing.T, set *snapshot.Set) {
	t.Helper()
	for _, a := range set.Snapshots {
		for _, b := range set.Snapshots {
			if a.Etcd == b.Etcd && a.Name != b.Name && (a.Order == b.Order || a.Order < b.Order && a.Time.After(b.Time)) {
				t.Errorf("%s has order %d at %s, and %s order %d at %s", a, a.Order, a.Time, b, b.Order, b.Time)
			}
		}
	}
}

func TestRequestsGoBackToBack(t *testing.T) {
	settings := fakeaws.Settings{SnapshotTime: time.Minute, Unkindness: fakeaws.Unkindness{Latency: trip}}
	modelled(t, settings, sandbox.Spec{Masters: 5}, func(t *testing.T, f *fixture) {
		f.Account.ClearCalls()
		set := f.take()
		wantTrueOrder(t, set)
		same(t, "spread", set.Spread(), 4*trip)
		calls := f.Account.Calls()
		first := slices.IndexFunc(calls, func(c fakeaws.Call) bool { return c.Action == "CreateSnapshot" })
		for _, call := range calls[first : first+10] {
			same(t, "call among the requests", call.Action, "CreateSnapshot")
		}
		same(t, "time for both etcd clusters", calls[first+9].Time.Sub(calls[first].Time), 5*trip)
	})
}

func TestLostReplies(t *testing.T) {
	faults := map[string]fakeaws.Fault{
		"applied, then cut off": {Applied: true},
		"applied, then a 500":   {Applied: true, Code: "InternalError"},
		"applied, then silence": {Applied: true, Hang: true},
		"cut off before":        {},
		"a 503 before":          {Code: "Unavailable"},
		"throttled":             {Code: "RequestLimitExceeded"},
	}
	// With no limit for each volume, EC2 would not catch a repeated request.
	settings := fakeaws.Settings{SnapshotInterval: -1, Unkindness: fakeaws.Unkindness{Latency: trip, StaleRead: 0.8, StaleBound: 30 * time.Second}}
	for name, fault := range faults {
		for _, skip := range []int{0, 2, 5} {
			t.Run(fmt.Sprint(name, " ", skip), func(t *testing.T) {
				modelled(t, settings, sandbox.Spec{}, func(t *testing.T, f *fixture) {
					time.Sleep(time.Minute)
					fault.Action, fault.Skip, fault.Times = "CreateSnapshot", skip, 1
					f.Account.Inject(fault)
					set := f.take()
					same(t, "snapshots", len(f.EC2.Snapshots.All()), 6)
					wantTrueOrder(t, set)
					if fault.Applied && !fault.Hang {
						same(t, "spread", set.Spread(), 2*trip)
					}
				})
			})
		}
	}
}

func TestUnkindAccount(t *testing.T) {
	for seed := range uint64(10) {
		unkind := fakeaws.Unkindness{Throttle: 0.2, LostReply: 0.2, StaleRead: 0.4, EmptyPage: 0.3, Shuffle: 0.5, TagConflict: 0.2, S3Conflict: 0.2, Streak: 4, Latency: trip}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			modelled(t, fakeaws.Settings{Seed: seed, SnapshotTime: 3 * time.Second, Unkindness: unkind}, sandbox.Spec{}, func(t *testing.T, f *fixture) {
				time.Sleep(time.Minute)
				f.take()
				set, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
				f.must(err)
				wantTrueOrder(t, set)
				f.must(snapshot.Pin(t.Context(), f.cluster, set))
				_, err = snapshot.Copy(t.Context(), f.cluster, set, snapshot.CopyOptions{Region: elsewhere})
				f.must(err)
				same(t, "snapshots", []int{len(f.EC2.Snapshots.All()), len(f.Account.Region(elsewhere).Snapshots.All())}, []int{12, 6})
				time.Sleep(time.Minute)
				f.prune(snapshot.Rules{Last: 1})
				time.Sleep(time.Minute)
				f.wantSets(set)
			})
		})
	}
}

func TestRepliesThatNeverComeEndTheRun(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		f.Account.Inject(fakeaws.Fault{Action: "CreateSnapshot"})
		set, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
		fails(t, err, nil, "main/a", "may have got through")
		same(t, "set", set, nil)
		same(t, "attempts", len(f.calls("CreateSnapshot")), 18)
	})
}

func TestDuplicateDoesNotConfuseASet(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		set := f.take()
		twin, _ := f.EC2.Snapshots.Get(set.Snapshots[0].SnapshotID)
		twin.ID, twin.Tags["lifeboat/order"], twin.State = "", "4", "error"
		twin = f.EC2.Snapshots.Add(twin)
		same(t, "beside a failed twin", f.list(), []*snapshot.Set{set})

		f.EC2.Snapshots.Edit(twin.ID, func(s *fakeaws.Snapshot) { s.State = "completed" })
		listed := f.list()[0]
		same(t, "beside a later twin", []any{listed.State, len(listed.Snapshots), listed.Snapshots[0].SnapshotID}, []any{snapshot.Complete, 6, twin.ID})

		// A twin does not make up for another member.
		f.EC2.Snapshots.Delete(set.Snapshots[1].SnapshotID)
		same(t, "state", f.list()[0].State, snapshot.Partial)
		time.Sleep(day)
		f.take()
		f.prune(snapshot.Rules{Last: 1})
		same(t, "snapshots left", len(f.EC2.Snapshots.All()), 6)
	})
}

func TestOverlappingRunsTakeTurns(t *testing.T) {
	for _, upload := range []time.Duration{0, time.Minute} {
		for _, offset := range []time.Duration{0, trip / 2, 5 * time.Second} {
			t.Run(fmt.Sprint(upload, " ", offset), func(t *testing.T) {
				modelled(t, fakeaws.Settings{SnapshotTime: upload, Unkindness: fakeaws.Unkindness{Latency: trip}}, sandbox.Spec{}, func(t *testing.T, f *fixture) {
					overlap(t, f, offset)
				})
			})
		}
	}
}

// overlap starts three runs, offset apart. Each must give a complete set that is true to its time.
func overlap(t *testing.T, f *fixture, offset time.Duration) {
	var runs sync.WaitGroup
	for i := range 3 {
		runs.Go(func() {
			time.Sleep(time.Duration(i) * offset)
			if _, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	same(t, "sets", len(f.list()), 3)
	for _, set := range f.list() {
		for _, one := range set.Snapshots {
			if late := one.Time.Sub(set.Time); late < 0 || late > time.Second {
				t.Errorf("snapshot %s was begun %s after its set's time", one, late)
			}
		}
	}
}

func TestAnotherToolsSnapshotDelaysTheWholeSet(t *testing.T) {
	modelled(t, fakeaws.Settings{SnapshotTime: time.Minute}, sandbox.Spec{}, func(t *testing.T, f *fixture) {
		f.byHand("main/b", false)
		time.Sleep(3 * time.Second)
		same(t, "spread", f.take().Spread(), 0)
	})
}

func TestCancelledRunNeverPassesForComplete(t *testing.T) {
	for requests := 1; requests <= 6; requests++ {
		t.Run(fmt.Sprint("after request ", requests), func(t *testing.T) {
			modelled(t, fakeaws.Settings{SnapshotTime: time.Minute, Unkindness: fakeaws.Unkindness{Latency: trip}}, sandbox.Spec{Masters: 3}, func(t *testing.T, f *fixture) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				f.Account.Configure(func(s *fakeaws.Settings) {
					s.After = func(fakeaws.Call) error {
						if len(f.EC2.Snapshots.All()) >= requests {
							cancel()
						}
						return nil
					}
				})
				set, err := snapshot.Take(ctx, f.cluster, snapshot.TakeOptions{})
				if !errors.Is(err, context.Canceled) || set != nil && set.State == snapshot.Complete {
					t.Fatalf("got %+v and %v", set, err)
				}
				time.Sleep(time.Hour)
				same(t, "complete", f.list()[0].State == snapshot.Complete, len(f.EC2.Snapshots.All()) == 6)
			})
		})
	}
}

func TestSnapshotDeletedWhilePendingFailsTheSet(t *testing.T) {
	modelled(t, fakeaws.Settings{SnapshotTime: time.Minute}, sandbox.Spec{}, func(t *testing.T, f *fixture) {
		time.AfterFunc(30*time.Second, func() { f.EC2.Snapshots.Delete(f.EC2.Snapshots.All()[0].ID) })
		set, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
		fails(t, err, nil, "deleted before it completed")
		same(t, "state", set.State, snapshot.Failed)
	})
}

func TestLimitKeepsManyRunsUnthrottledAndTight(t *testing.T) {
	settings := fakeaws.Settings{Unkindness: fakeaws.Unkindness{TokenBuckets: true, Latency: trip}}
	modelled(t, settings, sandbox.Spec{Workers: -1}, func(t *testing.T, f *fixture) {
		clusters := []*fixture{f}
		for i := range 24 {
			clusters = append(clusters, over(t, f.Neighbour(sandbox.Spec{Name: fmt.Sprintf("c%d.k8s.local", i), Workers: -1})))
		}
		cfg := cloud.Limit(cloud.Limit(f.Config()))
		var runs sync.WaitGroup
		for _, c := range clusters {
			c.cluster.AWS = cfg
			runs.Go(func() {
				set, err := snapshot.Take(t.Context(), c.cluster, snapshot.TakeOptions{})
				if err != nil || set.Spread() != 2*trip || set.Snapshots[0].Time.Sub(set.Time) > trip {
					t.Errorf("%s: %v, %+v", c.Name, err, set.Spread())
				}
			})
		}
		runs.Wait()
		for _, call := range f.Account.Calls() {
			if call.Error == "RequestLimitExceeded" {
				t.Fatalf("%s was throttled", call.Action)
			}
		}
	})
}
