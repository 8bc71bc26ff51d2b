package snapshot

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
)

const (
	// importGrace is how long an imported set waits to be restored.
	importGrace = 24 * time.Hour
	// lossGrace is how long a set stays that may be the only copy of something that was deleted.
	lossGrace = 7 * 24 * time.Hour
)

// decideOther decides on a set that is no backup, and so comes under no rule.
func (c *index) decideOther(s *Set, p past) Decision {
	if reason := c.holdOnOther(s, p); reason != "" {
		return Decision{s, true, []string{reason}}
	}
	if s.RetiredBy != "" {
		return Decision{s, false, []string{"of retired volumes, and over seven days old"}}
	}
	return Decision{s, false, []string{"imported, and no run needs it"}}
}

// holdOnOther returns the reason to keep a set that is no backup, or "".
func (c *index) holdOnOther(s *Set, p past) string {
	current := c.journals.Current()
	restored := slices.ContainsFunc(c.journals, func(run *journal.Journal) bool { return run.Set == s.ID && run.Completed() })
	age := time.Since(s.touched())
	switch {
	case s.Pinned:
		return "pinned"
	case s.problem != nil || s.Adopted:
		return "not lifeboat's to delete"
	case p.unfinished != "":
		return p.unfinished + " is unfinished"
	case current != nil && current.Set == s.ID && current.Outcome != journal.Verified:
		return current.ID + " is not verified"
	case s.RetiredBy != "" && age < lossGrace:
		return "of retired volumes, kept for seven days"
	case s.Import != nil && !restored && age < importGrace:
		return "imported less than a day ago"
	case s.State == Complete && !slices.ContainsFunc(c.sets, func(other *Set) bool { return other.Unfit == "" }):
		return "there is no other set to restore"
	}
	return ""
}
