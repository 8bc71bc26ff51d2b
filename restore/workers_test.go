package restore_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
)

var withAPIServers = sandbox.Spec{Masters: 1, Etcd: []string{"main"}, Workers: 1, APIServers: 2}

func (s *scene) ids(g sandbox.Group) (ids []string) {
	for _, instance := range s.Instances(g) {
		ids = append(ids, instance.ID)
	}
	return ids
}

func workersTask(tasks []restore.Task) (commands []string) {
	for _, task := range tasks {
		if task.ID == "workers" {
			commands = task.Commands
		}
	}
	return commands
}

func (s *scene) saysOneOf(texts []string, want string) {
	s.t.Helper()
	if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, want) }) {
		s.t.Errorf("none of %q says %q", texts, want)
	}
}

// hasNewAPIServers asserts that the group is back at its size, with none of its old instances.
func (s *scene) hasNewAPIServers(old []string) {
	s.t.Helper()
	now := s.ids(s.APIServerGroup)
	if len(now) != len(old) || slices.ContainsFunc(now, func(id string) bool { return slices.Contains(old, id) }) {
		s.t.Errorf("the API servers were %v, and are %v", old, now)
	}
}

func TestAPIServersStopWithTheMasters(t *testing.T) {
	play(t, withAPIServers, func(s *scene) {
		old := s.ids(s.APIServerGroup)
		s.saysOneOf(s.prepare(restore.Options{}).Summary().Notes, s.APIServerGroup.Name+" stop with the masters")
		var duringSwap []string
		s.when("DeleteTags", func() { duringSwap = s.ids(s.APIServerGroup) })
		began := time.Now()
		result := s.mustRestore(restore.Options{})
		if len(duringSwap) > 0 || time.Since(began) > 4*time.Minute {
			s.t.Errorf("%v ran while the volumes were swapped, and the run took %s", duringSwap, time.Since(began))
		}
		s.hasNewAPIServers(old)
		s.saysOneOf(workersTask(result.Tasks), "--instance-group-roles node ")

		old = s.ids(s.APIServerGroup)
		s.mustRollBack("")
		s.hasNewAPIServers(old)
	})
}

func TestARunThatTakesOverStartsTheAPIServers(t *testing.T) {
	play(t, withAPIServers, func(s *scene) {
		old := s.ids(s.APIServerGroup)
		s.interrupt("DeleteTags")
		journal, _ := s.Account.Object(sandbox.Bucket, "lifeboat/"+s.Name+"/journals/000001.json")
		if strings.Contains(string(journal.Body), `"format": 1,`) {
			s.t.Error("a lifeboat that would leave the API servers at zero can resume this journal")
		}
		s.mustRollBack("")
		s.hasNewAPIServers(old)
	})
}

func TestAPIServersThatCannotBeStoppedAreLeftToTheOperator(t *testing.T) {
	for name, cause := range map[string]func(*scene){
		"denied": func(s *scene) {
			s.Account.Inject(fakeaws.Fault{Action: "UpdateAutoScalingGroup", Code: "AccessDenied", Match: func(c fakeaws.Call) bool {
				return strings.Contains(c.Params["AutoScalingGroupName"], ".apiservers.")
			}})
		},
		"could not launch": func(s *scene) {
			s.EC2.Groups.Edit(s.APIServerGroup.Name, func(g *fakeaws.Group) { g.Suspended = []string{"Launch"} })
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, withAPIServers, func(s *scene) {
				cause(s)
				old := s.ids(s.APIServerGroup)
				result := s.mustRestore(restore.Options{})
				warnings := result.Warnings
				for _, c := range result.Preflight {
					warnings = append(warnings, c.Detail)
				}
				s.saysOneOf(warnings, "keep running")
				s.saysOneOf(workersTask(result.Tasks), "--instance-group-roles apiserver,node ")
				if now := s.ids(s.APIServerGroup); !slices.Equal(now, old) || len(result.Warnings) > 1 {
					s.t.Errorf("the API servers were %v, and are %v; warnings: %q", old, now, result.Warnings)
				}
			})
		})
	}
}

// addWorker returns the id of a worker that has just joined.
func (s *scene) addWorker() string {
	old := s.ids(s.WorkerGroup)
	s.EC2.Groups.Edit(s.WorkerGroup.Name, func(g *fakeaws.Group) { g.Max++; g.Desired++ })
	time.Sleep(2 * time.Minute)
	s.MustBeHealthy()
	return slices.DeleteFunc(s.ids(s.WorkerGroup), func(id string) bool { return slices.Contains(old, id) })[0]
}

