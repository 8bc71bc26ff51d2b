package drill

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/restore"
)

// Format is the version of a stored Record.
const Format = journal.DrillFormat

// The kinds of drill.
const (
	Rehearsal = "rehearsal"
	Live      = journal.DrillLive
)

// The verdicts.
const (
	Passed = journal.DrillPassed
	// Partial means that nothing failed, but the data was not read or a failure was waived.
	Partial     = "partial"
	Failed      = journal.DrillFailed
	Refused     = "refused"
	Interrupted = "interrupted"
	// Planned is the verdict of a preview that would go ahead.
	Planned = "planned"
)

// The phases that checks belong to.
const (
	phaseHealth    = "health"
	phasePreflight = "preflight"
	phaseVerify    = "verify"
	phaseDrill     = "drill"
)

// Phases lists the phases in the order in which they are shown.
var Phases = []struct{ Name, Title string }{
	{phaseHealth, "Health before the drill"},
	{phasePreflight, "Preflight"},
	{phaseVerify, "Health after the restore"},
	{phaseDrill, "The drill's own checks"},
}

// The ids of the drill's own checks.
const (
	checkNewVolumes    = "new-volumes"
	checkBoot          = "boot"
	checkObjects       = "objects"
	checkCanaryAccess  = "canary-access"
	checkSnapshot      = "snapshot"
	checkRestore       = "restore"
	checkFirstCanary   = "first-canary"
	checkSecondCanary  = "second-canary"
	checkCleanUp       = "clean-up"
	checkRecoveryPoint = "recovery-point"
	checkRecoveryTime  = "recovery-time"
)

// Record is all that one drill did and found.
type Record struct {
	Format  int    `json:"format"`
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	Caller  string `json:"caller"`
	Verdict string `json:"verdict"`
	// Summary says what was shown and what was not, or what went wrong. Next says what to do about that.
	Summary string    `json:"summary"`
	Next    string    `json:"next,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Set is nil if the drill did not get as far as one.
	Set *Set `json:"set"`
	// Source names what the set was imported from, or was to be, as the words of a command.
	Source string `json:"source,omitempty"`
	// Restore is the id of a live drill's restore.
	Restore       string   `json:"restore,omitempty"`
	Versions      Versions `json:"versions"`
	RecoveryPoint Measure  `json:"recoveryPoint"`
	RecoveryTime  Measure  `json:"recoveryTime"`
	// LostSeconds is the age of a live drill's own set when the masters were stopped.
	// Records that lack it have that age as their RecoveryPoint.
	LostSeconds *float64 `json:"lostSeconds,omitempty"`
	Steps       []Step   `json:"steps"`
	Checks      []Check  `json:"checks"`
	Waivers     []string `json:"waivers"`
	Warnings    []string `json:"warnings"`
	// Objects counts what the set's etcd cluster main served, by resource.
	Objects []Count `json:"objects"`
	// Tasks holds what a live drill's restore left to do.
	Tasks    []restore.Task `json:"tasks"`
	Previous *Previous      `json:"previous,omitempty"`
}

// Set names the set that was drilled.
type Set struct {
	ID    string    `json:"id"`
	Label string    `json:"label,omitempty"`
	Time  time.Time `json:"time"`
}

// Versions holds lifeboat's version and those that the set records. One that is not known is empty.
type Versions struct {
	Lifeboat   string `json:"lifeboat"`
	Kops       string `json:"kops"`
	Kubernetes string `json:"kubernetes"`
	Etcd       string `json:"etcd"`
}

// Measure is a time beside its target. Either is nil where there is none.
type Measure struct {
	Seconds *float64 `json:"seconds"`
	Target  *float64 `json:"targetSeconds"`
}

// Step is one stretch of a drill's time.
type Step struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Status is "pass", "fail" or "skipped".
	Status string `json:"status"`
	// Downtime marks the steps from stopping the masters until the cluster is verified.
	Downtime bool `json:"downtime,omitempty"`
}

// Check is a check's result, and the part of the drill that it comes from.
type Check struct {
	Phase string `json:"phase"`
	check.Result
}

// Count is the number of objects of one resource. Live is nil if the cluster was not asked or did not say.
type Count struct {
	Resource string `json:"resource"`
	Set      int    `json:"set"`
	Live     *int   `json:"live"`
}

// Previous is the drill that the store held last when this one ended.
type Previous struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Verdict string    `json:"verdict"`
	Started time.Time `json:"started"`
}

// Title returns the kind and the verdict, such as "Rehearsal passed".
func (r *Record) Title() string {
	kind, verdict := "Rehearsal", r.Verdict
	if r.Kind == Live {
		kind = "Live drill"
	}
	if verdict == Partial {
		verdict = "passed in part"
	}
	return kind + " " + verdict
}

// Practice reports whether the drill ran in an emulator of AWS.
func (r *Record) Practice() bool { return cloud.Emulated(r.Caller) }

// SchedulePoint returns the recovery point that the cluster's own backups gave, if the drill measured that.
func (r *Record) SchedulePoint() Measure {
	if r.Kind == Live && r.LostSeconds == nil {
		return Measure{Target: r.RecoveryPoint.Target}
	}
	return r.RecoveryPoint
}

// WritesLost returns the length of time whose writes a live drill lost, or zero.
func (r *Record) WritesLost() time.Duration {
	if r.Kind != Live {
		return 0
	}
	return duration(cmp.Or(r.LostSeconds, r.RecoveryPoint.Seconds))
}

// String lists the versions, and says which are not known.
func (v Versions) String() string {
	const unknown = "unknown"
	return fmt.Sprintf("lifeboat %s, kops %s, Kubernetes %s, etcd %s",
		cmp.Or(v.Lifeboat, unknown), cmp.Or(v.Kops, unknown), cmp.Or(v.Kubernetes, unknown), cmp.Or(v.Etcd, unknown))
}

// Results returns the results of one phase's checks, or with "" of all.
func (r *Record) Results(phase string) []check.Result {
	var results []check.Result
	for _, c := range r.Checks {
		if phase == "" || c.Phase == phase {
			results = append(results, c.Result)
		}
	}
	return results
}

// Downtime returns how long the cluster was down or not yet verified, as far as the drill saw.
func (r *Record) Downtime() (total time.Duration) {
	for _, step := range r.Steps {
		if step.Downtime {
			total += step.Duration()
		}
	}
	return total
}

// StillDown reports whether the drill stopped the masters and did not see the cluster verified.
func (r *Record) StillDown() bool {
	return slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Downtime && s.Status == check.Fail })
}

// Duration returns how long s took.
func (s Step) Duration() time.Duration { return s.Ended.Sub(s.Started) }

// Value returns what was measured, or zero.
func (m Measure) Value() time.Duration { return duration(m.Seconds) }

// Limit returns the target, or zero.
func (m Measure) Limit() time.Duration { return duration(m.Target) }

// Missed reports whether a time was measured and is over its target.
func (m Measure) Missed() bool { return m.Seconds != nil && m.Target != nil && *m.Seconds > *m.Target }

func aimAt(target time.Duration) Measure {
	if target == 0 {
		return Measure{}
	}
	return Measure{Target: new(target.Seconds())}
}

// take records d, which clocks that disagree may have made negative.
func (m *Measure) take(d time.Duration) { m.Seconds = new(max(d, 0).Round(time.Millisecond).Seconds()) }

func duration(seconds *float64) time.Duration {
	if seconds == nil {
		return 0
	}
	return time.Duration(*seconds * float64(time.Second))
}
