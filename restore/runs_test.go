package restore_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

type preparer func(context.Context, volumes.Cluster, restore.Options) (*restore.Plan, error)

func (s *scene) execute(prepare preparer, o restore.Options) (*restore.Result, error) {
	plan, err := prepare(s.t.Context(), s.target, s.options(o))
	if err != nil {
		return nil, err
	}
	return plan.Execute(s.t.Context())
}

// interruptPlan executes a plan and presses Ctrl-C after the first call of action.
func (s *scene) interruptPlan(plan *restore.Plan, action string) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	s.when(action, cancel)
	if result, err := plan.Execute(ctx); err == nil || result.State != restore.Unfinished {
		s.t.Fatalf("interrupting gave %+v and %v", result, err)
	}
}

func (s *scene) advises(err error, commands ...string) {
	s.t.Helper()
	for _, command := range commands {
		if advice := strings.Join(failure.Steps(err), " "); !strings.Contains(advice, "`"+command+"`") {
			s.t.Errorf("%v: the advice lacks %s: %s", err, command, advice)
		}
	}
}

func (s *scene) journalKey(number string) string {
	return "lifeboat/" + s.Name + "/journals/00000" + number + ".json"
}

func TestAgainSelectsAnew(t *testing.T) {
	for _, action := range []string{"CreateVolume", "CompleteLifecycleAction"} {
		t.Run(action, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				time.Sleep(time.Minute)
				between := time.Now()
				time.Sleep(time.Minute)
				s.take()
				s.interruptPlan(s.prepare(restore.Options{Source: restore.Source{Name: "latest", Before: between}}), action)
				_, err := s.execute(restore.Prepare, restore.Options{Set: "latest", Again: true})
				s.must(err)
				s.holds("later")
			})
		})
	}
}

func TestARollbackThatWasThoughtBetterOfIsDiscarded(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		plan, err := restore.PrepareRollback(s.t.Context(), s.target, "", s.options(restore.Options{}))
		s.must(err)
		ctx, cancel := context.WithCancel(s.t.Context())
		defer cancel()
		s.Account.Configure(func(settings *fakeaws.Settings) {
			settings.After = func(fakeaws.Call) error {
				if len(s.Account.Objects(sandbox.Bucket, s.journalKey("2"))) > 0 {
					cancel()
				}
				return nil
			}
		})
		_, err = plan.Execute(ctx)
		s.advises(err, "lifeboat restore --abandon --yes")
		_, err = s.prune(0)
		s.advises(err, "lifeboat restore --abandon --yes")
		master := s.master(0).ID
		result, err := s.execute(restore.PrepareAbandon, restore.Options{})
		if err != nil || result.State != restore.Discarded || s.master(0).ID != master {
			s.t.Errorf("abandoning gave %+v and %v", result, err)
		}
		s.holds("saved")
	})
}

func TestARunThatTheClusterWentOnWithoutCanOnlyBeAbandoned(t *testing.T) {
	for name, recoverElsewhere := range map[string]func(*scene, restore.Options) (*restore.Result, error){
		"restore": (*scene).restore,
		"rollback": func(s *scene, o restore.Options) (*restore.Result, error) {
			return s.execute(func(ctx context.Context, c volumes.Cluster, o restore.Options) (*restore.Plan, error) {
				return restore.PrepareRollback(ctx, c, "", o)
			}, o)
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				s.interrupt("DeleteTags")
				_, err := s.execute(restore.PrepareAbandon, restore.Options{})
				s.fails(err, volumes.ErrRefused, "would leave the cluster broken")

				s.target.Store = "s3://" + sandbox.Bucket + "/elsewhere"
				_, err = recoverElsewhere(s, restore.Options{SkipChecks: []string{"store"}, MastersPerGroup: 1})
				s.must(err)
				s.MustPut("data", "since")
				s.target.Store = ""
				for _, access := range []restore.Access{{}, {CloudOnly: true}} {
					_, err = s.execute(restore.PrepareResume, restore.Options{Access: access})
					s.fails(err, volumes.ErrRefused, "is unfinished")
					s.advises(err, "lifeboat restore --abandon --yes")
				}
				s.abandonTwice()
				_, err = s.prune(0)
				s.must(err)
				s.holds("since")
			})
		})
	}
}

