package drill_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/restore"
)

func TestRehearsalOnRealEtcd(t *testing.T) {
	t.Parallel()
	s := sceneOf(t, realtest.New(t, sandbox.Spec{Masters: 1}))
	s.Must(s.Load(t.Context(), 10))
	set := s.Take()
	s.MustPut("later", "than the set")
	unchanged := s.watchAccount()

	record := s.drill(drill.Passed)
	unchanged()
	s.wantCheck(record, "contents", check.Pass, "")
	s.wantCheck(record, "boot", check.Pass, "etcd main loaded")
	s.wantCheck(record, "boot", check.Pass, "etcd events loaded")
	s.wantCheck(record, "objects", check.Pass, "")
	i := slices.IndexFunc(record.Objects, func(c drill.Count) bool { return c.Resource == "configmaps" })
	if i < 0 || record.Objects[i].Set == 0 || *record.Objects[i].Live != record.Objects[i].Set+1 {
		t.Errorf("objects = %+v, want one ConfigMap more in the live cluster", record.Objects)
	}
	if strings.Contains(record.Versions.String(), "unknown") || record.Caller == "" || record.Set.ID != set.ID {
		t.Errorf("record = %+v", record)
	}

	s.Must(s.Load(t.Context(), 200))
	s.wantCheck(s.drill(drill.Passed), "objects", check.Warn, "would lose most")

	s.options.Restore.Access.CloudOnly = true
	s.wantText(s.drill(drill.Passed).Summary, "Skipped checks: objects.")

	s.Must(s.Damage(set.Snapshots[0].SnapshotID, sandbox.EmptyKeys))
	record = s.drill(drill.Failed)
	unchanged()
	s.wantCheck(record, "contents", check.Fail, "bad-key-file")
	s.wantCheck(record, "boot", check.Warn, "despite damage")

	s.Must(s.Damage(set.Snapshots[0].SnapshotID, dropLog))
	s.wantCheck(s.drill(drill.Failed), "boot", check.Fail, "")
}

func TestRehearsalClaimsOnlyWhatItShowed(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		s.Take()
		time.Sleep(time.Hour)
		unchanged := s.watchAccount()
		record := s.drill(drill.Partial)
		unchanged()
		s.wantCheck(record, "new-volumes", check.Pass, "6 volumes")
		s.wantCheck(record, "boot", check.Skipped, "AccessDenied")
		s.wantText(record.Summary, "Its data was not read")
		if got := stepNames(record); got != "preflight, volumes, boot, compare" {
			t.Errorf("steps = %s", got)
		}
		if point := record.RecoveryPoint.Value(); point.Round(time.Minute) != time.Hour || record.RecoveryTime.Seconds != nil || record.Downtime() != 0 {
			t.Errorf("recovery point %s, time %v, downtime %s", point, record.RecoveryTime.Seconds, record.Downtime())
		}
	})
}

func TestRehearsalHoldsTheSetsAgeAgainstTheTarget(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		old := s.Take()
		s.options.MaxRPO = 2 * time.Hour
		time.Sleep(3 * time.Hour)
		s.wantCheck(s.drill(drill.Failed), "recovery-point", check.Fail, "3h, over the target of 2h")
		s.Take()
		s.wantCheck(s.drill(drill.Partial), "recovery-point", check.Pass, "within")
		s.options.Restore.Source = restore.Source{Name: "latest", Before: time.Now().Add(-time.Hour)}
		if record := s.drill(drill.Failed); record.Set.ID != old.ID {
			t.Errorf("drilled %s, want %s", record.Set.ID, old.ID)
		}
	})
}

func TestRehearsalFailsOnAnUnusableKey(t *testing.T) {
	modelled(t, sandbox.Spec{KMS: true}, func(_ *testing.T, s *scene) {
		s.Take()
		for _, key := range s.EC2.Keys.All() {
			s.EC2.Keys.Edit(key.ID, func(k *fakeaws.Key) { k.Disabled = true })
		}
		unchanged := s.watchAccount()
		s.wantCheck(s.drill(drill.Failed), "new-volumes", check.Fail, "KMS key "+s.KMSKey)
		unchanged()
	})
}

func TestRehearsalFailsOnThePreflightUnlessWaived(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		s.Take()
		s.EC2.Images.Edit(s.ImageID, func(image *fakeaws.Image) { image.State = "deregistered" })
		record := s.drill(drill.Failed)
		s.wantCheck(record, "launch", check.Fail, s.ImageID)
		s.wantCheck(record, "new-volumes", check.Pass, "")

		s.options.Restore.SkipChecks = []string{" launch "}
		record = s.drill(drill.Partial)
		s.wantText(record.Summary, "Failed but waived: launch.")
		if !slices.Equal(record.Waivers, []string{"launch"}) {
			t.Errorf("waivers = %q", record.Waivers)
		}
	})
}

