package robustness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
)

// checkCluster validates the state that the last command left.
func (w *world) checkCluster(want goal) {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	defer cancel()
	_ = w.WaitHealthy(ctx) // checkMembers says what is wrong
	serving := w.checkMembers(want)
	w.checkData(want)
	now := w.state()
	for name, was := range w.start.sizes {
		if now.sizes[name] != was {
			w.add(errGroupSize, "%s has %v, and had %v", name, now.sizes[name], was)
		}
	}
	if j := now.journal; j.ID != "" && j.Outcome == "" {
		w.add(errStuck, "%s is unfinished, in step %s", j.ID, j.step())
	}
	if !slices.ContainsFunc(w.events, func(e event) bool { return e.after.journal.step() == "stop" }) {
		w.checkUntouched(now)
		return
	}
	for c, ids := range now.duplicates() {
		w.add(errTwoVolumes, "at the end %s finds %v for %s", c.reader, ids, c.member)
	}
	for id, v := range now.volumes {
		if !serving[id] && !w.stagedByAbandonedRun(v) {
			w.checkRetired(v)
		}
	}
}

// stagedByAbandonedRun reports whether a volume is left for `volumes prune`, as abandoning a run changes only its journal.
func (w *world) stagedByAbandonedRun(v fakeaws.Volume) bool {
	run, _ := stagedFor(v.Tags["lifeboat/staged"])
	return slices.ContainsFunc(w.events, func(e event) bool { return e.after.journal.ID == run && e.after.journal.Outcome == "abandoned" })
}

// checkMembers returns the ids of the volumes that members run on.
func (w *world) checkMembers(want goal) map[string]bool {
	serving := map[string]bool{}
	for _, m := range w.Members(w.t.Context()) {
		member := m.Etcd + "/" + m.Name
		switch m.State {
		case sandbox.Serving:
		case sandbox.Wedged:
			w.add(errWedged, "%s", member)
		default:
			w.add(errHeldBack, "%s is %s (%s)", member, m.State, m.Reason)
		}
		v, held := w.EC2.Volumes.Get(m.VolumeID)
		if !held {
			continue
		}
		serving[v.ID] = true
		if err := w.belongs(v, want); err != nil {
			w.add(errWrongVolume, "%s: %v", member, err)
		}
		if !maps.Equal(v.Tags, w.tags[member]) {
			w.add(errTagLost, "%s of %s has %v, want %v", v.ID, member, v.Tags, w.tags[member])
		}
	}
	return serving
}

// belongs returns an error unless v is what its member should run on.
func (w *world) belongs(v fakeaws.Volume, want goal) error {
	origin, member, _ := strings.Cut(w.labels[v.ID], " ")
	if want == original {
		if v.ID != w.old[member] {
			return fmt.Errorf("%s is not the old volume, %s", v.ID, w.old[member])
		}
		return nil
	}
	source := ""
	for _, snap := range w.set.Snapshots {
		if snap.String() == member {
			source = snap.SnapshotID
		}
	}
	if w.scenario.Rebuild && v.SnapshotID != "" && w.isImported(v.SnapshotID) {
		source = v.SnapshotID
	}
	if origin != "new" || v.SnapshotID != source {
		return fmt.Errorf("%s is not a new volume made from %q", v.ID, source)
	}
	return nil
}

// checkData asks one member of each etcd cluster. Members that serve share its log.
func (w *world) checkData(want goal) {
	for _, etcd := range w.Spec().Etcd {
		store, err := w.Store(w.t.Context(), etcd)
		if err != nil {
			w.add(errWrongData, "%v", err)
			continue
		}
		if pairs, _, err := store.List(w.t.Context(), dataKey); err != nil || len(pairs) != 1 || goal(pairs[0].Value) != want {
			w.add(errWrongData, "%s holds %v (%v), want %s", etcd, pairs, err, want)
		}
	}
}

// checkUntouched validates a cluster whose masters were never stopped.
func (w *world) checkUntouched(now *state) {
	if !maps.EqualFunc(now.volumes, w.start.volumes, func(a, b fakeaws.Volume) bool { return maps.Equal(a.Tags, b.Tags) }) {
		w.add(errLeftBehind, "the volumes were %v and are %v", w.start.volumes, now.volumes)
	}
	for _, was := range w.snapshots {
		if snap, _ := w.EC2.Snapshots.Get(was.ID); !maps.Equal(snap.Tags, was.Tags) {
			w.add(errLeftBehind, "the tags of %s were %v and are %v", was.ID, was.Tags, snap.Tags)
		}
	}
}

// checkRetired validates a volume that no member runs on: it keeps its user
// tags, and its identity under lifeboat/.
func (w *world) checkRetired(v fakeaws.Volume) {
	mark, retired := v.Tags["lifeboat/retired"]
	if _, staged := v.Tags["lifeboat/staged"]; staged || !retired {
		w.add(errLeftBehind, "%s (%s) is neither in use nor retired: %v", v.ID, w.labels[v.ID], v.Tags)
		return
	}
	_, member, _ := strings.Cut(w.labels[v.ID], " ")
	for key, value := range w.tags[member] {
		kept := v.Tags[key] == value
		switch {
		case key == "KubernetesCluster":
			kept = v.Tags["lifeboat/cluster"] == value
		case key == ownerTag:
			kept = strings.Contains(mark, "owned=true")
		case isIdentity(key):
			kept = v.Tags["lifeboat/"+key] == value || crowdedOut(v) && w.journalled(v.ID, key)
		}
		if _, stays := v.Tags[key]; !kept || stays && isIdentity(key) {
			w.add(errTagLost, "retired %s (%s) should keep %s=%s out of the masters' sight, and has %v", v.ID, w.labels[v.ID], key, value, v.Tags)
		}
	}
}

// crowdedOut reports whether a retired volume has one more thing to say than EC2
// has tags for: it was full, and its KubernetesCluster had been edited by hand.
func crowdedOut(v fakeaws.Volume) bool {
	return len(v.Tags) == tagLimit && v.Tags["lifeboat/KubernetesCluster"] != ""
}

// journalled reports whether a stored journal holds a tag of a retired volume.
func (w *world) journalled(id, key string) bool {
	return slices.ContainsFunc(w.events, func(e event) bool {
		old, _ := named(e.after.journal.Replaced, id)
		return old.Tags[key] != ""
	})
}

// checkLatest validates what latest stands for after a run: the set that was
// restored, or a whole one of the volumes that are live now.
func (w *world) checkLatest(latest *snapshot.Set) {
	if latest.ID == w.set.ID {
		return
	}
	now := w.state()
	if len(latest.Snapshots) != len(w.members()) || slices.ContainsFunc(latest.Snapshots, func(s snapshot.Snapshot) bool { return !now.answers(s.VolumeID) }) {
		w.add(errWrongLatest, "%s lacks a member or is of retired volumes", latest.ID)
	}
}
