package journal

import (
	"strings"
	"time"
)

// RevisionBump is the least by which a rebuild raises etcd's revision, as etcd's manual advises for Kubernetes.
const RevisionBump = 1_000_000_000

// ToBeImported stands for a snapshot's id in a plan whose set is not uploaded yet. It is never stored.
const ToBeImported = "(to be imported)"

// Rebuilt describes the imported set that a run restores.
type Rebuilt struct {
	// Source names where the data came from, as the words of a command.
	Source string `json:"source"`
	// Digest is equal for runs that restore the same data.
	Digest string `json:"digest"`
	// Revision is the one that etcd starts at. Everything before it counts as compacted.
	Revision int64 `json:"revision"`
	// Bumped reports that no earlier run put the cluster near that revision.
	Bumped bool `json:"bumped"`
	// Started is when the command began to read the source. It is zero if an earlier command imported the set.
	Started time.Time `json:"started,omitzero"`
}

// IdentityWords end the words of a source that is an archive.
const IdentityWords = " --identity FILE"

// IsArchive reports whether the words of a source name an archive.
func IsArchive(source string) bool { return strings.HasSuffix(source, IdentityWords) }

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
func (h History) HighestRevision() (highest int64) {
	for _, j := range h {
		if j.Rebuilt != nil && j.Reached(Release) {
			highest = max(highest, j.Rebuilt.Revision)
		}
	}
	return highest
}
