package robustness

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
	"github.com/lifeboat/lifeboat/volumes"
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
	workers := w.Workers()
	from, others := workers[0], workers[1:]
	to := others[slices.IndexFunc(others, func(i fakeaws.Instance) bool { return i.Zone == from.Zone })]
	w.must(w.MoveDisk(w.t.Context(), w.disks[strayClaim], to.ID))
	w.EC2.Volumes.Edit(w.disks[strayClaim], func(v *fakeaws.Volume) { v.Attachment.Mounted = w.scenario.StillMounted })
}

// diskCall names the first call by which a restore sees to a claim's disk.
func (w *world) diskCall(claim string) string {
	if claim == strayClaim {
		return "DetachVolume " + w.disks[claim] + " #1"
	}
	return "RestoreVolumeFromRecycleBin " + w.disks[claim] + " #1"
}

// strayStays reports whether the moved disk may be mounted, for all that a restore can know.
func (w *world) strayStays() bool { return w.scenario.StillMounted || !w.scenario.Rebuild }

// namesMountedStray reports whether a command brought etcd back, and failed for the disk that it may not detach.
func (w *world) namesMountedStray(err error) bool {
	return w.strayStays() && w.state().journal.Outcome == "verified" &&
		errors.Is(err, volumes.ErrUnhealthy) && strings.Contains(err.Error(), w.disks[strayClaim])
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
	harmless := e.Action == "DetachVolume" && r.claimOf(e) == strayClaim && !r.strayStays() && e.Params["Force"] != "true"
	if !harmless && e.Action != "RestoreVolumeFromRecycleBin" {
		r.add(errDiskHarmed, "%s by %s", e.name, e.AccessKey)
	}
}

// checkDisks validates where the disks and their attachments are at the end.
func (w *world) checkDisks(want goal) {
	if !w.scenario.Disks {
		return
	}
	store, err := w.Store(w.t.Context(), "main")
	if err != nil { // checkData reports it
		return
	}
	attachments, _, err := standin.Attachments.List(w.t.Context(), store, "")
	w.must(err)
	for claim, id := range w.disks {
		v, _ := w.EC2.Volumes.Get(id)
		_, binned := w.EC2.Bin.Get(id)
		mounted := claim == mountedClaim || claim == strayClaim && w.scenario.StillMounted
		switch {
		case v.ID == "" && !binned, mounted && !v.Attachment.Mounted:
			w.add(errDiskHarmed, "that of %s is %q", claim, v.State)
		case want == restored && !mounted && (claim != strayClaim || !w.strayStays()) && v.State != "available":
			w.add(errDiskNotBack, "that of %s is %q", claim, v.State)
		}
		var got, expected []string
		for _, a := range attachments {
			if instance, ok := strings.CutPrefix(a.GetName(), "csi-"+id+"-"); ok {
				got = append(got, instance)
			}
		}
		// The restored objects cannot know where the stray disk went.
		if v.State == "in-use" && (claim != strayClaim || want == original) {
			expected = []string{v.Attachment.InstanceID}
		}
		if !slices.Equal(got, expected) {
			w.add(errDiskNotBack, "that of %s has VolumeAttachments for %v, want %v", claim, got, expected)
		}
	}
}

func TestStoppedAmongTheDisks(t *testing.T) {
	for _, claim := range []string{deletedClaim, strayClaim} {
		for i, f := range []fault{{harm: kill, moment: beforeEffect}, {harm: kill, moment: afterEffect}, {harm: interrupt, moment: beforeEffect}} {
			followUp := []command{cmdResume, cmdRestore}[i%2]
			t.Run(subtest("%s %s the %s disk then %s", f.harm, f.moment, claim, followUp), func(t *testing.T) {
				t.Parallel()
				play(t, withDisks, func(w *world) goal {
					f.at = w.diskCall(claim)
					w.strike(cmdRestore, f)
					return w.finish(followUp)
				})
			})
		}
	}
}
