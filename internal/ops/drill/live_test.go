package drill_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

var canaryNames = []string{"lifeboat-drill-first", "lifeboat-drill-second"}

func live(t *testing.T, test func(*testing.T, *scene)) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		s.options.Live = true
		test(t, s)
	})
}

func (s *scene) withAPI(do func(*apiserver.Client)) {
	probe, err := health.New(s.T.Context(), s.Target, s.options.Restore.Access)
	s.Must(err)
	defer probe.Close()
	api, err := probe.API()
	s.Must(err)
	do(api)
}

func (s *scene) wantNoCanary() {
	s.T.Helper()
	s.withAPI(func(api *apiserver.Client) {
		for _, name := range canaryNames {
			if _, err := api.ConfigMap(s.T.Context(), "kube-system", name); !errors.Is(err, apiserver.ErrNotFound) {
				s.T.Errorf("%s: %v, want it gone", name, err)
			}
		}
	})
}

func (s *scene) liveVolumes() (ids []string) {
	for _, v := range s.Volumes() {
		ids = append(ids, v.ID)
	}
	return ids
}

// capture snapshots every live volume behind lifeboat's back, and returns the contents by volume.
func (s *scene) capture() map[string]fakeaws.Content {
	time.Sleep(time.Minute) // EC2 limits how often a volume is snapshotted
	contents := map[string]fakeaws.Content{}
	for _, id := range s.liveVolumes() {
		made, err := ec2.NewFromConfig(s.Config()).CreateSnapshot(s.T.Context(), &ec2.CreateSnapshotInput{VolumeId: &id})
		if err != nil {
			s.T.Error(err)
			continue
		}
		snap, _ := s.EC2.Snapshots.Get(*made.SnapshotId)
		contents[id] = snap.Content
	}
	return contents
}

// substituteAtPlan gives the drill's snapshots other contents just before they are restored.
func (s *scene) substituteAtPlan(contents func() map[string]fakeaws.Content) {
	s.onFirst("UpdateAutoScalingGroup", func() {
		others := contents()
		for _, snap := range s.EC2.Snapshots.All() {
			s.EC2.Snapshots.Edit(snap.ID, func(snap *fakeaws.Snapshot) { snap.Content = others[snap.VolumeID] })
		}
	})
}

func TestLiveDrillOnRealEtcd(t *testing.T) {
	t.Parallel()
	s := sceneOf(t, realtest.New(t, sandbox.Spec{Masters: 1}))
	s.options.Live = true
	s.MustPut("data", "kept")
	s.wantCheck(s.drill(drill.Passed), "contents", check.Pass, "")
	s.wantNoCanary()
	if got := s.MustGet("data"); got != "kept" {
		t.Errorf("data = %q", got)
	}
}

func TestLiveDrillMeasuresARealRestore(t *testing.T) {
	live(t, func(t *testing.T, s *scene) {
		s.options.MaxRPO, s.options.MaxRTO = time.Hour, 10*time.Minute
		s.Take()
		time.Sleep(40 * time.Minute)
		s.Account.Configure(func(settings *fakeaws.Settings) { settings.SnapshotTime = 2 * time.Minute })
		s.SetBoot(sandbox.Boot{Delay: 20 * time.Second}, "a", "b", "c")
		s.withAPI(func(api *apiserver.Client) { // what a killed drill left
			for _, name := range canaryNames {
				s.Must(api.CreateConfigMap(t.Context(), "kube-system", name, map[string]string{"drill": "killed"}))
			}
		})
		old := s.liveVolumes()

		record := s.drill(drill.Passed)
		s.wantNoCanary()
		if slices.ContainsFunc(s.liveVolumes(), func(id string) bool { return slices.Contains(old, id) }) {
			t.Error("an old volume is still live")
		}
		const steps = "admit, first canary, snapshot, second canary, plan, lock, stage, stop, detach, retire, release, start, join, verify, canaries, clean-up"
		if got := stepNames(record); got != steps {
			t.Errorf("steps = %s", got)
		}
		if point := record.RecoveryPoint.Value(); point.Round(time.Minute) != 40*time.Minute {
			t.Errorf("recovery point %s, want the age of the set from before the drill", point)
		}
		lost, recovery, down := record.WritesLost(), record.RecoveryTime.Value(), record.Downtime()
		if lost < 2*time.Minute || lost > 3*time.Minute || down < 20*time.Second || recovery < down-time.Millisecond || recovery > time.Minute {
			t.Errorf("writes lost %s, recovery time %s, downtime %s", lost, recovery, down)
		}
		if len(record.Tasks) == 0 || record.Restore == "" || s.stored(record.ID).Verdict != drill.Passed {
			t.Errorf("record = %+v", record)
		}

		s.options.MaxRTO = 15 * time.Second
		record = s.drill(drill.Failed)
		s.wantCheck(record, "recovery-time", check.Fail, "over the target of 15s")
		s.wantCheck(record, "second-canary", check.Pass, "")
	})
}

