// Package runs decides what a command means when earlier runs exist, and what
// the ways on from a run are. It makes no call. Every hint about a run comes
// from Decide, so a hint does what the command then does.
package runs

import (
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Command is what the operator asked for.
type Command int

// The commands.
const (
	// Look only asks where the last run stands.
	Look Command = iota
	// Other is any work that must wait until no run is unfinished.
	Other
	Restore
	Resume
	Abandon
	Rollback
	Repair
)

// Request is a command and its flags.
type Request struct {
	Command Command
	// Source is how a restore names its data. Set is the id of the set that has
	// that data, or else its Words. It may stay empty until Decide answers Select.
	Source source.Source
	Set    string
	// Rebuild is nil unless the operator chose for or against a rebuild.
	Rebuild *bool
	// Member is the one to repair, as "main/b".
	Member string
	// To is the id of the run that a rollback undoes, if one is named.
	To    string
	Again bool
	// Replans reports that the flags leave out members that the unfinished run places.
	Replans bool
}

// Action is what a command does.
type Action string

// The actions.
const (
	// None is the answer to Look, and lets Other go ahead.
	None Action = ""
	// Select asks for the same request again, with its Set.
	Select   Action = "select"
	Refuse   Action = "refuse"
	Start    Action = "start"
	Continue Action = "resume"
	Verify   Action = "verify"
	// Discard deletes what a run staged before any downtime. Close only marks a run abandoned.
	Discard Action = "discard"
	Close   Action = "abandon"
)

// Decision is the answer to a request.
type Decision struct {
	Action Action
	// Run is the run that is acted on, or that is in the way. With Start it is
	// nil, or a run that has to be discarded first.
	Run *journal.Journal
	// Undoes is the id of the run whose volumes a new rollback returns to. Its journal may be gone.
	Undoes string
	// Reason says why a command is refused, or for Look where Run stands.
	Reason string
	Ways   Ways
}

// Err returns the refusal, with the ways on as its next step, or nil.
func (d Decision) Err() error {
	if d.Action != Refuse {
		return nil
	}
	return d.Ways.After(failure.Refused("%s", d.Reason))
}

// Decide returns what a request means for a cluster in this state.
func Decide(s State, r Request) Decision {
	last := s.Journals.Last()
	switch {
	case r.Command == Restore:
		return s.restore(r)
	case r.Command == Rollback:
		return s.rollback(r)
	case r.Command == Repair:
		return s.repair(r)
	case r.Command == Resume:
		return s.resume(r)
	case r.Command == Abandon:
		return s.abandon()
	case r.Command == Other && last != nil && last.Unfinished():
		return s.inTheWay(last)
	case r.Command == Look && last != nil:
		return Decision{Run: last, Reason: s.standing(last), Ways: s.ways(last)}
	}
	return Decision{}
}

func (s State) inTheWay(j *journal.Journal) Decision {
	return Decision{Action: Refuse, Run: j, Reason: s.standing(j), Ways: s.ways(j)}
}

// allows reports whether the request could mean a run, by the way in which that makes its volumes.
func (r Request) allows(j *journal.Journal) bool {
	return j.Kind == journal.Restore && (r.Rebuild == nil || *r.Rebuild == (j.Rebuilt != nil))
}

// repeats reports whether the request is the command that began a run.
func (r Request) repeats(j *journal.Journal) bool {
	return j != nil && !r.Again && r.allows(j) && r.Source.TypedAlike(j.Selector)
}

func (s State) restore(r Request) Decision {
	prior := s.Journals.Unfinished()
	if prior == nil {
		return s.restoreAfter(s.Journals.Current(), r)
	}
	stale := s.stale(prior) != ""
	resumable := r.allows(prior) && !prior.Discarding && !r.Replans && !stale
	// In the downtime the same words mean the same data, whatever has been taken since. A relative time always does.
	sameWords := r.repeats(prior) && (prior.Disruptive() || r.Source.Relative != "")
	sameSet := r.Source.IsWholeSet() && prior.Restores(r.Source.Name) || prior.Restores(r.Set)
	switch {
	case resumable && (sameWords || sameSet):
		return Decision{Action: Continue, Run: prior}
	case stale && prior.Disruptive():
		return s.inTheWay(prior)
	case r.Set == "":
		return Decision{Action: Select}
	case !r.Again:
		return s.otherRestore(prior, r, stale)
	case !prior.Disruptive():
		return Decision{Action: Start, Run: prior}
	}
	return Decision{Action: Start}
}

// restoreAfter answers a restore when no run is unfinished. A command that is
// repeated soon, as after a terminal died, never restores other data than it did.
func (s State) restoreAfter(current *journal.Journal, r Request) Decision {
	finished := current != nil && current.Completed()
	repeated := finished && r.repeats(current)
	soon := repeated && s.Now.Sub(current.Ended) < forgottenAfter
	unverified := repeated && current.Healthy.IsZero()
	switch {
	case soon && (unverified || r.Source.Relative != ""):
		return s.repeat(current)
	case r.Set == "":
		return Decision{Action: Select}
	case finished && !r.Again && r.allows(current) && current.Restores(r.Set):
		return s.repeat(current)
	case soon || unverified:
		reason := fmt.Sprintf("the same command restored %s %s ago, and would now restore %s", current.Source(), text.Duration(s.Now.Sub(current.Ended)), r.Set)
		other := Way{Command: "lifeboat restore " + r.Set + " --again", Does: "shows the plan to restore the other data", Cost: Cost{Downtime: true, Loses: "everything written after that data"}}
		return Decision{Action: Refuse, Run: current, Reason: reason, Ways: Ways{wayToVerify, other}}
	}
	return Decision{Action: Start}
}

// otherRestore refuses a restore that is not the unfinished run, and offers both.
func (s State) otherRestore(prior *journal.Journal, r Request, stale bool) Decision {
	d := s.inTheWay(prior)
	if prior.Set != "" && !prior.Restores(r.Set) {
		d.Reason += fmt.Sprintf("; it restores %s, and this command would restore %s", prior.Source(), r.Set)
	}
	if !stale {
		instead := Way{Command: "lifeboat restore " + r.Set + " --again", Does: "shows the plan to take over from it"}
		if r.Replans {
			instead.Does += ", if you add the flags that leave members out"
		}
		d.Ways = append(d.Ways, instead)
	}
	return d
}

// repeat answers a command that names a run which has made all its changes. That
// only verifies. After a second disaster the operator must mean more, and a
// verification that passes would look like a restore, so it is refused.
func (s State) repeat(j *journal.Journal) Decision {
	damage := s.damageSince(j)
	if damage == "" {
		return Decision{Action: Verify, Run: j}
	}
	reason := fmt.Sprintf("%s has done this already, so repeating it would change nothing; but since then %s", j.ID, damage)
	return Decision{Action: Refuse, Run: j, Reason: reason, Ways: Ways{s.wayAgain(j)}}
}

func (s State) resume(r Request) Decision {
	last := s.Journals.Last()
	switch {
	case last == nil || !last.Unfinished() && !last.Completed():
		return s.nothingTo("resume")
	case last.Completed():
		return Decision{Action: Verify, Run: last}
	case last.Discarding:
		return Decision{Action: Discard, Run: last}
	case s.stale(last) != "":
		return s.inTheWay(last)
	case r.Replans:
		d := s.inTheWay(last)
		d.Ways = append(d.Ways, Way{Command: last.Again(), Does: "shows the plan to take over from it, if you add the flags that leave members out"})
		return d
	}
	return Decision{Action: Continue, Run: last}
}

func (s State) abandon() Decision {
	last := s.Journals.Last()
	switch {
	case last == nil || last.Completed():
		return s.nothingTo("abandon")
	case !last.Disruptive():
		return Decision{Action: Discard, Run: last}
	case last.Outcome == journal.Abandoned || s.canAbandon(last):
		return Decision{Action: Close, Run: last}
	}
	d := s.inTheWay(last)
	d.Reason += ", so abandoning it would leave the cluster broken"
	return d
}

func (s State) rollback(r Request) Decision {
	last, current := s.Journals.Last(), s.Journals.Current()
	to := r.To
	if to == "" {
		to = s.lastToUndo()
	}
	undone, prior := s.Journals.Find(to), s.Journals.Unfinished()
	switch {
	case to == "":
		return s.nothingTo("roll back")
	case undone != nil && undone == last && !last.Disruptive():
		return Decision{Action: Discard, Run: last}
	case prior != nil && s.stale(prior) != "":
		return s.inTheWay(prior)
	case prior != nil && prior.Undoes == to:
		return s.resume(r)
	case current != nil && current.Undoes == to && !r.Again:
		return s.repeat(current)
	case undone == nil && !slices.Contains(s.unrecorded(), to):
		return refuse("no run has the id %q", to)
	case undone != nil && !undone.Disruptive():
		return refuse("%s replaced no volume", to)
	case undone != nil && !undone.Reversible():
		return refuse("a %s cannot be rolled back", undone.Kind)
	case prior != nil && !prior.Disruptive():
		return s.inTheWay(prior)
	}
	return Decision{Action: Start, Undoes: to}
}

// lastToUndo returns the id of the run that a rollback which names none means, or "".
func (s State) lastToUndo() string {
	// A repair cannot be undone, so a rollback means the run before it.
	last := slices.DeleteFunc(slices.Clone(s.Journals), func(j *journal.Journal) bool { return j.Kind == journal.Repair }).Last()
	switch unrecorded := s.lastUnrecorded(); {
	case unrecorded != "":
		return unrecorded
	case last == nil || last.Outcome == journal.Abandoned:
		return ""
	case last.Kind == journal.Rollback && last.Outcome != journal.Discarded:
		return last.Undoes
	}
	return last.ID
}

var listRuns = Way{Command: "lifeboat status", Does: "lists the runs"}

func refuse(format string, args ...any) Decision {
	return Decision{Action: Refuse, Reason: fmt.Sprintf(format, args...), Ways: Ways{listRuns}}
}

func (s State) nothingTo(verb string) Decision {
	last := s.Journals.Last()
	if last != nil {
		return refuse("there is nothing to %s: %s", verb, s.standing(last))
	}
	d := refuse("there is nothing to %s: lifeboat's store holds no journal", verb)
	d.Ways[0].Does = "shows which store that is; if the run was started with another --store, pass that"
	if id := s.lastUnrecorded(); id != "" {
		cost := Cost{Downtime: true, Loses: s.writtenSince(id)}
		d.Ways = append(d.Ways, Way{Command: "lifeboat rollback", Does: "shows the plan to go back to the retired volumes by their tags", Cost: cost})
	}
	return d
}
