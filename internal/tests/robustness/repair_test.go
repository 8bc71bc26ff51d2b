package robustness

import (
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

// repaired is the member that cmdRepair gives a blank volume.
const repaired = "main/b"

func TestRepairStoppedAtEveryCall(t *testing.T) {
	var calls []string
	playRepair(t, func(w *world) { calls = w.changes(w.mustRun(cmdRepair)) })
	for i, call := range sample(calls) {
		for j, f := range []fault{{harm: kill, moment: beforeEffect}, {harm: kill, moment: afterEffect}, {harm: interrupt, moment: beforeEffect}} {
			if f.at = call; !exhaustive && j != i%3 {
				continue
			}
			t.Run(subtest("%s", f), func(t *testing.T) {
				t.Parallel()
				playRepair(t, func(w *world) {
					w.strike(cmdRepair, f)
					if w.state().journal.ID != "" && i%2 == 0 {
						w.mustRun(cmdResume)
					} else {
						w.mustRun(cmdRepair)
					}
				})
			})
		}
	}
}

func TestRepairOutlastsKopsAndTerraform(t *testing.T) {
	var calls []string
	playRepair(t, func(w *world) { calls = w.changes(w.mustRun(cmdRepair)) })
	for i, call := range sample(calls) {
		outsider := interferers[len(interferers)-1-i%2]
		if !isJournal(call) || i > len(calls)-3 {
			continue
		}
		t.Run(subtest("%s after %s", outsider.name, call), func(t *testing.T) {
			t.Parallel()
			playRepair(t, func(w *world) {
				w.strike(cmdRepair, fault{harm: kill, moment: afterEffect, at: call})
				outsider.act(w)
				time.Sleep(time.Minute)
				w.mustRun(cmdResume)
			})
		})
	}
}

func (w *world) mustRun(c command) *process {
	p := w.run(c, fault{})
	if p.err != nil {
		w.add(errStuck, "%s: %v", p.key, p.err)
	}
	return p
}

// playRepair is play for a story that must end with one member on a blank volume, and no write lost.
func playRepair(t *testing.T, story func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, ordinary)
		before := w.Members(t.Context())
		story(w)
		w.checkRepaired(before)
		w.checkData(original)
		w.checkRecord()
		if err := w.err(); err != nil {
			t.Fatalf("%v\n\n%s", err, w.transcript())
		}
	})
}

func (w *world) checkRepaired(before []sandbox.Member) {
	now := w.state()
	for i, m := range w.Members(w.t.Context()) {
		member, v := m.Etcd+"/"+m.Name, now.volumes[m.VolumeID]
		switch kept := m.VolumeID == before[i].VolumeID; {
		case m.State != sandbox.Serving:
			w.add(errHeldBack, "%s is %s (%s)", member, m.State, m.Reason)
		case kept == (member == repaired) || v.SnapshotID != "":
			w.add(errWrongVolume, "%s runs on %s, and ran on %s", member, m.VolumeID, before[i].VolumeID)
		case !maps.Equal(v.Tags, w.tags[member]):
			w.add(errTagLost, "%s of %s has %v, want %v", v.ID, member, v.Tags, w.tags[member])
		case m.Name != "b" && m.InstanceID != before[i].InstanceID:
			w.add(errNoQuorum, "the master of %s was replaced", member)
		}
	}
	w.checkRetired(now.volumes[w.old[repaired]])
	if !maps.Equal(now.sizes, w.start.sizes) {
		w.add(errGroupSize, "the sizes are %v, and were %v", now.sizes, w.start.sizes)
	}
	if now.journal.Outcome != "verified" {
		w.add(errStuck, "%s is in step %s", now.journal.ID, now.journal.step())
	}
}