func TestRollbackRefusesBlankVolumes(t *testing.T) {
	for _, disaster := range []string{"quorum-lost", "blank-volumes", "terraform-recreated"} {
		t.Run(disaster, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				s.MustCause(disaster)
				for _, task := range s.mustRestore(restore.Options{}).Tasks {
					if task.ID == "go-back" {
						s.t.Errorf("the restore offers %s", task.Commands)
					}
				}
				time.Sleep(time.Hour)
				_, err := s.rollback("")
				s.fails(err, volumes.ErrRefused, "too many are blank")
				s.holds("saved")
			})
		})
	}
}

func TestRetiredVolumesStayUntilEtcdOrTheAPIHasBeenSeen(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		if result := s.mustRestore(restore.Options{Access: restore.Access{CloudOnly: true}}); !result.CloudOnly {
			s.t.Errorf("the result hides that only AWS was checked: %+v", result.Run)
		}
		if deleted, err := s.prune(0); err != nil || len(deleted) > 0 {
			s.t.Errorf("deleted %v: %v", deleted, err)
		}
		_, err := s.execute(restore.PrepareResume, restore.Options{})
		s.must(err)
		if deleted, err := s.prune(0); err != nil || len(deleted) != 6 {
			s.t.Errorf("once verified, deleted %v: %v", deleted, err)
		}
	})
}

func TestRollbackGoesByTheTagsWhenTheJournalIsGone(t *testing.T) {
	for name, run := range map[string]func(*scene){
		"while retiring": func(s *scene) { s.interrupt("DeleteTags") },
		"finished":       func(s *scene) { s.mustRestore(restore.Options{}) },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{Tags: map[string]string{"team": "a"}}, func(s *scene) {
				run(s)
				s.Account.DeleteObject(sandbox.Bucket, s.journalKey("1"))
				first := s.mustRollBack("")
				s.holds("later")
				for member, v := range s.live() {
					if old := s.old[member]; v.ID != old.ID || !maps.Equal(v.Tags, old.Tags) {
						s.t.Errorf("%s is back on %s with %v, want %s with %v", member, v.ID, v.Tags, old.ID, old.Tags)
					}
				}
				s.rollWorkers()
				if again := s.mustRollBack(""); again.ID != first.ID {
					s.t.Errorf("repeating the rollback began %s", again.ID)
				}
			})
		})
	}
}

func TestARunIsVerifiedAfterAMemberWasGivenABlankVolume(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.SetBoot(sandbox.Boot{Ready: 5 * time.Minute})
		_, err := s.restore(restore.Options{Wait: time.Minute})
		s.fails(err, volumes.ErrUnhealthy, "has given every member its volume")
		wedged := s.live()["main/b"]
		s.must(s.Replace(s.t.Context(), s.MasterGroups[1:2], func() error {
			s.EC2.Volumes.Delete(wedged.ID)
			s.EC2.Volumes.Add(fakeaws.Volume{Zone: wedged.Zone, Size: wedged.Size, Tags: wedged.Tags})
			return nil
		}))
		_, err = s.execute(restore.PrepareResume, restore.Options{})
		s.must(err)
		if deleted, err := s.prune(0); err != nil || len(deleted) != 6 {
			s.t.Errorf("deleted %v: %v", deleted, err)
		}
	})
}

func TestPruneCountsFromTheRetirement(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.interrupt("CreateVolume")
		time.Sleep(3 * time.Hour)
		s.mustRestore(restore.Options{})
		if deleted, err := s.prune(2 * time.Hour); err != nil || len(deleted) > 0 {
			s.t.Errorf("deleted %v, which were retired a moment ago: %v", deleted, err)
		}
	})
}

