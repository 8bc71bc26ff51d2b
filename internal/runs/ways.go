package runs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
)

const (
	resumeCommand  = "lifeboat restore --resume --yes"
	abandonCommand = "lifeboat restore --abandon --yes"
)

var wayToVerify = Way{Command: resumeCommand, Does: "verifies it, and changes no data"}

// Cost is what an action does to the running cluster.
type Cost struct {
	// Downtime reports that masters which run are stopped.
	Downtime bool `json:"downtime"`
	// Loses names the writes that the cluster no longer has afterwards, if any.
	Loses string `json:"loses,omitempty"`
}

// Way is a command that leads on from where a run stands.
type Way struct {
	Command string `json:"command"`
	// Does says what the command does, as "finishes it".
	Does string `json:"does"`
	Cost
}

// String returns the way as a sentence that names its cost.
func (w Way) String() string {
	sentence := "`" + w.Command + "` " + w.Does
	switch {
	case w.Downtime && w.Loses != "":
		return sentence + "; it stops the masters, and loses " + w.Loses + "."
	case w.Downtime:
		return sentence + "; it stops the masters."
	case w.Loses != "":
		return sentence + "; it loses " + w.Loses + "."
	}
	return sentence + "."
}

// Ways are the commands to choose from, the likeliest first.
type Ways []Way

// String returns the ways as a paragraph.
func (ways Ways) String() string {
	return strings.Join(lists.Map(ways, Way.String), " ")
}

// After returns err with the first way as its next step, and the rest as the other ways.
func (ways Ways) After(err *failure.Error) *failure.Error {
	if len(ways) == 0 {
		return err
	}
	return err.Next("%s", ways[0]).Or(lists.Map(ways[1:], Way.String)...)
}

// Cost returns the cost of taking a run, planned or unfinished, to its end.
func (s State) Cost(j *journal.Journal) Cost {
	if started(j) {
		return Cost{}
	}
	cost := Cost{Downtime: s.mastersMayRun(j)}
	switch {
	case j.Kind == journal.Rollback:
		cost.Loses = s.writtenSince(j.Undoes)
	case j.Selector.Kind == source.RecycleBin && !s.Serves:
		cost.Loses = "no write that reached these volumes before they were deleted, at " + text.Time(j.SetTime)
	default:
		cost.Loses = s.writtenAfter(j.SetTime)
	}
	return cost
}

// mastersMayRun reports whether masters may be running that a run has yet to stop.
func (s State) mastersMayRun(j *journal.Journal) bool {
	unseen := len(s.Volumes) == 0 && j.Step() == journal.Stop
	return !j.Disruptive() || unseen || s.MayServe()
}

func (s State) writtenAfter(t time.Time) string {
	return fmt.Sprintf("everything written after %s (the last %s)", text.Time(t), text.Duration(max(s.Now.Sub(t), 0)))
}

// writtenSince names what going back to the volumes that a run replaced loses.
func (s State) writtenSince(id string) string {
	if j := s.Journals.Unfinished(); j != nil && j.ID == id && !j.Reached(journal.Release) {
		return "" // nothing has run on other volumes yet
	}
	return "everything written since " + id + " replaced the volumes"
}

// ways returns the ways on from the last run.
func (s State) ways(j *journal.Journal) Ways {
	switch {
	case j.Completed():
		return s.waysFromFinished(j)
	case !j.Unfinished():
		return nil
	}
	discard := Way{Command: abandonCommand, Does: "discards it, with no downtime"}
	abandon := Way{Command: abandonCommand, Does: "closes it, and leaves the cluster as it is"}
	finish := Way{Command: resumeCommand, Does: "finishes it", Cost: s.Cost(j)}
	switch stale := s.stale(j) != ""; {
	case j.Discarding, stale && !j.Disruptive():
		return Ways{discard}
	case stale:
		return Ways{abandon}
	case !j.Disruptive():
		return Ways{discard, finish}
	}
	ways := append(Ways{finish}, s.wayBack(j)...)
	switch {
	case !s.canAbandon(j):
		return ways
	case s.forgotten(j):
		return append(Ways{abandon}, ways...)
	}
	return append(ways, abandon)
}

// canAbandon reports whether closing a run that reached its downtime leaves a cluster that may work.
func (s State) canAbandon(j *journal.Journal) bool {
	return s.stale(j) != "" || s.up() && j.ScaledUp.IsZero()
}

func (s State) waysFromFinished(j *journal.Journal) Ways {
	var ways Ways
	if len(s.Volumes) == 0 || s.Expected(j) != nil {
		ways = Ways{wayToVerify}
	}
	return append(append(ways, s.wayAgain(j)), s.wayBack(j)...)
}

func (s State) wayAgain(j *journal.Journal) Way {
	draft := &journal.Journal{Kind: j.Kind, SetTime: j.SetTime, Undoes: j.Undoes}
	return Way{Command: j.Again(), Does: "shows the plan to do it once more", Cost: s.Cost(draft)}
}

// WayBack returns the command that goes back to the volumes that a run replaced, if there is one.
func (s State) WayBack(j *journal.Journal) (Way, bool) {
	way := Way{Command: "lifeboat rollback --to " + j.ID, Does: "goes back to the volumes that it replaced"}
	switch {
	case !j.Unfinished():
		way.Does = "shows the plan to go back to the data that it replaced"
	case j.Kind == journal.Restore:
		way.Command = "lifeboat rollback --yes"
	default: // a rollback that names no run would finish this one
		way.Command += " --yes"
	}
	way.Downtime = !j.Unfinished() || started(j) || s.mastersMayRun(j)
	way.Loses = s.writtenSince(j.ID)
	return way, s.canGoBack(j)
}

func (s State) wayBack(j *journal.Journal) Ways {
	if way, possible := s.WayBack(j); possible {
		return Ways{way}
	}
	return nil
}

// standing says where a run stands, as a clause that begins with its id.
func (s State) standing(j *journal.Journal) string {
	switch {
	case j.Outcome == journal.Unverified && !j.Healthy.IsZero():
		return j.ID + " has made all its changes, and only AWS has been checked since"
	case j.Outcome == journal.Unverified:
		return j.ID + " has made all its changes, and has not yet seen the cluster healthy"
	case !j.Unfinished():
		return j.ID + " is " + j.Outcome
	case j.Discarding:
		return j.ID + " is not wholly discarded; the masters were not touched"
	}
	return fmt.Sprintf("%s is unfinished, in step %s; %s", j.ID, j.Step(), s.mastersOf(j))
}

func (s State) mastersOf(j *journal.Journal) string {
	switch stale := s.stale(j); {
	case stale != "":
		return stale
	case !j.Disruptive():
		return "the masters were not touched"
	case !j.StopsMasters():
		return "the master of " + j.Repaired().String() + " may be down, and the others were not touched"
	case started(j):
		return "the masters are starting, and members may be held back"
	case s.up():
		return "the masters are running"
	}
	return "the masters are down or on their way down"
}

// Pins returns the sets that a finished run leaves pinned: its own, and those of
// the runs before it that it took over from, repeated or undid.
func (s State) Pins(j *journal.Journal) []string {
	var sets []string
	for _, run := range slices.Backward(append(s.Journals.Before(j), j)) {
		if run.Completed() && run.SourceSet() != j.SourceSet() && run.ID != j.Undoes {
			break // it has named its own
		}
		if run.Pinned && run.Outcome != journal.Discarded && !slices.Contains(sets, run.SourceSet()) {
			sets = append(sets, run.SourceSet())
		}
	}
	return sets
}
