package metrics

import "time"

// CheckArchiveCommand is the command label of `check --archive`, so that it neither clears nor raises the alarms of `check`.
const CheckArchiveCommand = "check-archive"

// Archive holds the figures of an archive.
type Archive struct {
	Time time.Time
	Size int64
	// LockedUntil is zero if it is not known to be locked.
	LockedUntil time.Time
}

func (a Archive) samples() []sample {
	return []sample{
		gauge(NewestArchiveTimestamp, unix(a.Time)),
		gauge(NewestArchiveBytes, float64(a.Size)),
		gauge(NewestArchiveLockedUntil, max(unix(a.LockedUntil), 0)),
	}
}