func TestAForgottenRunIsNotResumedByTheSameWords(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.interruptPlan(s.prepare(restore.Options{Set: "latest"}), "CreateVolume")
		time.Sleep(time.Hour)
		newer := s.take()
		_, err := s.execute(restore.Prepare, restore.Options{Set: "latest"})
		s.fails(err, volumes.ErrRefused, "this command would restore "+newer.ID)
		s.advises(err, "lifeboat restore --resume --yes", "lifeboat restore --abandon --yes")

		plan, err := restore.PrepareResume(s.t.Context(), s.target, s.options(restore.Options{}))
		s.must(err)
		s.finding(plan.Summary().Checks, "set", "pass", s.set.ID)
		s.finding(plan.Summary().Checks, "identity", "pass", "")
		if loses := plan.Summary().Loses; !strings.Contains(loses, "everything written after") {
			s.t.Errorf("the resume loses: %s", loses)
		}
	})
}

func TestTheLastRunNamesThePinsOfThoseItTookOverFrom(t *testing.T) {
	play(t, sandbox.Spec{Masters: 1}, func(s *scene) {
		time.Sleep(time.Minute)
		wrong := s.take()
		s.interruptPlan(s.prepare(restore.Options{Set: wrong.ID}), "DeleteTags")
		s.mustRestore(restore.Options{Again: true})
		var commands string
		for _, task := range s.mustRestore(restore.Options{Again: true}).Tasks {
			commands += strings.Join(task.Commands, "\n") + "\n"
		}
		for _, set := range []string{wrong.ID, s.set.ID} {
			if strings.Count(commands, "lifeboat unpin "+set) != 1 {
				s.t.Errorf("%s is not unpinned once:\n%s", set, commands)
			}
		}
	})
}

func TestOneFailingGroupInASharedZoneActivatesNobodyEarly(t *testing.T) {
	play(t, sandbox.Spec{Zones: 1, Members: []string{"1", "2", "3"}}, func(s *scene) {
		s.SetBoot(sandbox.Boot{Delay: time.Minute, Ready: time.Minute})
		s.when("CompleteLifecycleAction", func() { s.editGroup(0, func(g *fakeaws.Group) { g.Template.ID = "lt-gone" }) })
		result, err := s.restore(restore.Options{Wait: time.Minute})
		s.fails(err, volumes.ErrUnhealthy, "has given every member its volume")
		s.warned("cannot launch a master")
		if warnings := strings.Join(result.Warnings, "\n"); strings.Contains(warnings, "was not seen to serve") {
			s.t.Errorf("warnings: %s", warnings)
		}
	})
}

func TestARestoreReadsEachFactOnce(t *testing.T) {
	play(t, sandbox.Spec{Masters: 1}, func(s *scene) {
		count := func(action, param string) int {
			return len(slices.DeleteFunc(s.Account.Calls(), func(c fakeaws.Call) bool {
				return c.Action != action || !slices.Contains(slices.Collect(maps.Values(c.Params)), param)
			}))
		}
		s.Account.ClearCalls()
		plan := s.prepare(restore.Options{Set: "latest"})
		inventories := count("DescribeVolumes", "tag:lifeboat/cluster")
		_, err := plan.Execute(s.t.Context())
		s.must(err)
		specs, listings := count("GetObject", s.Name+"/config"), count("DescribeSnapshots", "tag:lifeboat/cluster")
		if specs != 1 || listings != 1 || inventories != 1 {
			s.t.Errorf("read the spec %d times, the snapshots %d times, and while planning the volumes %d times", specs, listings, inventories)
		}
	})
}

// abandonTwice asserts that abandoning can be repeated, and writes nothing but a journal that older releases refuse.
func (s *scene) abandonTwice() {
	s.Account.ClearCalls()
	for range 2 {
		result, err := s.execute(restore.PrepareAbandon, restore.Options{})
		if err != nil || result.State != restore.Abandoned {
			s.t.Fatalf("abandoning gave %+v and %v", result, err)
		}
	}
	for _, call := range s.changes() {
		if call.Action != "PutObject" {
			s.t.Errorf("abandoning called %s", call.Action)
		}
	}
}
