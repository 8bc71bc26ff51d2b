package journal

import (
	"crypto/rand"
	"strings"
	"time"
)

// NewID returns the id of a run of this kind that starts now.
func NewID(kind string) string {
	return kind + "-" + time.Now().UTC().Format(idTime) + "-" + strings.ToLower(rand.Text()[:4])
}

const idTime = "20060102-150405"

// ParseID returns the kind of the run with this id and when it began, or zero values.
func ParseID(id string) (kind string, started time.Time) {
	kind, rest, _ := strings.Cut(id, "-")
	started, err := time.Parse(idTime, rest[:min(len(rest), len(idTime))])
	if err != nil {
		return "", time.Time{}
	}
	return kind, started
}

const deletion = "deletion-"

// DeletionID stands for a run in the mark of the volumes that were deleted at a time, and retired in the Recycle Bin.
func DeletionID(at time.Time) string { return deletion + at.UTC().Format(idTime) }

// IsDeletion reports whether a run id is one of DeletionID. It has no journal, and cannot be rolled back.
func IsDeletion(run string) bool { return strings.HasPrefix(run, deletion) }

// IsDrill reports whether a run id is a drill's.
func IsDrill(run string) bool { return strings.HasPrefix(run, Drill+"-") }
