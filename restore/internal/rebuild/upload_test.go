package rebuild_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestAnImportOutlastsAnUnkindAccount(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		backup := f.backUp()
		f.Account.Inject(fakeaws.Fault{Action: "StartSnapshot", Times: 1, Applied: true})
		f.Account.Inject(fakeaws.Fault{Action: "PutSnapshotBlock", Times: 20, Code: "ValidationException"})
		f.Account.Inject(fakeaws.Fault{Action: "PutSnapshotBlock", Skip: 5, Times: 3, Hang: true})
		f.Account.Inject(fakeaws.Fault{Action: "CompleteSnapshot", Times: 1, Applied: true})
		f.Account.Configure(func(s *fakeaws.Settings) {
			s.SnapshotTime, s.Unkindness = time.Minute, fakeaws.Unkindness{StaleRead: 0.5, Throttle: 0.1}
		})
		set := f.mustImport(backup)
		if made := f.EC2.Snapshots.All(); set.State != snapshot.Complete || len(made) != 1 {
			t.Errorf("the set is %s, and there are %d snapshots", set.State, len(made))
		}
	})
}

// lag fails an action for a while from its first call on.
func (f *fixture) lag(action, code string, d time.Duration) {
	var first time.Time
	f.Account.Inject(fakeaws.Fault{Action: action, Code: code, Match: func(call fakeaws.Call) bool {
		if call.Params["DryRun"] != "" || strings.HasPrefix(call.Params["ResourceId.1"], "vol-") {
			return false
		}
		if first.IsZero() {
			first = time.Now()
		}
		return time.Since(first) < d
	}})
}

func TestEveryCallWaitsForANewSnapshot(t *testing.T) {
	modelled(t, small, func(_ *testing.T, f *fixture) {
		backup := f.backUp()
		const lag = 2 * time.Minute
		for _, action := range []string{"CompleteSnapshot", "ListSnapshotBlocks", "GetSnapshotBlock"} {
			f.lag(action, "ResourceNotFoundException", lag)
		}
		f.lag("CreateTags", "InvalidSnapshot.NotFound", lag)
		f.lag("CreateVolume", "InvalidSnapshot.NotFound", lag)
		f.lag("PutSnapshotBlock", "ResourceNotFoundException", lag)
		f.mustRebuild(backup, f.options())
	})
}

func TestAFailedImportLeavesNothing(t *testing.T) {
	for action, test := range map[string]struct{ code, cause string }{
		"GetSnapshotBlock": {"AccessDeniedException", "did not read back"},
		"PutSnapshotBlock": {"ValidationException", "write block"},
	} {
		t.Run(action, func(t *testing.T) {
			modelled(t, small, func(t *testing.T, f *fixture) {
				f.Account.Inject(fakeaws.Fault{Action: action, Code: test.code, Match: func(call fakeaws.Call) bool { return call.Params["BlockIndex"] == "0" }})
				f.lag("DeleteSnapshot", "InvalidSnapshot.NotFound", 5*time.Second)
				_, err := f.importing(t.Context(), restore.Options{Source: source.Parse(f.backUp())})
				time.Sleep(11 * time.Minute) // EBS deletes a pending snapshot once it has timed out
				if err == nil || !strings.Contains(err.Error(), test.cause) || len(f.sets()) > 0 {
					t.Errorf("got %v, and %d sets", err, len(f.sets()))
				}
			})
		})
	}
}

func TestMembersAreUploadedSideBySideAsThePlanSays(t *testing.T) {
	modelled(t, sandbox.Spec{Masters: 1, Workers: -1}, func(t *testing.T, f *fixture) {
		f.Account.Configure(func(s *fakeaws.Settings) { s.Unkindness.Latency = 50 * time.Millisecond })
		imported, err := restore.Import(t.Context(), f.cluster, restore.Options{Set: f.backUp()})
		f.must(err)
		var planned float64
		_, note, _ := strings.Cut(strings.Join(imported.Notes, " "), "this uploads about ")
		_, err = fmt.Sscanf(note, "%f MiB", &planned)
		f.must(err)
		if got := float64(f.uploaded() >> 20); got < planned-2 || got > planned+2 {
			t.Errorf("the plan says %.1f MiB, and %.0f were uploaded", planned, got)
		}
		written := map[string]bool{}
		for _, call := range f.Account.Calls() {
			if call.Action == "PutSnapshotBlock" {
				written[call.Params["SnapshotId"]] = true
			} else if call.Action == "CompleteSnapshot" && len(written) < 2 {
				t.Fatal("one member was complete before the other began")
			}
		}
	})
}

func TestOfTwoImportsAtOnceOneStartsNoSnapshot(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		options := restore.Options{Source: source.Parse(f.backUp())}
		f.Account.Configure(func(s *fakeaws.Settings) { s.SnapshotTime = time.Minute })
		errs := wait.Gather([]int{1, 2}, func(int) error {
			_, err := f.importing(t.Context(), options)
			return err
		})
		if started := strings.Count(strings.Join(f.changes(), " "), "StartSnapshot"); started != 1 || !errors.Is(errors.Join(errs...), volumes.ErrLocked) {
			t.Errorf("%d snapshots were started: %v", started, errs)
		}
	})
}
