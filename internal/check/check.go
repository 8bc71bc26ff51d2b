// Package check holds the result that every preflight, verification and
// diagnosis reports in.
package check

import (
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/lists"
)

// The statuses of a check. Skipped is neither a pass nor a failure: the check
// did not run, and its detail says why.
const (
	Pass    = "pass"
	Warn    = "warn"
	Fail    = "fail"
	Skipped = "skipped"
)

// Result is one check's verdict, on one resource where Resource is set.
type Result struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Resource string `json:"resource,omitempty"`
	Detail   string `json:"detail"`
	Fix      string `json:"fix"`
	// Waived marks a failure that the operator chose to pass over.
	Waived bool `json:"waived,omitempty"`
	// Cure is the command in Fix that puts the failure right, if one alone does.
	Cure string `json:"-"`
	// Cause is the id of a narrower check that names the same problem, or "".
	Cause string `json:"-"`
	// Unexplained marks a symptom whose cause only doctor looks for.
	Unexplained bool `json:"-"`
}

// Passed returns a result that says what the check saw.
func Passed(id, format string, args ...any) Result {
	return Result{ID: id, Status: Pass, Detail: fmt.Sprintf(format, args...)}
}

// Warned returns a result that deserves attention and stops nothing.
func Warned(id, format string, args ...any) Result {
	return Result{ID: id, Status: Warn, Detail: fmt.Sprintf(format, args...)}
}

// Failed returns a result that names a problem.
func Failed(id, format string, args ...any) Result {
	return Result{ID: id, Status: Fail, Detail: fmt.Sprintf(format, args...)}
}

// Skip returns a result that says why the check did not run.
func Skip(id, format string, args ...any) Result {
	return Result{ID: id, Status: Skipped, Detail: fmt.Sprintf(format, args...)}
}

// On returns r with the resource it is about.
func (r Result) On(resource string) Result {
	r.Resource = resource
	return r
}

// WithFix returns r with what to do about it.
func (r Result) WithFix(format string, args ...any) Result {
	r.Fix = fmt.Sprintf(format, args...)
	return r
}

// CuredBy returns r with its Cure.
func (r Result) CuredBy(command string) Result {
	r.Cure = command
	return r
}

// CausedBy returns r with its Cause.
func (r Result) CausedBy(id string) Result {
	r.Cause = id
	return r
}

// AsSymptom returns r marked as Unexplained.
func (r Result) AsSymptom() Result {
	r.Unexplained = true
	return r
}

// NeedsAttention reports whether r is a failure or a warning.
func (r Result) NeedsAttention() bool { return r.Status == Fail || r.Status == Warn }

// Failures returns the results that failed.
func Failures(results []Result) []Result {
	return lists.Filter(results, func(r Result) bool { return r.Status == Fail })
}

// IDs returns the ids of results, each once, in the order in which they first appear.
func IDs(results []Result) []string {
	var ids []string
	for _, r := range results {
		if !slices.Contains(ids, r.ID) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// Or returns findings, or pass alone when there are none.
func Or(findings []Result, pass Result) []Result {
	if len(findings) == 0 {
		return []Result{pass}
	}
	return findings
}
