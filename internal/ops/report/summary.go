package report

import (
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Counts sums up a report.
type Counts struct {
	Restorable, Validated, Copied, Existing int
	Archives, Locked                        int
	Passed                                  int
}

// Count counts the restorable sets, the archives that fit their indexes and the drills that passed.
func (r *Report) Count() Counts {
	good := func(also func(Backup) bool) int {
		return lists.Count(r.Backups, func(b Backup) bool { return b.Restorable() && also(b) })
	}
	return Counts{
		Restorable: lists.Count(r.Backups, Backup.Restorable),
		Validated:  good(func(b Backup) bool { return b.Verdict == snapshot.Sound }),
		Copied:     good(func(b Backup) bool { return len(b.Copies) > 0 }),
		Existing:   good(func(b Backup) bool { return b.Exists }),
		Archives:   lists.Count(r.Archives, func(a Archive) bool { return a.Problem == "" }),
		Locked:     lists.Count(r.Archives, func(a Archive) bool { return a.Problem == "" && a.LockedUntil != nil }),
		Passed:     lists.Count(r.Drills, func(d Drill) bool { return d.Verdict == journal.DrillPassed }),
	}
}

// RecoveryTime returns the longest time that a live drill or a verified restore took, or nil.
func (r *Report) RecoveryTime() (longest *float64) {
	consider := func(took *float64) {
		if took != nil && (longest == nil || *took > *longest) {
			longest = took
		}
	}
	for _, d := range r.Drills {
		consider(d.RecoverySeconds)
	}
	for _, run := range r.Restores {
		if run.Kind == journal.Restore {
			consider(run.RecoverySeconds)
		}
	}
	return longest
}

// Summary says in a few sentences what the log of sets shows and for which time, and what was lost.
func (r *Report) Summary() string {
	summary := r.recoveryPoint()
	if breaks := r.breaks(); len(breaks) > 0 {
		summary += fmt.Sprintf(" Most of etcd's data was deleted or reset before the set of %s.", minute(breaks[len(breaks)-1].Time))
	}
	if r.NewestDeleted == nil {
		return summary
	}
	left := ", and none is left."
	if r.NewestLeft != nil {
		left = fmt.Sprintf(". The newest that is left is of %s.", minute(r.NewestLeft.Time))
	}
	return fmt.Sprintf("The newest restorable set, of %s, has been deleted%s The figures below do not count that. %s",
		minute(r.NewestDeleted.Time), left, summary)
}

func (r *Report) breaks() []Backup {
	return lists.Filter(r.Backups, func(b Backup) bool { return b.Break })
}

func (r *Report) recoveryPoint() string {
	if r.RecordedSince == nil {
		return "lifeboat's store has no log of sets, so the recovery point in this period is not known. " +
			"Only the sets that still exist are shown."
	}
	worst := r.WorstRecoveryPoint
	summary := fmt.Sprintf("At the worst moment, %s, a disaster would have lost %s of changes.", minute(worst.To),
		text.Duration(Duration(&worst.Seconds)))
	if worst.Set == "" {
		summary = fmt.Sprintf("From %s to %s no restorable set is on record.", minute(worst.From), minute(worst.To))
	}
	if !r.Whole() {
		summary = fmt.Sprintf("The log of sets begins %s, and nothing is claimed about the recovery point before that. ",
			minute(*r.RecordedSince)) + summary
	}
	return summary
}

// untested returns what no record of the period shows to work.
func (r *Report) untested() []string {
	n := r.Count()
	verified := func(also func(Restore) bool) bool {
		return slices.ContainsFunc(r.Restores, func(run Restore) bool { return run.Outcome == journal.Verified && also(run) })
	}
	restored := r.RecoveryTime() != nil
	opened := verified(func(run Restore) bool { return isArchive(run.Source) }) ||
		slices.ContainsFunc(r.Drills, func(d Drill) bool { return d.Verdict == journal.DrillPassed && isArchive(d.Source) })
	var untested []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			untested = append(untested, fmt.Sprintf(format, args...))
		}
	}
	add(n.Validated < n.Restorable, "No validation is on record for %d of %s (`lifeboat snapshot`).", n.Restorable-n.Validated,
		text.Count(n.Restorable, "restorable set"))
	add(n.Passed == 0 && !restored, "No drill has shown that volumes can be made from a set, and its data loaded (`lifeboat drill`).")
	add(!restored, "No restore of the running cluster was verified, so the recovery time is not known (`lifeboat drill --live`).")
	add(!verified(func(run Restore) bool { return run.Kind == journal.Rollback }),
		"No rollback of a restore was verified (`lifeboat rollback`).")
	add(n.Copied == 0, "No copy of a set in another region is on record (`lifeboat snapshot --copy-to`).")
	add(n.Archives == 0 && len(r.Unread) == 0,
		"No archive is on record, so nothing is known to outlive the account or the kops state store (`lifeboat archive`).")
	add(n.Archives+len(r.Unread) > 0 && !opened,
		"No drill or restore has shown that an archive opens with its private key (`lifeboat drill URL/latest --identity FILE`).")
	add(n.Archives > n.Locked && len(r.Unread) == 0,
		"%d of %s are not locked against deletion.", n.Archives-n.Locked, text.Count(n.Archives, "archive"))
	add(n.Archives+n.Copied > 0, "These records cannot show a recovery in another region or account, which keeps records of its own.")
	add(true, "The data on persistent volumes is not in lifeboat's backups. A deleted disk comes back only while the Recycle Bin keeps it.")
	return untested
}

func isArchive(words string) bool { return source.FromWords(words).Kind == source.Archive }
