package robustness

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/volumes"
)

// crowded is slow enough for masters that someone else starts to mount volumes
// before a run can stop them.
func crowded(m mishap) scenario {
	s := ordinary
	s.AWS.ShutdownTime, s.AWS.Unkindness.Latency, s.Mishap = 2*time.Second, 100*time.Millisecond, m
	return s
}

// interferer is someone who acts in the middle of a run.
type interferer struct {
	name   string
	mishap mishap
	act    func(*world)
	// outsider marks one that knows nothing of the lock, and so may also act while the run is dead.
	outsider bool
	// afterwards, if set, is a command that must succeed when the run is over.
	afterwards command
}

var interferers = []interferer{
	{name: "operator", act: func(w *world) { w.mustRefuse(cmdAgain) }},
	{name: "cron", act: func(w *world) { w.run(cmdSnapshot, fault{}) }, afterwards: cmdLatest},
	{name: "prune", mishap: newerSets, act: func(w *world) { w.run(cmdPruneSets, fault{}); w.mustRefuse(cmdPruneVolumes) }},
	{name: "kops", outsider: true, act: func(w *world) {
		w.outsider("kops update", func() { _ = w.KopsUpdate() }) // it fails on a duplicate, and still resets the groups
	}},
	{name: "terraform", outsider: true, act: func(w *world) { w.outsider("terraform apply", w.TerraformApply) }},
}

// mustRefuse runs a command while another holds the lock.
func (w *world) mustRefuse(c command) {
	p := w.run(c, fault{})
	changed := slices.ContainsFunc(w.recorded(), func(e event) bool { return e.process == p && e.Mutating && e.Applied })
	idle := c == cmdPruneVolumes && p.err == nil // it found nothing to delete
	if changed || !idle && !errors.Is(p.err, volumes.ErrLocked) && !errors.Is(p.err, volumes.ErrRefused) {
		w.add(errNotRefused, "%s returned %v, and changed something: %t", p.key, p.err, changed)
	}
}

// openings returns the calls after which an interferer acts: each journal write,
// which comes before each step, or in an exhaustive run every change. The last
// write ends the run, so nothing comes after it.
func (v victim) openings(t *testing.T, s scenario) []string {
	calls := v.calls(t, s)
	calls = slices.DeleteFunc(calls[slices.IndexFunc(calls, isJournal):], func(call string) bool {
		return strings.HasPrefix(call, "PutObject lock") || !exhaustive && !isJournal(call)
	})
	return sample(calls[:len(calls)-1])
}

func isJournal(call string) bool { return strings.HasPrefix(call, "PutObject journals") }

func TestInterference(t *testing.T) {
	victims := []victim{aRestore}
	if exhaustive {
		victims = append(victims, aRollback)
	}
	for _, v := range victims {
		openings := v.openings(t, crowded(""))
		for _, i := range interferers {
			for _, call := range openings {
				t.Run(subtest("%s %s after %s", v.name, i.name, call), func(t *testing.T) {
					t.Parallel()
					play(t, crowded(i.mishap), func(w *world) goal { return i.during(w, v, call) })
				})
				if i.outsider && isJournal(call) {
					t.Run(subtest("%s killed and %s after %s", v.name, i.name, call), func(t *testing.T) {
						t.Parallel()
						play(t, crowded(i.mishap), func(w *world) goal { return i.afterKill(w, v, call) })
					})
				}
			}
		}
	}
}

// A run that stalls, as on a laptop that sleeps, loses the lock to one that
// resumes it. When it wakes it must change nothing.
func TestStalledRunChangesNothing(t *testing.T) {
	for _, call := range aRestore.openings(t, ordinary) {
		if !isJournal(call) {
			continue
		}
		t.Run(subtest("after %s", call), func(t *testing.T) {
			t.Parallel()
			play(t, ordinary, func(w *world) goal {
				p := w.strike(cmdRestore, fault{moment: afterEffect, at: call, meanwhile: func() {
					stalled := w.state().lease.holder
					w.Account.Inject(fakeaws.Fault{Action: "PutObject", Match: func(c fakeaws.Call) bool {
						return c.AccessKey == stalled && c.Params["Key"] == lockKey
					}})
					w.finish(cmdResume)
				}})
				if p.err == nil {
					w.add(errNoLease, "%s claimed success after it had lost the lock", p.key)
				}
				return restored
			})
		})
	}
}

// during lets the interferer act while a call of the victim waits for its reply.
func (i interferer) during(w *world, v victim, call string) goal {
	v.lead(w)
	want, _ := expect(v.command, w.state().journal)
	if p := w.strike(v.command, fault{moment: afterEffect, at: call, meanwhile: func() { i.act(w) }}); p.err != nil {
		w.add(errStuck, "%s: %v", p.key, p.err)
	}
	if i.afterwards != "" {
		if p := w.run(i.afterwards, fault{}); p.err != nil {
			w.add(errStuck, "%s: %v", p.key, p.err)
		}
	}
	return want
}

// afterKill lets the interferer act, and its masters boot, between a kill and the resume.
func (i interferer) afterKill(w *world, v victim, call string) goal {
	v.lead(w)
	w.strike(v.command, fault{harm: kill, moment: afterEffect, at: call})
	i.act(w)
	time.Sleep(time.Minute)
	return w.finish(cmdResume)
}