func TestWorkersThatAreNewerThanTheSet(t *testing.T) {
	for name, cloudOnly := range map[string]bool{"as the API shows them": false, "by their launch times": true} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{Masters: 1, Etcd: []string{"main"}}, func(s *scene) {
				time.Sleep(time.Hour)
				newer, karpenters := s.addWorker(), s.addWorker()
				s.EC2.Instances.Edit(karpenters, func(i *fakeaws.Instance) { i.Tags["karpenter.sh/nodepool"] = "default" })
				if !cloudOnly { // it had not joined yet when the set was taken
					s.EC2.Instances.Edit(newer, func(i *fakeaws.Instance) { i.Launched = s.set.Time.Add(-time.Second) })
				}
				options := s.options(restore.Options{})
				if cloudOnly {
					options.Access = restore.Access{CloudOnly: true}
				}
				plan, err := restore.Prepare(s.t.Context(), s.target, options)
				s.must(err)
				s.saysOneOf(plan.Summary().Notes, "1 of 4 workers, under Karpenter")
				if cloudOnly {
					s.saysOneOf(plan.Summary().Notes, "1 of 4 workers. Such a worker has no Node")
				}
				result, err := plan.Execute(s.t.Context())
				s.must(err)
				target := " --name " + s.Name + " --state " + sandbox.StateStore
				want := []string{
					"kops delete instance " + newer + target + " --cloudonly --yes",
					"kops rolling-update cluster" + target + " --instance-group-roles node --force --yes",
				}
				if got := workersTask(result.Tasks); !slices.Equal(got, want) {
					s.t.Errorf("the commands are %q, want %q", got, want)
				}

				s.EC2.Terminate(newer)
				time.Sleep(time.Minute)
				journals, err := restore.Status(s.t.Context(), s.target)
				s.must(err)
				if got := workersTask(journals.Tasks); !slices.Equal(got, want[1:]) {
					s.t.Errorf("once that worker is gone the commands are %q", got)
				}
			})
		})
	}
}

func TestWhatSlowsTheStopIsSaidBeforehand(t *testing.T) {
	play(t, oneMaster, func(s *scene) {
		s.editGroup(0, func(g *fakeaws.Group) {
			g.ProtectNew = true
			g.LoadBalancers, g.DrainTime = []string{"api-sandbox"}, 5*time.Minute
		})
		checks := s.mustRestore(restore.Options{}).Preflight
		s.finding(checks, "groups", "warn", "Classic Load Balancer api-sandbox")
		if fix := s.finding(checks, "groups", "warn", "protects new masters").Fix; !strings.Contains(fix, "administrator") {
			s.t.Errorf("the fix is %q", fix)
		}

		ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
		defer cancel()
		_, err := s.prepare(restore.Options{Again: true, SkipChecks: []string{"groups"}}).Execute(ctx)
		s.fails(err, nil, "step stop")
		s.warned("set-instance-protection")
	})
}

func TestAHookThatIsRefusedOnceIsCompletedAgain(t *testing.T) {
	play(t, oneMaster, func(s *scene) {
		s.Account.Inject(fakeaws.Fault{Action: "CompleteLifecycleAction", Code: "ValidationError", Times: 1})
		began := time.Now()
		s.mustRestore(restore.Options{})
		if took := time.Since(began); took > 3*time.Minute {
			s.t.Errorf("the run took %s", took)
		}
	})
}

// After `kops update cluster` has made a deleted cluster again, its workers wait for the API, and may be slower than the run.
func TestAWorkerThatNeverSawTheAPIIsNotToBeReplaced(t *testing.T) {
	play(t, sandbox.Spec{Masters: 1, Etcd: []string{"main"}, Workers: 1}, func(s *scene) {
		time.Sleep(time.Hour)
		registered := s.addWorker()
		s.MustCause("blank-volumes")
		time.Sleep(time.Minute)
		old := s.ids(s.WorkerGroup)
		s.EC2.Groups.Edit(s.WorkerGroup.Name, func(g *fakeaws.Group) { g.Max++; g.Desired++ })
		time.Sleep(2 * time.Minute)
		waiting := slices.DeleteFunc(s.ids(s.WorkerGroup), func(id string) bool { return slices.Contains(old, id) })[0]
		s.SilenceKubelet(waiting)

		plan := s.prepare(restore.Options{})
		s.saysOneOf(plan.Summary().Notes, "1 of 3 workers. Such a worker has no Node")
		result, err := plan.Execute(s.t.Context())
		s.must(err)
		commands := strings.Join(workersTask(result.Tasks), "\n")
		if !strings.Contains(commands, registered) || strings.Contains(commands, waiting) {
			s.t.Errorf("want only %s replaced, and not %s: %s", registered, waiting, commands)
		}
	})
}
