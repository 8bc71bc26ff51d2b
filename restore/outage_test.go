package restore_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

// when calls do once, after the first changing call of this action.
func (s *scene) when(action string, do func()) {
	var once sync.Once
	s.Account.Configure(func(settings *fakeaws.Settings) {
		settings.After = func(c fakeaws.Call) error {
			if c.Action == action && c.Mutating {
				once.Do(do)
			}
			return nil
		}
	})
}

// interrupt starts a restore and presses Ctrl-C after the first call of action.
func (s *scene) interrupt(action string) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	s.when(action, cancel)
	result, err := s.prepare(restore.Options{}).Execute(ctx)
	if !errors.Is(err, context.Canceled) || result.State != "unfinished" {
		s.t.Fatalf("interrupting gave %+v and %v", result, err)
	}
}

func stepTime(result *restore.Result, name string) time.Duration {
	step := result.Steps[slices.IndexFunc(result.Steps, func(s restore.Step) bool { return s.Name == name })]
	return step.Ended.Sub(step.Started)
}

func TestOnlyKopsOwnHookIsCompleted(t *testing.T) {
	t.Run("kops's", func(t *testing.T) {
		play(t, sandbox.Spec{}, func(s *scene) {
			if took := stepTime(s.mustRestore(restore.Options{}), "stop"); took > 10*time.Second {
				s.t.Errorf("stopping took %s of simulated time", took)
			}
		})
	})
	t.Run("someone else's", func(t *testing.T) {
		play(t, sandbox.Spec{}, func(s *scene) {
			s.editGroup(0, func(g *fakeaws.Group) {
				g.Hooks = append(g.Hooks, fakeaws.Hook{Name: "ship-logs", Timeout: 2 * time.Minute})
			})
			result := s.mustRestore(restore.Options{})
			s.finding(result.Preflight, "groups", "warn", "ship-logs")
			if took := stepTime(result, "stop"); took < 2*time.Minute || took > 3*time.Minute {
				s.t.Errorf("stopping took %s of simulated time, want the hook's two minutes", took)
			}
		})
	})
	t.Run("not permitted", func(t *testing.T) {
		play(t, sandbox.Spec{}, func(s *scene) {
			s.Account.Deny("", "autoscaling:CompleteLifecycleAction")
			s.mustRestore(restore.Options{})
			s.warned("may have to wait out")
		})
	})
}

func TestAStuckVolumeIsForcedOnlyOnRequest(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		stuck := s.old["main/a"].ID
		s.EC2.Volumes.Edit(stuck, func(v *fakeaws.Volume) { v.Attachment.Stuck = true })
		_, err := s.restore(restore.Options{})
		s.fails(err, nil, stuck+" is still attached")
		if slices.ContainsFunc(s.changes(), func(c fakeaws.Call) bool { return c.Params["Force"] == "true" }) {
			s.t.Error("a detach was forced")
		}
		s.mustRestore(restore.Options{ForceDetach: true})
	})
}

func TestSlowMastersEndInSuccess(t *testing.T) {
	for name, boot := range map[string]sandbox.Boot{
		"slow to turn Ready": {Delay: time.Minute, Ready: 11 * time.Minute},
		"slow to mount":      {Delay: 10 * time.Minute, Ready: 11 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				s.SetBoot(boot)
				if result := s.mustRestore(restore.Options{}); len(result.Warnings) > 0 {
					s.t.Errorf("warnings: %v", result.Warnings)
				}
			})
		})
	}
}

