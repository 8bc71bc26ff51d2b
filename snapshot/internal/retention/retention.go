// Package retention decides which sets to keep, and says why. It is a pure
// function of the sets, the rules and the time.
package retention

import (
	"fmt"
	"time"
)

// grace is how long an incomplete or corrupt set is left alone after its last snapshot was begun.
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
	// Restorable sets can be restored as they are. Only they count towards a rule.
	Restorable bool
	// Intact sets have every snapshot and no known damage. One that is not
	// restorable all the same, as when it is archived, is kept beside the others.
	Intact bool
	// Quorate sets have enough good snapshots to be restored without the rest.
	Quorate bool
	// Uploading sets have a snapshot that is still pending.
	Uploading bool
	// Valid and Corrupt are both false for a set that was not read.
	Valid, Corrupt bool
	Copy           bool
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
	// Two walks, so that a set which cannot be restored takes no slot from one that can.
	restorable, intact := newWalk(rules, now), newWalk(rules, now)
	decisions := make([]Decision, len(sets))
	for i, s := range sets {
		reasons := append([]string{}, s.Holds...)
		fate := "no rule keeps it"
		switch {
		case s.Foreign:
			reasons = append(reasons, "not lifeboat's to delete")
		case s.Time.After(now.Add(skew)):
			reasons = append(reasons, "dated in the future")
		case s.Restorable:
			intact.byRules(s)
			reasons = append(reasons, restorable.always(s)...)
			reasons = append(reasons, restorable.byRules(s)...)
		case s.Intact:
			reasons = append(reasons, restorable.newestQuorum(s)...)
			reasons = append(reasons, intact.byRules(s)...)
		default:
			reasons = append(reasons, restorable.flawed(s)...)
			fate = s.flaw() + " for more than a day"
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
	// newest is the time of the newest set that counted towards the rules.
	newest time.Time
	last   int
}

func newWalk(rules Rules, now time.Time) *walk {
	return &walk{rules: rules, now: now, slots: slots(rules), seen: map[string]bool{}}
}

const newestRestorable = "newest restorable set"

// always returns the reasons that need no rule.
func (w *walk) always(s Set) []string {
	reasons := w.title(nil, newestRestorable, true)
	reasons = w.title(reasons, "newest valid set", s.Valid)
	return w.title(reasons, "newest copy in this region", s.Copy)
}

func (w *walk) byRules(s Set) (reasons []string) {
	if w.last == 0 {
		w.newest = s.Time
	}
	w.last++
	if w.last <= w.rules.Last {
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

// newestQuorum keeps the newest data while a member is down or corrupt, and every set with it.
func (w *walk) newestQuorum(s Set) []string {
	return w.title(nil, "newest set with a quorum", s.Quorate && !w.seen[newestRestorable])
}

func (w *walk) flawed(s Set) []string {
	reasons := w.newestQuorum(s)
	switch {
	case s.Uploading:
		return append(reasons, "still uploading")
	case w.now.Sub(s.Touched) < grace:
		return append(reasons, s.flaw()+" for less than a day")
	}
	return reasons
}

func (s Set) flaw() string {
	if s.Corrupt {
		return "corrupt"
	}
	return "incomplete"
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
