package robustness

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// The stories in this file each once broke a guarantee. They force an order of
// events that the other tests reach only by chance.

// scaleUpOnly runs a restore in which only the named masters get their groups back.
func (w *world) scaleUpOnly(masters ...string) {
	down := false
	w.Account.Inject(fakeaws.Fault{Action: "UpdateAutoScalingGroup", Code: "ValidationError", Match: func(call fakeaws.Call) bool {
		down = down || call.Params["DesiredCapacity"] == "0"
		return down && call.Params["DesiredCapacity"] != "0" &&
			!slices.ContainsFunc(masters, func(m string) bool { return strings.Contains(subject(call), m+".masters.") })
	}})
	defer w.Account.ClearFaults()
	if p := w.attempt(cmdRestore, fault{}); p.err == nil || w.state().journal.step() != "start" {
		w.t.Fatalf("the restore did not stop in the scale-up: %v", p.err)
	}
}

func TestLateMemberWaitsWhenTheScaleUpIsFinishedAnHourLater(t *testing.T) {
	for _, masters := range [][]string{nil, {"a"}, {"a", "b"}, {"b", "c"}} {
		t.Run("up:"+strings.Join(masters, ","), func(t *testing.T) {
			play(t, ordinary, func(w *world) goal {
				w.scaleUpOnly(masters...)
				time.Sleep(time.Hour)
				return w.finish(cmdResume)
			})
		})
	}
}

func TestARestoreFollowsARunThatWasForgottenBeforeTheScaleDown(t *testing.T) {
	play(t, ordinary, func(w *world) goal {
		w.strike(cmdRestore, fault{harm: kill, moment: afterEffect, at: "PutObject journals #4"})
		time.Sleep(2 * time.Hour)
		if p := w.attempt(cmdResume, fault{}); !forgotten(p.err) {
			w.t.Errorf("resuming gave %v", p.err)
		}
		return w.finish(cmdResume)
	})
}

func TestResumedScaleUpDoesNotStartMastersOverRevivedVolumes(t *testing.T) {
	play(t, ordinary, func(w *world) goal {
		w.scaleUpOnly("c")
		w.revive(w.members()...)
		return w.finish(cmdResume)
	})
}

func TestMastersOnRevivedVolumesAreLeftRunningAfterAnHour(t *testing.T) {
	play(t, ordinary, func(w *world) goal {
		w.scaleUpOnly("a", "b")
		w.outsider("terraform apply", w.TerraformApply)
		time.Sleep(time.Hour)
		masters := w.Instances(w.MasterGroups[0])
		if p := w.attempt(cmdResume, fault{}); !errors.Is(p.err, volumes.ErrUnhealthy) {
			w.t.Errorf("resume returned %v, want ErrUnhealthy", p.err)
		}
		if now := w.Instances(w.MasterGroups[0]); len(now) != 1 || now[0].ID != masters[0].ID {
			w.t.Error("resume stopped masters that had run for an hour")
		}
		return w.finish(cmdAgain)
	})
}

func TestRunThatTookOverAnOutageIsNotMistakenForAHarmlessOne(t *testing.T) {
	for _, followUp := range []command{cmdResume, cmdRollback} {
		t.Run(string(followUp), func(t *testing.T) {
			play(t, crowded(newerSets), func(w *world) goal {
				w.selector = snapshot.Latest
				aRetreat.lead(w)
				w.selector = w.set.ID
				w.strike(cmdAgain, fault{harm: kill, moment: afterEffect, at: "CreateVolume main/b #1"})
				return w.finish(followUp)
			})
		})
	}
}

func TestRollbackPassesOverVolumesThatNeverServed(t *testing.T) {
	play(t, ordinary, func(w *world) goal {
		aRetreat.lead(w)
		w.strike(cmdRollback, fault{harm: kill, moment: afterEffect, at: "CreateTags old main/b #1"})
		w.finish(cmdAgain)
		return w.finish(cmdRollback)
	})
}

func TestTagsPutBackInTheMiddleOfARename(t *testing.T) {
	for name, s := range map[string]scenario{"ordinary": ordinary, "50 tags": fullTags} {
		for _, call := range aRestore.calls(t, s) {
			if !strings.Contains(call, "old main/b") {
				continue
			}
			t.Run(subtest("%s after %s", name, call), func(t *testing.T) {
				revive := interferer{act: func(w *world) { w.revive("main/b") }}
				play(t, s, func(w *world) goal { return revive.during(w, aRestore, call) })
			})
		}
	}
}

func TestFullVolumeIsRetiredAgainAcrossAKill(t *testing.T) {
	for step, call := range map[string]string{"join": "PutObject journals #11", "verify": "PutObject journals #14"} {
		t.Run(step, func(t *testing.T) {
			play(t, fullTags, func(w *world) goal {
				w.strike(cmdRestore, fault{harm: kill, moment: afterEffect, at: call})
				if at := w.state().journal.step(); at != step {
					w.t.Fatalf("the restore was killed in step %s", at)
				}
				time.Sleep(time.Minute)
				w.revive("main/b")
				w.strike(cmdResume, fault{harm: kill, moment: afterEffect, at: "DeleteTags old main/b #2"})
				return w.finish(cmdResume)
			})
		})
	}
}

// revive puts back the tags of members' old volumes, and leaves the groups alone.
func (w *world) revive(members ...string) {
	w.outsider("tags put back", func() {
		for _, member := range members {
			w.EC2.Volumes.Edit(w.old[member], func(v *fakeaws.Volume) { v.Tags = maps.Clone(w.tags[member]) })
		}
	})
}
