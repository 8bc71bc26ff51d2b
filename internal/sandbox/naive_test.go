package sandbox_test

import (
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

func TestOldVolumesWithOnlyTheirNamesEditedAreStillMounted(t *testing.T) {
	spec := sandbox.Spec{Etcd: []string{"main"}, OpenAttachPolicy: true}
	inBoth(t, spec, func(t *testing.T, o operator) {
		set, old := o.snapshot(), o.held()
		o.MustPut("damage", "done")
		o.stop()
		o.tag(old[0], "Name", "old")
		o.tag(old[1], "KubernetesCluster", "old")
		o.tag(old[2], "KubernetesCluster", "old")
		o.createVolumes(set)
		o.Prefer(old...)
		o.scale(1)
		o.MustBeHealthy()
		if held := o.held(); !slices.Equal(held, old) {
			t.Errorf("masters hold %v, want the old volumes %v", held, old)
		}
		o.wantValue("damage", "done")
	})
}

func TestNewestMemberIsWedgedWhenTheOlderOnesElectFirst(t *testing.T) {
	inBoth(t, mainOnly, func(_ *testing.T, o operator) {
		o.SetWriteLoad(true)
		o.swap(o.snapshot())
		o.SetBootOrder("a", "b", "c")
		o.scale(1)
		o.waitFor(sandbox.Wedged, "main/c")
		o.MustPut("the-rest", "take writes")
		o.stays(sandbox.Wedged, "main/c")
	})
}

func TestNewestQuorumFirstRestoresEveryMember(t *testing.T) {
	inBoth(t, mainOnly, func(_ *testing.T, o operator) {
		o.MustPut("before", "kept")
		o.SetWriteLoad(true)
		set := o.snapshot()
		o.MustPut("after", "lost")
		o.swap(set)
		o.SetBootOrder("c", "b", "a")
		o.scale(1)
		o.MustBeHealthy()
		o.wantValue("before", "kept")
		o.wantValue("after", "")
	})
}
