package restore

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
)

// Check is the verdict of one check, on one resource where Resource is set.
type Check struct {
	ID string `json:"id"`
	// Status is "pass", "warn", "fail" or "skipped".
	Status   string `json:"status"`
	Resource string `json:"resource,omitempty"`
	Detail   string `json:"detail"`
	Fix      string `json:"fix"`
	// Waived marks a failure that SkipChecks turned into a warning.
	Waived bool `json:"waived,omitempty"`
}

// CheckIDs returns the ids that Options.SkipChecks accepts.
func CheckIDs() []string { return slices.Clone(preflight.Waivable) }

func exportChecks(results []check.Result) []Check {
	checks := make([]Check, len(results))
	for i, result := range results {
		checks[i] = Check(result)
	}
	return checks
}
