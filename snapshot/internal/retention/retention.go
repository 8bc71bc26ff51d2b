// Package retention decides which sets to keep, and says why. It is a pure
// function of the sets, the rules and the time.
package retention

import (
	"fmt"
	"time"
)

// grace is how long an incomplete set is left alone after its last snapshot was begun.
const grace = 24 * time.Hour

// skew is how far ahead of this clock the one that dated a set may have been.
const skew = time.Hour

// Rules say how many sets to keep beyond those that are always kept.
type Rules struct {
	Last, Hourly, Daily, Weekly, Monthly int
	Within                               time.Duration
}

// Set is what retention needs to know of a set.
type Set struct {
	// Time is when the data was current, and Touched when the last snapshot or copy was begun.
	Time, Touched time.Time
	// Complete sets have every snapshot. Quorate ones have enough to be restored.
	Complete, Quorate bool
	// Uploading sets have a snapshot that is still pending.
	Uploading bool
	Proven    bool
	Copy      bool
	// Foreign sets are not lifeboat's to delete. Their owner may delete them at
	// any time, so they stand in for no other set.
	Foreign bool
	// Holds are the caller's own reasons to keep the set.
	Holds []string
}

// Decision is the fate of one set, with at least one reason.
type Decision struct {
	Keep    bool
	Reasons []string
}

// Apply returns a decision for each of sets, which must be newest first.
func Apply(sets []Set, rules Rules, now time.Time) []Decision {
	w := walk{rules: rules, now: now, slots: slots(rules), seen: map[string]bool{}}
	decisions := make([]Decision, len(sets))
	for i, s := range sets {
		reasons := append([]string{}, s.Holds...)
		fate := "no rule keeps it"
		switch {
		case s.Foreign:
			reasons = append(reasons, "not lifeboat's to delete")
		case s.Time.After(now.Add(skew)):
			reasons = append(reasons, "dated in the future")
		case s.Complete:
			reasons = append(reasons, w.complete(s)...)
		default:
			reasons, fate = append(reasons, w.incomplete(s)...), "incomplete for more than a day"
		}
		decisions[i] = Decision{len(reasons) > 0, reasons}
		if len(reasons) == 0 {
			decisions[i].Reasons = []string{fate}
		}
	}
	return decisions
}

// walk is what the newer sets have used up.
type walk struct {
	rules Rules
	now   time.Time
	slots []slot
	// seen holds the titles, such as "newest copy", that a newer set has taken.
	seen map[string]bool
	// newest is the time of the newest complete set.
	newest time.Time
	last   int
}

const newestComplete = "newest complete set"

func (w *walk) complete(s Set) []string {
	if !w.seen[newestComplete] {
		w.newest = s.Time
	}
	reasons := w.title(nil, newestComplete, true)
	reasons = w.title(reasons, "newest proven set", s.Proven)
	reasons = w.title(reasons, "newest copy in this region", s.Copy)
	if w.last++; w.last <= w.rules.Last {
		reasons = append(reasons, fmt.Sprintf("last %d of %d", w.last, w.rules.Last))
	}
	for i := range w.slots {
		if reason := w.slots[i].fill(s.Time.UTC()); reason != "" {
			reasons = append(reasons, reason)
		}
	}
	// Counting from the newest set, and not from now, spares the sets of a cron that died.
	if w.rules.Within > 0 && w.newest.Sub(s.Time) <= w.rules.Within {
		reasons = append(reasons, "within "+span(w.rules.Within)+" of the newest set")
	}
	return reasons
}

func (w *walk) incomplete(s Set) []string {
	// While a member is down, every set is partial, and the newest holds the newest data.
	reasons := w.title(nil, "newest set with a quorum", s.Quorate && !w.seen[newestComplete])
	if s.Uploading {
		return append(reasons, "still uploading")
	} else if w.now.Sub(s.Touched) < grace {
		return append(reasons, "incomplete for less than a day")
	}
	return reasons
}

// title adds a reason that only the first set to qualify gets.
func (w *walk) title(reasons []string, title string, qualifies bool) []string {
	if !qualifies || w.seen[title] {
		return reasons
	}
	w.seen[title] = true
	return append(reasons, title)
}

// slot keeps the newest set of each of the last periods that have one.
type slot struct {
	name   string
	left   int
	period func(time.Time) string
	filled string
}

func slots(rules Rules) []slot {
	layout := func(layout string) func(time.Time) string {
		return func(t time.Time) string { return t.Format(layout) }
	}
	week := func(t time.Time) string {
		year, week := t.ISOWeek()
		return fmt.Sprintf("%d-W%02d", year, week)
	}
	return []slot{
		{name: "hourly", left: rules.Hourly, period: layout("2006-01-02 15h")},
		{name: "daily", left: rules.Daily, period: layout(time.DateOnly)},
		{name: "weekly", left: rules.Weekly, period: week},
		{name: "monthly", left: rules.Monthly, period: layout("2006-01")},
	}
}

func (s *slot) fill(t time.Time) string {
	if s.left <= 0 || s.period(t) == s.filled {
		return ""
	}
	s.left, s.filled = s.left-1, s.period(t)
	return s.name + " " + s.filled
}

func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return d.String()
}