func TestRehearsalOfASetThatWasRestored(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		s.options.Restore.Set = s.Take().ID
		plan, err := restore.Prepare(t.Context(), s.Target, s.options.Restore)
		s.Must(err)
		_, err = plan.Execute(t.Context())
		s.Must(err)
		unchanged := s.watchAccount()
		s.wantCheck(s.drill(drill.Partial), "new-volumes", check.Pass, "")
		unchanged()
	})
}

func TestInterruptedRehearsalDeletesItsVolumes(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		s.Take()
		s.Account.Configure(func(settings *fakeaws.Settings) { settings.VolumeTime = time.Minute })
		unchanged := s.watchAccount()
		ctx, interrupt := context.WithTimeout(t.Context(), 30*time.Second)
		defer interrupt()
		record, err := drill.Run(ctx, s.Target, s.options)
		if record.Verdict != drill.Interrupted || err == nil || stepNames(record) != "preflight, volumes" {
			t.Errorf("verdict %s after %s: %v", record.Verdict, stepNames(record), err)
		}
		unchanged()
		if got := s.stored(record.ID).Verdict; got != drill.Interrupted {
			t.Errorf("stored verdict = %s", got)
		}
	})
}

// A drill that can no longer reach AWS leaves what a killed one does: its volumes, and a lock that nobody renews.
func TestRehearsalSweepsUpAfterOneThatDied(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		s.Take()
		unchanged := s.watchAccount()
		s.onFirst("DeleteVolume", func() { s.Account.Inject(fakeaws.Fault{Action: "*"}) })
		s.drill(drill.Failed)
		if left := len(s.EC2.Volumes.All()); left != 12 {
			t.Fatalf("%d volumes, want the drill's six beside the live ones", left)
		}
		s.Account.ClearFaults()
		s.drill(drill.Partial)
		unchanged()
	})
}

func TestRehearsalsTakeTurns(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		s.Take()
		s.Account.Configure(func(settings *fakeaws.Settings) { settings.VolumeTime = 5 * time.Minute })
		first := make(chan error)
		go func() { _, err := drill.Run(t.Context(), s.Target, s.options); first <- err }()
		time.Sleep(time.Minute)
		if record, err := drill.Run(t.Context(), s.Target, s.options); record.Verdict != drill.Refused || !errors.Is(err, failure.ErrLocked) {
			t.Errorf("verdict %s: %v", record.Verdict, err)
		}
		s.Must(<-first)
	})
}

func TestRehearsalOnAnUnkindAccount(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(_ *testing.T, s *scene) {
		s.Take()
		unchanged := s.watchAccount()
		s.Account.Configure(func(settings *fakeaws.Settings) {
			settings.VolumeTime = 10 * time.Second
			settings.Unkindness = fakeaws.Unkindness{StaleRead: 0.2, Throttle: 0.1, LostReply: 0.1, Streak: 4}
		})
		for range 5 {
			time.Sleep(time.Minute)
			s.drill(drill.Partial)
			unchanged()
		}
	})
}

func dropLog(files engine.Files) {
	for name := range files {
		if strings.HasSuffix(name, ".wal") {
			delete(files, name)
		}
	}
}

func TestRehearsalRebuildsWhereARestoreWould(t *testing.T) {
	t.Parallel()
	s := sceneOf(t, realtest.New(t, sandbox.Spec{Masters: 1, Etcd: []string{"main"}}))
	s.options.Restore.Rebuild = nil
	set := s.Take()
	record := s.drill(drill.Passed)
	imported := slices.ContainsFunc(record.Steps, func(step drill.Step) bool { return step.Name == "import" })
	if left := s.EC2.Snapshots.All(); !imported || len(left) != 1 || record.Set.ID != set.ID {
		t.Errorf("steps %+v of set %s left %d snapshots", record.Steps, record.Set.ID, len(left))
	}

	s.Must(s.Damage(set.Snapshots[0].SnapshotID, sandbox.EmptyKeys))
	s.wantCheck(s.drill(drill.Failed), "contents", check.Fail, "bad-key-file")

	s.Account.Deny("", "ebs:StartSnapshot")
	if record, err := drill.Run(t.Context(), s.Target, s.options); record.Verdict != drill.Failed || !errors.Is(err, restore.ErrRebuild) {
		t.Errorf("a role that may not rebuild gives verdict %s: %v", record.Verdict, err)
	}
}
