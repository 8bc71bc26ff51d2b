// Package report tells an auditor what is on record about a cluster's backups
// over a period: the sets and the gaps between them, archives, drills and
// restores, and what was never tested. It claims nothing without a record.
package report

import (
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/setlog"
)

// Report is all that is on record for one cluster and period. Its lists have the oldest first.
type Report struct {
	Cluster string    `json:"cluster"`
	Region  string    `json:"region"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	Caller  string    `json:"caller"`
	Version string    `json:"version"`
	// Practice is true in an emulator of AWS.
	Practice bool `json:"practice"`

	// RecordedSince is when, within the period, the log of sets begins. Before
	// it only the sets that still exist are known. It is nil if there is no log.
	RecordedSince *time.Time `json:"recordedSince"`
	Backups       []Backup   `json:"backups"`
	// WorstRecoveryPoint is the most that a disaster could have cost since RecordedSince.
	WorstRecoveryPoint *Gap `json:"worstRecoveryPoint"`
	// NewestDeleted is the newest restorable set, if it no longer exists. NewestLeft is then the newest that does, if any.
	NewestDeleted *Backup `json:"newestDeleted,omitempty"`
	NewestLeft    *Backup `json:"newestLeft,omitempty"`
	// UsualSeconds is the median time from one restorable set to the next, if there are enough to tell.
	UsualSeconds  *float64 `json:"usualIntervalSeconds"`
	TargetSeconds *float64 `json:"targetSeconds"`
	// Gaps are the times between sets that are longer than GapSeconds: the target,
	// or with none, one and a half times the median.
	GapSeconds *float64 `json:"gapSeconds"`
	Gaps       []Gap    `json:"gaps"`

	// ArchiveURL is where archives were looked for, if anywhere.
	ArchiveURL string    `json:"archiveURL,omitempty"`
	Archives   []Archive `json:"archives"`
	// ArchivesUnknown means that they could not be listed.
	ArchivesUnknown bool    `json:"archivesUnknown,omitempty"`
	Drills          []Drill `json:"drills"`
	// Restores are the runs that stopped the masters or replaced a member, other than those of drills.
	Restores []Restore `json:"restores"`

	// Untested says what no record of the period shows to work.
	Untested []string `json:"untested"`
	// Unread says which records could not be read.
	Unread []string `json:"unread"`
}

// Backup is one set. Ended is the same as Time for one that is not in the log.
type Backup struct {
	setlog.Entry
	// Exists is false once the set has been deleted.
	Exists bool `json:"exists"`
}

// Restorable reports whether nothing is known against the set.
func (b Backup) Restorable() bool { return b.Unfit == "" }

// Gap is a time in which no newer set could be restored.
type Gap struct {
	// From is when the data of Set was current. With no Set, it is when the log begins.
	From time.Time `json:"from"`
	Set  string    `json:"set,omitempty"`
	// To is when the next set was ready or, if Open, the end of the period.
	To      time.Time `json:"to"`
	Open    bool      `json:"open,omitempty"`
	Seconds float64   `json:"seconds"`
}

// Length returns how long g was.
func (g Gap) Length() time.Duration { return g.To.Sub(g.From) }

// Archive is one archive that its place still holds.
type Archive struct {
	URL string `json:"url"`
	// Time is that of its data or, if it has a Problem, of its upload.
	Time        time.Time  `json:"time"`
	LockedUntil *time.Time `json:"lockedUntil,omitempty"`
	Problem     string     `json:"problem,omitempty"`
	// Break marks an archive that was made after most of etcd's data was deleted or reset.
	Break bool `json:"break,omitempty"`
}

// Drill is one rehearsal or live drill.
type Drill struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Started time.Time `json:"started"`
	Caller  string    `json:"caller"`
	Verdict string    `json:"verdict"`
	Summary string    `json:"summary"`
	// Source is what was imported for the drill, if anything.
	Source string `json:"source,omitempty"`
	// Took is the set that a live drill took for itself.
	Took string `json:"took,omitempty"`
	// RecoverySeconds is the recovery time that a live drill measured.
	RecoverySeconds *float64 `json:"recoveryTimeSeconds"`
}

// Restore is one restore, rollback or other run that has a journal.
type Restore struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Region  string    `json:"region"`
	Started time.Time `json:"started"`
	Caller  string    `json:"caller"`
	Set     string    `json:"set,omitempty"`
	// Source is what Set was imported from, if it was.
	Source string `json:"source,omitempty"`
	// Outcome is the journal's, or "unfinished".
	Outcome string `json:"outcome"`
	// RecoverySeconds runs from the start of a verified run, or of its import, until the cluster was healthy.
	RecoverySeconds *float64 `json:"recoveryTimeSeconds"`
}

// Missed reports whether there is a target, and the worst recovery point is over it.
func (r *Report) Missed() bool {
	return r.TargetSeconds != nil && r.WorstRecoveryPoint != nil && r.WorstRecoveryPoint.Seconds > *r.TargetSeconds
}

// Whole reports whether the log of sets covers the whole period.
func (r *Report) Whole() bool { return r.RecordedSince != nil && !r.RecordedSince.After(r.Since) }

func seconds(d time.Duration) *float64 { return new(d.Round(time.Second).Seconds()) }

// Duration returns a count of seconds, or zero for nil.
func Duration(seconds *float64) time.Duration {
	if seconds == nil {
		return 0
	}
	return time.Duration(*seconds * float64(time.Second))
}