// reviveOldVolumes has Terraform put the old volumes' tags back once the drill is in
// a step, and new masters mount those volumes before lifeboat looks again.
func (s *scene) reviveOldVolumes(step string) {
	s.Prefer(s.liveVolumes()...)
	var once sync.Once
	s.Target.Progress = func(e volumes.Event) {
		if e.Step != step {
			return
		}
		once.Do(func() {
			s.TerraformApply()
			for _, instance := range s.EC2.Instances.All() {
				if instance.Group != s.WorkerGroup.Name {
					s.EC2.Terminate(instance.ID)
				}
			}
			time.Sleep(time.Minute)
		})
	}
}

func TestLiveDrillFailsWhenTheOldVolumesComeBack(t *testing.T) {
	live(t, func(t *testing.T, s *scene) {
		s.options.Restore.Wait = 70 * time.Second
		s.reviveOldVolumes("verify")
		record := s.drill(drill.Failed)
		s.wantCheck(record, "first-canary", check.Pass, "")
		s.wantCheck(record, "second-canary", check.Fail, "still there")
		s.wantNoCanary()
		if record.RecoveryTime.Seconds != nil || !record.StillDown() {
			t.Error("a recovery is claimed")
		}
	})
}

func TestLiveDrillRecordsARestoreThatHadToGoBack(t *testing.T) {
	live(t, func(t *testing.T, s *scene) {
		s.reviveOldVolumes("start")
		record := s.drill(drill.Passed)
		s.wantText(strings.Join(record.Warnings, " "), "Someone may have run kops or Terraform")
		if steps := stepNames(record); strings.Count(steps, "start") != 2 || record.Downtime() < time.Minute {
			t.Errorf("down for %s in: %s", record.Downtime(), steps)
		}
	})
}

// In both cases the restore is verified, and only the canaries can tell.
func TestLiveDrillFailsOnTheWrongData(t *testing.T) {
	t.Run("newer than the set", func(t *testing.T) {
		live(t, func(_ *testing.T, s *scene) {
			s.substituteAtPlan(s.capture)
			record := s.drill(drill.Failed)
			s.wantCheck(record, "restore", check.Pass, "")
			s.wantCheck(record, "second-canary", check.Fail, "rollback --to "+record.Restore)
			s.wantNoCanary()
			if record.RecoveryTime.Seconds != nil {
				s.T.Error("a recovery time is claimed")
			}
		})
	})
	t.Run("older than the set", func(t *testing.T) {
		live(t, func(_ *testing.T, s *scene) {
			older := s.capture()
			s.substituteAtPlan(func() map[string]fakeaws.Content { return older })
			record := s.drill(drill.Failed)
			s.wantCheck(record, "first-canary", check.Fail, "is gone")
			s.wantCheck(record, "second-canary", check.Pass, "")
		})
	})
}