func TestMastersThatNeverComeEndWithAdvice(t *testing.T) {
	for name, test := range map[string]struct {
		cause func(*scene)
		says  string
	}{
		"never Ready": {func(s *scene) { s.SetBoot(sandbox.Boot{Ready: sandbox.Never}) }, ""},
		"never boot":  {func(s *scene) { s.SetBoot(sandbox.Boot{Delay: sandbox.Never, Ready: sandbox.Never}) }, "15m0s have passed"},
		"cannot launch": {func(s *scene) {
			s.when("CompleteLifecycleAction", func() { s.EC2.Images.Edit(s.ImageID, func(i *fakeaws.Image) { i.State = "deregistered" }) })
		}, "cannot launch"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				test.cause(s)
				result, err := s.restore(restore.Options{})
				s.fails(err, volumes.ErrUnhealthy, "has given every member its volume")
				if result.State != "unverified" {
					s.t.Errorf("state %s", result.State)
				}
				s.replacedAlike() // nobody is held back, and nothing was rolled back
				if test.says != "" {
					s.warned(test.says)
				}
			})
		})
	}
}

func TestWithNoWayToSeeTheQuorumTheLateMembersWaitToSettle(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		result := s.mustRestore(restore.Options{Settle: 2 * time.Minute, Access: restore.Access{CloudOnly: true}})
		s.warned("has had its volumes for 2m0s")
		if took := stepTime(result, "join"); took < 2*time.Minute || took > 3*time.Minute {
			s.t.Errorf("joining took %s of simulated time", took)
		}
	})
}

func TestRollbackBeforeTheOutageOnlyDiscards(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		time.Sleep(time.Minute)
		s.MustPut("data", "since")
		s.set = s.take()
		master, count := s.master(0).ID, len(s.EC2.Volumes.All())
		s.interrupt("CreateVolume")
		for range 2 { // the second must not go on to undo the first restore
			if result := s.mustRollBack(""); result.State != "discarded" {
				s.t.Errorf("state %s", result.State)
			}
		}
		if s.master(0).ID != master || len(s.EC2.Volumes.All()) != count {
			s.t.Errorf("master %s is now %s; %d volumes are now %d", master, s.master(0).ID, count, len(s.EC2.Volumes.All()))
		}
		s.holds("since")
	})
}

func TestAResumeBeforeTheOutageRepeatsThePreflight(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.interrupt("CreateVolume")
		s.MustCause("ami-gone")
		_, err := s.restore(restore.Options{})
		s.fails(err, volumes.ErrRefused, "no longer published")
	})
}

func TestAnotherStoreIsRefused(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.interrupt("CreateVolume")
		s.target.Store = "s3://" + sandbox.Bucket + "/elsewhere"
		_, err := s.restore(restore.Options{})
		s.fails(err, volumes.ErrRefused, "whose journal is in s3://kops-state/lifeboat/"+s.Name)
		s.target.Store = "s3://kops-state/lifeboat/" + s.Name + "/"
		s.mustRestore(restore.Options{})
	})
}

func TestAnotherSetTakesOverOnlyWhenTold(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		time.Sleep(time.Minute)
		good := s.set
		s.set = s.take()
		s.interrupt("DeleteTags")
		s.set = good
		_, err := restore.Prepare(s.t.Context(), s.target, s.options(restore.Options{}))
		s.fails(err, volumes.ErrRefused, "is unfinished, in step retire")
		s.mustRestore(restore.Options{Again: true})
		s.replacedAlike()
		s.mustRollBack("")
		if got, want := s.live()["main/a"].ID, s.old["main/a"].ID; got != want {
			s.t.Errorf("main/a is back on %s, want %s", got, want)
		}
		s.holds("later")
	})
}

func TestRollbackWithOneOldVolumeGone(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		s.EC2.Volumes.Delete(s.old["main/a"].ID)
		s.finding(s.mustRollBack("").Preflight, "old-volumes", "warn", "main/a gets a blank volume")
		s.holds("later")
	})
}

func TestRollbackHasItsOwnPreflight(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		s.MustCause("ami-gone")
		_, err := s.rollback("")
		s.fails(err, volumes.ErrRefused, "no longer published")
		_, err = s.rollback("restore-1")
		s.fails(err, volumes.ErrRefused, "no run has the id")
	})
}
