package restore

import (
	"github.com/lifeboat/lifeboat/internal/check"
)

// Check is the verdict of one check. It has an ID, a Status ("pass", "warn", "fail"
// or "skipped"), a Detail and a Fix, and may name a Resource. Waived marks a
// failure that SkipChecks turned into a warning.
type Check = check.Result

// CheckIDs returns the ids that Options.SkipChecks accepts.
func CheckIDs() []string { return check.In(check.OfPreflight) }