func TestLiveDrillRefuses(t *testing.T) {
	for id, cause := range map[string]func(*scene){
		"api":           func(s *scene) { s.MustCause("quorum-lost") },
		"launch":        func(s *scene) { s.EC2.Images.Edit(s.ImageID, func(i *fakeaws.Image) { i.State = "deregistered" }) },
		"canary-access": func(s *scene) { s.options.Restore.Access.CloudOnly = true },
	} {
		t.Run(id, func(t *testing.T) {
			live(t, func(t *testing.T, s *scene) {
				cause(s)
				s.Account.ClearCalls()
				s.wantCheck(s.drill(drill.Refused), id, check.Fail, "")
				if record, err := drill.Preview(t.Context(), s.Target, s.options); record.Verdict != drill.Refused || !errors.Is(err, failure.ErrRefused) {
					t.Errorf("preview: %s: %v", record.Verdict, err)
				}
				s.wantNoChangingCall()
			})
		})
	}
}

func TestPreviewChangesNothing(t *testing.T) {
	live(t, func(t *testing.T, s *scene) {
		s.withAPI(func(api *apiserver.Client) {
			s.Must(api.CreateConfigMap(t.Context(), "kube-system", canaryNames[1], nil))
			s.Account.ClearCalls()
			record, err := drill.Preview(t.Context(), s.Target, s.options)
			s.Must(err)
			s.wantText(record.Summary, "real downtime")
			s.wantNoChangingCall()
			_, first := api.ConfigMap(t.Context(), "kube-system", canaryNames[0])
			_, second := api.ConfigMap(t.Context(), "kube-system", canaryNames[1])
			if !errors.Is(first, apiserver.ErrNotFound) || second != nil {
				t.Errorf("the preview wrote or removed a canary: %v, %v", first, second)
			}
		})
	})
}

func TestLiveDrillStopsBeforeDowntime(t *testing.T) {
	for _, action := range []string{"ec2:CreateSnapshot", "ec2:CreateVolume", "autoscaling:UpdateAutoScalingGroup"} {
		t.Run(action, func(t *testing.T) {
			live(t, func(t *testing.T, s *scene) {
				old := s.liveVolumes()
				s.Account.Deny("", action)
				record := s.drill(drill.Failed)
				s.wantNoCanary()
				if record.Downtime() != 0 || record.RecoveryPoint.Seconds != nil || !slices.Equal(old, s.liveVolumes()) || s.Healthy(t.Context()) != nil {
					t.Errorf("the cluster was touched: %s", stepNames(record))
				}
			})
		})
	}
}

func TestInterruptedLiveDrillSaysHowToGoOn(t *testing.T) {
	for step, next := range map[string]string{"stage": "lifeboat restore --abandon --yes", "stop": "lifeboat rollback --yes"} {
		t.Run(step, func(t *testing.T) {
			live(t, func(t *testing.T, s *scene) {
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				s.Account.Configure(func(settings *fakeaws.Settings) { settings.VolumeTime = 10 * time.Second })
				watched := s.Target
				watched.Progress = func(e volumes.Event) {
					if e.Step == step {
						interrupt()
					}
				}
				record, err := drill.Run(ctx, watched, s.options)
				if record.Verdict != drill.Interrupted || err == nil || record.RecoveryTime.Seconds != nil {
					t.Fatalf("verdict %s: %v", record.Verdict, err)
				}
				for _, text := range []string{"lifeboat restore --resume --yes", "the drill", next} {
					s.wantText(strings.Join(failure.Steps(err), " "), text)
					s.wantText(s.stored(record.ID).Next, text)
				}
				s.wantText(s.drill(drill.Refused).Summary, "is unfinished")

				plan, err := restore.PrepareRollback(t.Context(), s.Target, "", s.options.Restore)
				s.Must(err)
				_, err = plan.Execute(t.Context())
				s.Must(err)
				s.drill(drill.Passed)
				s.wantNoCanary()
			})
		})
	}
}
