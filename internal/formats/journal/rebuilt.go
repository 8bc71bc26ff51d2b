package journal

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/source"
)

// RevisionBump is the least by which a rebuild raises etcd's revision, as etcd's manual advises for Kubernetes.
const RevisionBump = 1_000_000_000

// ToBeImported stands for a snapshot's id in a plan whose set is not uploaded yet. It is never stored.
const ToBeImported = "(to be imported)"

// Rebuilt describes the imported set that a run restores.
type Rebuilt struct {
	// Source is where the data came from, by a name that does not move on as "latest" does.
	Source source.Source `json:"source"`
	// Digest is equal for runs that restore the same data.
	Digest string `json:"digest"`
	// Revision is the one that etcd starts at. Everything before it counts as compacted.
	Revision int64 `json:"revision"`
	// Bumped reports that no earlier run put the cluster near that revision.
	Bumped bool `json:"bumped"`
	// Started is when the command began to read the source. It is zero if an earlier command imported the set.
	Started time.Time `json:"started,omitzero"`
}

// RecoveryTime returns how long a verified run took, with its import, until the cluster was healthy.
func (j *Journal) RecoveryTime() time.Duration {
	if j.Rebuilt != nil && !j.Rebuilt.Started.IsZero() {
		return j.Healthy.Sub(j.Rebuilt.Started)
	}
	return j.Healthy.Sub(j.Started)
}

// RevisionBumped reports whether the run leaves etcd past every revision that
// a client has seen. Watchers then list again by themselves.
func (j *Journal) RevisionBumped() bool { return j.Rebuilt != nil && j.Rebuilt.Bumped }

// HighestRevision returns the highest revision that a rebuild may have started etcd at, or 0.
func (h List) HighestRevision() (highest int64) {
	for _, j := range h {
		if j.Rebuilt != nil && j.Reached(Release) {
			highest = max(highest, j.Rebuilt.Revision)
		}
	}
	return highest
}

// Source returns the data that a restore put in place, by a name that stays valid after the run.
func (j *Journal) Source() source.Source {
	if j.Rebuilt != nil {
		return j.Rebuilt.Source
	}
	return source.Source{Name: j.Set}
}

// SourceSet returns the id of the set that the data came from. For a backup, a file or an archive that is the imported set.
func (j *Journal) SourceSet() string {
	if from := j.Source(); from.Kind == source.Set {
		return from.Name
	}
	return j.Set
}

// Restores reports whether the run gives the cluster the whole of a set, as it is or rebuilt.
func (j *Journal) Restores(set string) bool {
	return set != "" && (j.Set == set || j.Source().IsWholeSet() && j.Source().Name == set)
}

// Rewind returns the run that last took etcd's revision backwards, if no rebuild
// has raised it since, or nil. A kubelet from before that run gets no events.
func (h List) Rewind() *Journal {
	undone := ""
	for _, j := range slices.Backward(h) {
		switch {
		case undone != "":
			if j.ID == undone {
				undone = ""
			}
		case !j.Completed() || !j.StopsMasters():
		case j.RevisionBumped():
			return nil
		case j.InOutage:
			undone = j.Undoes
		default:
			return j
		}
	}
	return nil
}

// AwaitsImport reports whether the run's snapshots are still to be uploaded.
func (j *Journal) AwaitsImport() bool {
	return slices.ContainsFunc(j.Placements, func(p Placement) bool { return p.Snapshot == ToBeImported })
}
