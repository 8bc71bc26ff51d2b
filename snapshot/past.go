package snapshot

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/volumes"
)

// past is what restores have left behind.
type past struct {
	// retired holds the ids of the volumes that are retired, or were when they were deleted.
	retired map[string]bool
	// back holds the ids of the retired volumes whose data a rollback has rebuilt the cluster from.
	back []string
	// restored is the time of the set that the cluster last went back to, or zero.
	restored time.Time
	// unfinished is the id of a run that has changes left to make, or "".
	unfinished string
}

// abandoned reports whether a set holds what a restore was meant to get rid of.
func (p past) abandoned(s *Set) bool {
	return !p.restored.IsZero() && s.Time.After(p.restored) &&
		slices.ContainsFunc(s.Snapshots, func(one Snapshot) bool { return p.retired[one.VolumeID] && !slices.Contains(p.back, one.VolumeID) })
}

// loadPast reads the journals and then the volumes. Either is enough: the
// journals outlive the volumes, and the volumes do not need the store.
func (c *index) loadPast(ctx context.Context) past {
	found, err := c.cluster.Volumes(ctx)
	if err != nil {
		progress.Of(c.cluster, "select").Warn("sets of retired volumes may go unnoticed: %s", cloud.Brief(err))
	}
	return c.pastWith(found)
}

func (c *index) pastWith(found []volumes.Volume) past {
	p := c.journalledPast()
	for _, v := range found {
		if (v.Status == volumes.Live || v.Status == volumes.Retired) && !c.inFlux(v.ID) {
			p.retired[v.ID] = v.Status == volumes.Retired && !journal.IsRepair(v.Run) && !journal.IsDeletion(v.Run)
		}
		if stagedByUnknownRun(v, c.journals) {
			p.unfinished = cmp.Or(p.unfinished, v.Run)
		}
	}
	if p.restored.IsZero() {
		p.restored = c.provenance(found)
	}
	return p
}

// journalledPast goes by the runs that put their volumes in place. Until a run has,
// the operator may still choose another set, so it has left nothing behind.
func (c *index) journalledPast() past {
	p := past{retired: map[string]bool{}}
	backBefore := map[string][]string{} // by the id of a run
	for i, run := range c.journals {
		backBefore[run.ID] = p.back
		switch {
		case run.Unfinished():
			p.unfinished = run.ID
		case run.Outcome == journal.Abandoned:
			p.restored = time.Time{} // only the volumes know how the cluster came back
		}
		if !run.Completed() || run.Kind == journal.Repair { // a repair goes back to no older data
			continue
		}
		for _, replaced := range run.Replaced {
			p.retired[replaced.Volume] = true
		}
		for _, volume := range run.Expected() {
			delete(p.retired, volume)
		}
		switch run.Kind {
		case journal.Restore:
			p.restored, p.back = run.SetTime, nil
			if set := c.find(run.Set); set != nil { // an older release may have journalled a wrong clock's time
				p.restored = set.Time
			}
		case journal.Rollback:
			p.restored = earliestUndone(c.journals[:i], run.Undoes, p.restored)
			p.back = slices.Concat(backBefore[run.Undoes], c.rebuiltFrom(run))
		}
	}
	return p
}

// rebuiltFrom returns the ids of the volumes whose data a rollback has put on new ones. They stay retired.
func (c *index) rebuiltFrom(rollback *journal.Journal) []string {
	undone := c.journals.Find(rollback.Undoes)
	if undone == nil || rollback.Rebuilt == nil {
		return nil
	}
	return lists.Map(undone.Replaced, func(old journal.Replaced) string { return old.Volume })
}

// inFlux reports whether the unfinished run places or retires a volume.
func (c *index) inFlux(volume string) bool {
	run := c.journals.Unfinished()
	return run != nil && run.Disruptive() && (run.Placed(volume) || run.Replaces(volume))
}

// stagedByUnknownRun reports whether a volume waits for a run that history lacks:
// one whose journal is in another store, cannot be read, or is newer than history.
func stagedByUnknownRun(v volumes.Volume, journals journal.List) bool {
	return v.Status == volumes.Staged && v.Run != "" && !journal.IsDrill(v.Run) && journals.Covers(v.Created) && journals.Find(v.Run) == nil
}

// earliestUndone returns the time of the oldest set among the restores that a
// rollback undid: the run with this id and those after it.
func earliestUndone(journals journal.List, id string, earliest time.Time) time.Time {
	undone := false
	for _, run := range journals {
		undone = undone || run.ID == id
		if undone && run.Kind == journal.Restore && run.Outcome != journal.Discarded && (earliest.IsZero() || run.SetTime.Before(earliest)) {
			earliest = run.SetTime
		}
	}
	return earliest
}

// provenance returns the time of the set that the newest restored volume was made from.
func (c *index) provenance(found []volumes.Volume) (restored time.Time) {
	var created time.Time
	sets := c.everySet() // rebuilt volumes are made from an imported set, which has the time of its data
	for _, v := range found {
		if v.SnapshotID == "" || v.Status == volumes.Staged || v.Status == volumes.Stray || v.Created.Before(created) || c.inFlux(v.ID) {
			continue
		}
		if i := slices.IndexFunc(sets, func(s *Set) bool { return slices.Contains(ids(s.all()), v.SnapshotID) }); i >= 0 {
			created, restored = v.Created, sets[i].Time
		}
	}
	return restored
}
