package robustness

import (
	"slices"
	"strings"
)

// checkIntent validates that the stored journal foretold a change, and holds
// what it takes to undo it.
func (r *review) checkIntent(e event) {
	if !intended(e, r.labels[subject(e.Call)] != "") {
		r.add(errNoIntent, "%s by %s, with the journal in step %q", e.name, e.AccessKey, e.before.journal.step())
	}
}

func intended(e event, isVolume bool) bool {
	j, id := e.before.journal, subject(e.Call)
	switch e.Action {
	case "PutObject":
		return strings.HasPrefix(id, storeDir+"journals/")
	case "UpdateAutoScalingGroup":
		return resizeIntended(j, id, e.before.sizes[id], e.after.sizes[id])
	case "CompleteLifecycleAction":
		return j.step() == "stop"
	case "CreateVolume":
		return j.step() == "stage" && strings.HasPrefix(e.Params["ClientToken"], j.ID) &&
			slices.ContainsFunc(j.Placements, func(p journalVolume) bool { return p.Snapshot == e.Params["SnapshotId"] && p.Volume == "" })
	case "DeleteVolume":
		return j.Discarding
	case "DetachVolume":
		return j.step() == "detach"
	case "CreateTags", "DeleteTags":
		if isVolume {
			return retagIntended(e, j, id)
		}
		return j.Pinned
	}
	return false
}

func resizeIntended(j journalFile, group string, from, to size) bool {
	i := slices.IndexFunc(j.Groups, func(g journalGroup) bool { return g.Name == group })
	switch {
	case from == to:
		return true
	case i < 0 || j.Groups[i].Size.Desired == 0:
		return false
	case to == size{}:
		return j.step() == "stop"
	}
	return j.step() == "start" && !j.ScaledUp.IsZero() && j.Groups[i].Size == to
}

func retagIntended(e event, j journalFile, id string) bool {
	steps := []string{"retire", "release", "remove", "start", "join", "verify"}
	if old, replaced := named(j.Replaced, id); replaced {
		return len(old.Tags) > 0 && slices.Contains(steps, j.step())
	}
	p, placed := named(j.Placements, id)
	admitted := membership(e.before.volumes[id].Tags) == "" && membership(e.after.volumes[id].Tags) != ""
	return placed && slices.Contains(steps[1:], j.step()) && (!admitted || !p.Late || p.Joined)
}

// checkOrder validates what must have happened before a change.
func (r *review) checkOrder(e event) {
	id, l := subject(e.Call), r.looks[e.process]
	readBack := min(l.byID, l.byFilter)
	switch {
	case e.Action == "PutObject":
		r.checkProgress(e)
	case e.Action == "UpdateAutoScalingGroup" && e.after.sizes[id].Desired > e.before.sizes[id].Desired:
		if readBack <= l.retagged {
			r.add(errNoReadBack, "%s by %s", e.name, e.AccessKey)
		}
		for c, ids := range e.before.duplicates() {
			if !r.unseen(e) {
				r.add(errStartedOverTwo, "at %s by %s, %s finds %v for %s", e.name, e.AccessKey, c.reader, ids, c.member)
			}
		}
	case e.before.journal.step() == "release" && !e.before.answers(id) && e.after.answers(id) && readBack <= l.retired:
		r.add(errNoReadBack, "%s by %s", e.name, e.AccessKey)
	}
}

// checkProgress validates what a journal write claims.
func (r *review) checkProgress(e event) {
	was, now := e.before.journal, e.after.journal
	if was.ID != "" && now.ID != was.ID && now.Kind == "restore" && !was.goesBack() && e.process.command != cmdAgain {
		r.add(errMadeTwice, "%s began %s where it should have carried on %s", e.AccessKey, now.ID, was.ID)
	}
	if was.step() != "retire" || now.step() != "release" || r.meddledAt > 0 {
		return
	}
	for _, old := range now.Replaced {
		if e.after.answers(old.Volume) {
			r.add(errNotRetired, "%s (%s)", old.Volume, r.labels[old.Volume])
		}
	}
}
