package robustness

import (
	"errors"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

var (
	errDiskHarmed  = errors.New("a pod's disk was deleted, retagged, or detached while mounted")
	errDiskNotBack = errors.New("a pod's disk is not where the restored objects need it")
)

// withDisks has lost its data, so no newer state says where the disks are.
var withDisks = scenario{
	Rebuild: true, Disks: true, Mishap: blankVolumes,
	Spec: sandbox.Spec{Masters: 1, Etcd: []string{"main"}, OpenAttachPolicy: true},
}

// The claims, named for what happens to them after the set.
const (
	deletedClaim = "deleted"
	secondClaim  = "deleted-too"
	strayClaim   = "stray"
	mountedClaim = "mounted"
)

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) addDisks() {
	if !w.scenario.Disks {
		return
	}
	w.KeepDisks()
	for _, claim := range []string{deletedClaim, secondClaim, strayClaim, mountedClaim} {
		id, err := w.AddClaim(w.t.Context(), "shop", claim)
		w.must(err)
		w.disks[claim] = id
	}
}

func (w *world) disturbDisks() {
	if !w.scenario.Disks {
		return
	}
	w.must(w.DeleteClaim(w.t.Context(), "shop", deletedClaim))
	w.must(w.DeleteClaim(w.t.Context(), "shop", secondClaim))
	w.must(w.MoveDisk(w.t.Context(), w.disks[strayClaim], w.Workers()[1].ID))
	w.EC2.Volumes.Edit(w.disks[strayClaim], func(v *fakeaws.Volume) { v.Attachment.Mounted = false })
}

// claimOf returns the claim whose disk a call is about, or "".
func (w *world) claimOf(e event) string {
	for claim, id := range w.disks {
		if subject(e.Call) == id {
			return claim
		}
	}
	return ""
}

// checkDiskChange validates a change to a pod's disk. It needs no journal, since any run can repeat it.
func (r *review) checkDiskChange(e event) {
	r.checkPermission(e)
	harmless := e.Action == "DetachVolume" && r.claimOf(e) == strayClaim && e.Params["Force"] != "true"
	if !harmless && e.Action != "RestoreVolumeFromRecycleBin" {
		r.add(errDiskHarmed, "%s by %s", e.name, e.AccessKey)
	}
}

// checkDisks validates that only the mounted disk is attached, or said to be, and that the rest are free.
func (w *world) checkDisks() {
	for claim, id := range w.disks {
		want := "available"
		if claim == mountedClaim {
			want = "in-use"
		}
		if v, _ := w.EC2.Volumes.Get(id); v.State != want {
			w.add(errDiskNotBack, "that of %s is %q", claim, v.State)
		}
	}
	store, err := w.Store(w.t.Context(), "main")
	w.must(err)
	if attachments, _, err := standin.Attachments.List(w.t.Context(), store, ""); err != nil || len(attachments) != 1 {
		w.add(errDiskNotBack, "there are %d VolumeAttachments (%v)", len(attachments), err)
	}
}

func TestStoppedAmongTheDisks(t *testing.T) {
	for claim, action := range map[string]string{deletedClaim: "RestoreVolumeFromRecycleBin", strayClaim: "DetachVolume"} {
		for i, f := range []fault{{harm: kill, moment: beforeEffect}, {harm: kill, moment: afterEffect}, {harm: interrupt, moment: beforeEffect}} {
			followUp := []command{cmdResume, cmdRestore}[i%2]
			t.Run(subtest("%s %s %s then %s", f.harm, f.moment, action, followUp), func(t *testing.T) {
				t.Parallel()
				play(t, withDisks, func(w *world) goal {
					f.at = action + " " + w.disks[claim] + " #1"
					w.strike(cmdRestore, f)
					want := w.finish(followUp)
					w.checkDisks()
					return want
				})
			})
		}
	}
}
