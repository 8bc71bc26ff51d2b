package robustness

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// exhaustive asks for every combination, where the default is a sample that
// still strikes every call.
var exhaustive = os.Getenv("LIFEBOAT_EXHAUSTIVE") != ""

// sample returns calls, or with -short every fifth: the race detector needs each
// kind of run, and slows each several times over.
func sample(calls []string) (some []string) {
	for i, call := range calls {
		if !testing.Short() || i%5 == 2 {
			some = append(some, call)
		}
	}
	return some
}

// victim is a command to strike, and what leads up to it.
type victim struct {
	name    string
	command command
	lead    func(*world)
	// followUps are the ways to go on after it was stopped.
	followUps []command
}

var (
	aRestore  = victim{"restore", cmdRestore, func(*world) {}, []command{cmdResume, cmdRollback, cmdRestore}}
	aRollback = victim{"rollback", cmdRollback, restoreAndImport, []command{cmdResume, cmdRollback}}
	// A rollback before any downtime only discards what was staged.
	aDiscard = victim{"discard", cmdRollback, stopAt("PutObject journals #2"), []command{cmdResume, cmdRollback, cmdRestore}}
	// A rollback from the middle of the outage finds volumes half renamed.
	aRetreat = victim{"retreat", cmdRollback, stopAt("CreateTags new main/b #1"), []command{cmdResume, cmdRollback}}
)

// restoreAndImport finishes a restore and, as its hand-over says, points Terraform at the new volumes.
func restoreAndImport(w *world) {
	w.finish(cmdRestore)
	for _, m := range w.Members(w.t.Context()) {
		w.TerraformImport(m.Etcd, m.Name, m.VolumeID)
	}
}

func stopAt(call string) func(*world) {
	return func(w *world) { w.strike(cmdRestore, fault{harm: kill, moment: afterEffect, at: call}) }
}

// strike runs a command, and fails the test if it never makes the call that the fault names.
func (w *world) strike(c command, f fault) *process {
	p := w.attempt(c, f)
	if p.struck.IsZero() {
		w.t.Fatalf("%s never made the call %q\n\n%s", p.key, f.at, w.transcript())
	}
	return p
}

// calls returns the names of the changing calls that a victim makes when it is left alone.
func (v victim) calls(t *testing.T, s scenario) (names []string) {
	t.Helper()
	play(t, s, func(w *world) goal {
		v.lead(w)
		want, _ := expect(v.command, w.state().journal)
		p := w.attempt(v.command, fault{})
		if p.err != nil {
			w.add(errStuck, "%s: %v", p.key, p.err)
		}
		names = w.changes(p)
		return want
	})
	return names
}

func subtest(format string, args ...any) string {
	return strings.NewReplacer("/", "-", "#", "").Replace(fmt.Sprintf(format, args...))
}

func TestUndisturbed(t *testing.T) {
	for _, v := range []victim{aRestore, aRollback} {
		t.Run(v.name, func(t *testing.T) { t.Logf("%d changing calls", len(v.calls(t, ordinary))) })
	}
}

func TestStoppedAtEveryCall(t *testing.T) {
	for _, v := range []victim{aRestore, aRollback, aDiscard} {
		t.Run("ordinary/"+v.name, func(t *testing.T) { v.stopAtEveryCall(t, ordinary) })
	}
	if exhaustive {
		t.Run("ordinary/"+aRetreat.name, func(t *testing.T) { aRetreat.stopAtEveryCall(t, ordinary) })
		for _, v := range []victim{aRestore, aRollback, aDiscard, aRetreat} {
			t.Run("50-tags/"+v.name, func(t *testing.T) { v.stopAtEveryCall(t, fullTags) })
		}
	}
}

// stopAtEveryCall kills the victim before and after each changing call, and
// interrupts it during each. Unless the run is exhaustive, the follow-ups take
// turns and only every third call is interrupted.
func (v victim) stopAtEveryCall(t *testing.T, s scenario) {
	for i, call := range sample(v.calls(t, s)) {
		faults := []fault{{harm: kill, moment: beforeEffect}, {harm: kill, moment: afterEffect}, {harm: interrupt, moment: beforeEffect}}
		for j, f := range faults {
			f.at = call
			for k, followUp := range v.followUps {
				if !exhaustive && (k != (i+i/3+j)%len(v.followUps) || f.harm == interrupt && i%3 != 0) {
					continue
				}
				t.Run(subtest("%s then %s", f, followUp), func(t *testing.T) {
					t.Parallel()
					play(t, s, func(w *world) goal {
						v.lead(w)
						w.strike(v.command, f)
						return w.finish(followUp)
					})
				})
			}
		}
	}
}
