package report

import (
	"math"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
)

// The classes of a mark. One that comes later in a lane is drawn over those before.
const (
	good    = "good"
	doubt   = "doubt"
	bad     = "bad"
	unknown = "unknown"
)

// timeline places events on the period. Positions are percentages of its length.
type timeline struct {
	Ticks []tick
	Lanes []lane
}

type tick struct {
	Label string
	Left  float64
}

type lane struct {
	Name  string
	Marks []mark
}

// mark is a moment or, if it has a width, a stretch of time.
type mark struct {
	Class       string
	Left, Width float64
}

func (r *Report) position(t time.Time) float64 {
	share := float64(t.Sub(r.Since)) / float64(max(r.Until.Sub(r.Since), 1))
	return math.Round(min(max(share, 0), 1)*1000) / 10
}

func (r *Report) stretch(class string, from, to time.Time) mark {
	return mark{class, r.position(from), math.Round((r.position(to)-r.position(from))*10) / 10}
}

func (r *Report) timeline() timeline {
	sets := lane{Name: "Sets"}
	for _, b := range r.Backups {
		sets.add(classOf(b.Restorable() && !b.Break, b.Restorable()), r.position(b.Time))
	}
	archives := lane{Name: "Archives"}
	if len(r.Archives) > 0 { // older ones may have expired
		archives.Marks = []mark{r.stretch(unknown, r.Since, r.Archives[0].Time)}
	} else if r.ArchivesUnknown {
		archives.Marks = []mark{r.stretch(unknown, r.Since, r.Until)}
	}
	for _, a := range r.Archives {
		archives.add(classOf(a.Problem == "" && !a.Break, a.Problem == ""), r.position(a.Time))
	}
	drills := lane{Name: "Drills"}
	for _, d := range r.Drills {
		drills.add(classOf(d.Verdict == journal.DrillPassed, d.Verdict != journal.DrillFailed), r.position(d.Started))
	}
	restores := lane{Name: "Restores"}
	for _, run := range r.Restores {
		restores.add(classOf(run.Outcome == journal.Verified, true), r.position(run.Started))
	}
	lanes := []lane{r.coverage(), sets, archives, drills, restores}
	order := []string{unknown, good, doubt, bad}
	for _, l := range lanes {
		slices.SortStableFunc(l.Marks, func(a, b mark) int { return slices.Index(order, a.Class) - slices.Index(order, b.Class) })
	}
	return timeline{r.ticks(), lanes}
}

// coverage shows where the log begins, and the gaps in it.
func (r *Report) coverage() lane {
	l := lane{Name: "Recovery point"}
	begins := r.Until
	if r.RecordedSince != nil {
		begins = *r.RecordedSince
		l.Marks = append(l.Marks, r.stretch(classOf(r.GapSeconds != nil, true), begins, r.Until))
	}
	if !r.Whole() {
		l.Marks = append(l.Marks, r.stretch(unknown, r.Since, begins))
	}
	if r.NewestDeleted != nil { // at some time since it was taken
		l.Marks = append(l.Marks, r.stretch(doubt, r.NewestDeleted.Time, r.Until))
	}
	for _, gap := range r.Gaps {
		l.Marks = append(l.Marks, r.stretch(bad, gap.From, gap.To))
	}
	return l
}

// add leaves out a mark that would be drawn where the last one is.
func (l *lane) add(class string, left float64) {
	if m := (mark{Class: class, Left: left}); len(l.Marks) == 0 || l.Marks[len(l.Marks)-1] != m {
		l.Marks = append(l.Marks, m)
	}
}

func classOf(isGood, isTolerable bool) string {
	switch {
	case isGood:
		return good
	case isTolerable:
		return doubt
	}
	return bad
}

// ticks returns at most seven round times, with room for each label before the end.
func (r *Report) ticks() []tick {
	const day = 24 * time.Hour
	total := r.Until.Sub(r.Since)
	step, layout := (total/6).Truncate(day)+day, time.DateOnly
	for _, short := range []time.Duration{12 * time.Hour, 6 * time.Hour, 2 * time.Hour, 30 * time.Minute, 10 * time.Minute, time.Minute} {
		if total <= 6*short {
			step, layout = short, "01-02 15:04"
		}
	}
	var ticks []tick
	unit := min(step, day)
	for at := r.Since.Truncate(unit).Add(unit); r.position(at) < 88; at = at.Add(step) {
		ticks = append(ticks, tick{at.UTC().Format(layout), r.position(at)})
	}
	return ticks
}
