package check

import (
	"time"

	"github.com/lifeboat/lifeboat/internal/text"
)

// Skew is how far the clocks of AWS and of two machines may differ.
const Skew = 5 * time.Minute

// DefaultMaxAge is the oldest that the newest set may be, unless a flag says otherwise. It lets a daily job be an hour late.
const DefaultMaxAge = 25 * time.Hour

// Fresh holds data that was current at a time to --max-age, of which zero is none.
// The subject is such as "the set", and fix is for data that is too old.
func Fresh(id, subject string, at time.Time, limit time.Duration, fix string) Result {
	old := text.Age(at)
	switch age := time.Since(at); {
	case limit == 0:
		return Skip(id, "%s is %s old, and there is no --max-age to hold it to", subject, old)
	case age < -Skew: // It would pass for fresh long after the backups had stopped.
		return Failed(id, "%s is dated %s, which is in the future", subject, text.Time(at)).
			WithFix("Fix the clock of this machine, or of the one that takes the sets.")
	case age > limit:
		return Failed(id, "%s is %s old, and --max-age is %s", subject, old, text.Duration(limit)).WithFix("%s", fix)
	}
	return Passed(id, "%s is %s old, within %s", subject, old, text.Duration(limit))
}
