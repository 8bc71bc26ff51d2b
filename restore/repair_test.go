package restore_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (s *scene) repair(member string) (*restore.Result, error) {
	plan, err := restore.PrepareRepair(s.t.Context(), s.target, member, s.options(restore.Options{}))
	if err != nil {
		return nil, err
	}
	return plan.Execute(s.t.Context())
}

func TestRepairReplacesOneMemberAndLosesNothing(t *testing.T) {
	for name, spec := range map[string]sandbox.Spec{"a zone each": {}, "one zone": {Zones: 1}, "five masters": {Masters: 5, APIServers: 1}} {
		t.Run(name, func(t *testing.T) {
			play(t, spec, func(s *scene) {
				s.Account.ClearCalls()
				result, err := s.repair(" main/b/ ")
				s.must(err)
				s.holds("later")
				s.replacedOnly("main/b")
				if result.Kind != "repair" || result.State != "verified" || slices.ContainsFunc(result.Tasks, func(task restore.Task) bool { return task.ID == "workers" || task.ID == "go-back" }) {
					s.t.Errorf("result = %+v", result)
				}

				// The same command again only verifies, and the sets from before still count.
				if again, err := s.repair("main/b"); err != nil || again.Action != "verify" {
					s.t.Errorf("the repeat gives %+v, %v", again, err)
				}
				latest, err := snapshot.Select(s.t.Context(), s.target, snapshot.Latest, time.Time{})
				if err != nil || latest.Set.ID != s.set.ID {
					s.t.Errorf("latest = %+v, %v", latest, err)
				}
				_, err = s.rollback(result.ID)
				s.fails(err, volumes.ErrRefused, "a repair cannot be rolled back")
			})
		})
	}
}

func TestRepairGivesAVolumeToAMemberThatHasNone(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.lose("main/b")
		time.Sleep(time.Minute)
		_, err := s.repair("main/b")
		s.must(err)
		s.holds("later")
	})
}

func TestRepairRefusesAndChangesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		spec  sandbox.Spec
		cause func(*scene)
		says  string
	}{
		"another master is down": {cause: func(s *scene) { s.MustCause("zone-down") }, says: "main would keep only 1 of its 3 members"},
		"another etcd is at risk": {cause: func(s *scene) {
			s.lose("events/a")
			time.Sleep(time.Minute)
		}, says: "would keep only 1 of its 3 members"},
		"nothing serves":   {cause: func(s *scene) { s.MustCause("quorum-lost") }, says: "no member of main is seen to serve"},
		"one master":       {spec: sandbox.Spec{Members: []string{"b"}}, says: "only one member"},
		"old etcd-manager": {spec: sandbox.Spec{Kops: "1.30.0"}, says: "may not remove the old member"},
		"protokube":        {spec: sandbox.Spec{Kops: sandbox.KopsProtokube}, says: "protokube"},
		"no marker":        {cause: func(s *scene) { s.Account.DeleteObject(sandbox.Bucket, s.MarkerKey("events")) }, says: "etcd-cluster-created is missing"},
		"image gone":       {cause: func(s *scene) { s.MustCause("ami-gone") }, says: "AMI"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, tc.spec, func(s *scene) {
				if tc.cause != nil {
					tc.cause(s)
				}
				s.Account.ClearCalls()
				_, err := s.repair("main/b")
				s.fails(err, volumes.ErrRefused, tc.says)
				if changes := s.changes(); len(changes) > 0 {
					s.t.Errorf("changes: %+v", changes)
				}
			})
		})
	}
}

func TestRepairLooksAtTheQuorumAgainBeforeItStopsTheMaster(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		plan, err := restore.PrepareRepair(s.t.Context(), s.target, "main/b", s.options(restore.Options{}))
		s.must(err)
		s.finding(plan.Summary().Checks, check.Quorum, check.Pass, "events keeps its quorum on events/a, events/c")
		master := s.master(1).ID
		s.MustCause("zone-down")
		result, err := plan.Execute(s.t.Context())
		s.fails(err, volumes.ErrRefused, "would keep only 1 of its 3 members")
		if result.State != "discarded" || s.master(1).ID != master || len(s.Volumes()) != len(s.old) {
			s.t.Errorf("the run is %s, on master %s, with %d volumes", result.State, s.master(1).ID, len(s.Volumes()))
		}
	})
}

