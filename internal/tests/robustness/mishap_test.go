package robustness

import (
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// mishap is what happened between the set and the restore, besides more writes.
type mishap string

const (
	newerSets    mishap = "newer-sets"
	partialSet   mishap = "partial-set"
	twins        mishap = "twins"
	editedTwins  mishap = "edited-twins"
	lostMajority mishap = "lost-majority"
	lostAll      mishap = "lost-all"
	// These two are disasters of the sandbox.
	quorumLost   mishap = "quorum-lost"
	blankVolumes mishap = "blank-volumes"
)

// reversible reports whether the mishap leaves a healthy cluster to roll back to.
func (m mishap) reversible() bool {
	return !slices.Contains([]mishap{lostMajority, lostAll, quorumLost, blankVolumes}, m)
}

func (m mishap) cause(w *world) {
	switch m {
	case newerSets:
		w.selector = w.set.ID
		for range 2 {
			w.take(cluster)
			for _, snap := range w.take("eu." + cluster).Snapshots {
				w.foreign[snap.SnapshotID] = true
			}
			time.Sleep(time.Minute)
		}
	case partialSet:
		lost := int(w.scenario.AWS.Seed % uint64(len(w.set.Snapshots)))
		w.EC2.Snapshots.Delete(w.set.Snapshots[lost].SnapshotID)
		w.selector, w.set.Snapshots = w.set.ID, slices.Delete(w.set.Snapshots, lost, lost+1)
	case twins, editedTwins:
		for _, v := range w.Volumes() {
			v.ID, v.State, v.Attachment, v.Tags = "", "", fakeaws.Attachment{}, maps.Clone(v.Tags)
			if m == editedTwins {
				v.Tags["KubernetesCluster"] = "old." + cluster
			}
			w.EC2.Volumes.Add(v)
		}
	case lostMajority:
		w.loseVolumes(w.Spec().Members[w.Spec().Masters/2:])
	case lostAll:
		w.loseVolumes(w.Spec().Members)
	case quorumLost, blankVolumes:
		w.MustCause(string(m))
	}
}

func (w *world) loseVolumes(names []string) {
	err := w.Replace(w.t.Context(), w.MasterGroups, func() error {
		for _, v := range w.Volumes() {
			if slices.ContainsFunc(w.Spec().Etcd, func(etcd string) bool {
				return slices.ContainsFunc(names, func(name string) bool { return membership(v.Tags) == etcd+"/"+name })
			}) {
				w.EC2.Volumes.Delete(v.ID)
			}
		}
		return nil
	})
	if err != nil {
		w.t.Fatal(err)
	}
}
