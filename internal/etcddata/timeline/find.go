package timeline

import (
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/text"
)

// Moment is a time or a revision.
type Moment struct {
	At       time.Time
	Revision int64
}

// String returns the moment as the object of a sentence.
func (m Moment) String() string {
	if m.Revision != 0 {
		return fmt.Sprintf("revision %d", m.Revision)
	}
	return text.Time(m.At)
}

// Reachable is a moment that can be reached through the set or the file with the name.
// Either half of the moment may be unknown.
type Reachable struct {
	Moment
	Name string
}

// UnreachableError says that nothing reaches a moment.
type UnreachableError struct {
	Moment Moment
	// Earlier and Later are the nearest moments that can be reached. Either may be nil.
	Earlier, Later *Reachable
	// Restored says that the moment is in a part of the history that a restore or a rollback left behind.
	Restored bool
}

func (e *UnreachableError) Error() string { return fmt.Sprintf("no log reaches %s", e.Moment) }

// Nearest returns whichever of Earlier and Later is nearer to the time that was asked for.
func (e *UnreachableError) Nearest() *Reachable {
	if e.Earlier == nil || e.Later != nil && !e.Later.At.IsZero() && e.Later.At.Sub(e.Moment.At) < e.Moment.At.Sub(e.Earlier.At) {
		return e.Later
	}
	return e.Earlier
}

// Find returns the revision at a moment. For a time that is the last one that had certainly been written by then.
func (t *Timeline) Find(m Moment) (Point, error) {
	if m.Revision != 0 {
		switch {
		case m.Revision < t.first:
			return Point{}, &UnreachableError{Moment: m, Later: &Reachable{Moment{t.First().Time, t.first}, t.Name}}
		case m.Revision > t.last:
			return Point{}, &UnreachableError{Moment: m, Earlier: t.ending()}
		}
		return t.clock.Point(m.Revision), nil
	}
	revision := t.clock.WrittenBy(m.At)
	switch {
	case m.At.After(t.End()):
		return Point{}, &UnreachableError{Moment: m, Earlier: t.ending()}
	case revision < t.first:
		return Point{}, &UnreachableError{Moment: m, Later: t.reachable(t.first)}
	}
	return t.clock.Point(revision), nil
}

func (t *Timeline) ending() *Reachable { return &Reachable{Moment{t.End(), t.last}, t.Name} }

// reachable returns a revision with the first time by which it had certainly
// been written. If that is past the end, it returns the last revision alone.
func (t *Timeline) reachable(revision int64) *Reachable {
	at := t.clock.Certain(revision)
	if at.IsZero() || at.After(t.End()) {
		return &Reachable{Moment{Revision: t.last}, t.Name}
	}
	return &Reachable{Moment{at, revision}, t.Name}
}

// MayMiss reports whether a revision after the one found for a time may have been written well before that time.
func (t *Timeline) MayMiss(found Point, at time.Time) bool {
	next := t.clock.Point(found.Revision + 1)
	return found.Revision < t.last && at.Sub(next.Time.Add(-next.Uncertainty)) > MaxLoss
}