func TestRepairNamesTheMembers(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		for _, typed := range []string{"", "b", "main/z", "main/b/c"} {
			_, err := s.repair(typed)
			s.fails(err, volumes.ErrUsage, "has no member")
			if !strings.Contains(strings.Join(failure.Steps(err), " "), "main/a, main/b") {
				s.t.Errorf("%q: %v", typed, err)
			}
		}
	})
}

func TestARepairDoesNotHideTheRestoreBeforeIt(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		s.MustPut("data", "since")
		time.Sleep(time.Minute)
		between := s.take()
		_, err := s.repair("main/b")
		s.must(err)

		s.rollWorkers()
		if result, err := s.restore(restore.Options{}); err != nil || result.Action != "verify" {
			s.t.Errorf("repeating the restore gives %+v, %v", result, err)
		}
		s.holds("since")
		if latest, err := snapshot.Select(s.t.Context(), s.target, snapshot.Latest, time.Time{}); err != nil || latest.Set.ID != between.ID {
			s.t.Errorf("latest = %+v, %v", latest, err)
		}
		s.mustRollBack("")
		s.holds("later")
	})
}

func TestAResumedRepairGivesBackAMemberThatIsNeeded(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		ctx, interrupt := context.WithCancel(s.t.Context())
		defer interrupt()
		target := s.target
		target.Progress = func(e volumes.Event) {
			if e.Step == "detach" {
				interrupt()
			}
		}
		plan, err := restore.PrepareRepair(ctx, target, "main/b", s.options(restore.Options{}))
		s.must(err)
		if _, err := plan.Execute(ctx); err == nil {
			s.t.Fatal("the repair was not interrupted")
		}
		if set := s.take(); set.During != "" {
			s.t.Errorf("the set is marked with %s", set.During)
		}
		s.editGroup(2, func(g *fakeaws.Group) { g.Min, g.Max, g.Desired = 0, 0, 0 })
		time.Sleep(10 * time.Minute)

		_, err = s.repair("main/b")
		s.fails(err, nil, "no member of main is seen to serve")
		time.Sleep(5 * time.Minute)
		if got := s.MustGet("data"); got != "later" || s.live()["main/b"].ID != s.old["main/b"].ID {
			s.t.Errorf("the cluster holds %q, with main/b on %s", got, s.live()["main/b"].ID)
		}
	})
}

// replacedOnly asserts that one member has a new volume, and that one group was stopped.
func (s *scene) replacedOnly(repaired string) {
	for member, v := range s.live() {
		if kept := v.ID == s.old[member].ID; kept == (member == repaired) {
			s.t.Errorf("%s has volume %s, and had %s", member, v.ID, s.old[member].ID)
		}
	}
	stopped := slices.DeleteFunc(s.changes(), func(c fakeaws.Call) bool { return c.Params["DesiredCapacity"] != "0" })
	if len(stopped) != 1 {
		s.t.Errorf("groups were set to zero by %+v", stopped)
	}
}

func TestRepairInTheMiddleOfAnUpgradeWaitsForTheVersionThatRuns(t *testing.T) {
	play(t, sandbox.Spec{EtcdVersion: "3.6.6"}, func(s *scene) {
		_, err := s.Backup(s.t.Context())
		s.must(err)
		putState(controlSpec, `{"memberCount": 3, "etcdVersion": "3.6.12"}`)(s)
		_, err = s.repair("main/b")
		s.fails(err, volumes.ErrRefused, "is set to etcd 3.6.12, and etcd-manager's newest backup is of 3.6.6")

		s.must(s.Upgrade("", "3.6.6"))
		_, err = s.repair("main/b")
		s.must(err)
	})
}

func TestNoRunStartsWhereEtcdIsNotOnMasters(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		s.editGroup(2, func(g *fakeaws.Group) {
			delete(g.Tags, "k8s.io/role/master")
			delete(g.Tags, "k8s.io/role/control-plane")
			g.Tags["k8s.io/role/etcd"] = "1"
		})
		s.Account.ClearCalls()
		const says = "runs etcd and is not a master group"
		_, err := s.restore(restore.Options{Again: true})
		s.fails(err, volumes.ErrRefused, says)
		_, err = s.rollback("")
		s.fails(err, volumes.ErrRefused, says)
		_, err = s.repair("main/b")
		s.fails(err, volumes.ErrRefused, says)
		if changes := s.changes(); len(changes) > 0 {
			s.t.Errorf("changes: %+v", changes)
		}
	})
}
