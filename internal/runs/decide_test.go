package runs_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	restoreID  = "restore-20260102-120000-aaaa"
	rollbackID = "rollback-20260102-120500-bbbb"
	foreignID  = "restore-20260102-121000-cccc"

	resume  = "lifeboat restore --resume --yes"
	abandon = "lifeboat restore --abandon --yes"
	undo    = "lifeboat rollback --yes"
	status  = "lifeboat status"
)

var (
	noon       = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	latest     = source.Parse("latest")
	beforeNoon = source.Source{Name: "latest", Before: noon}
	members    = []volumes.Member{{Etcd: "main", Name: "a"}, {Etcd: "main", Name: "b"}, {Etcd: "main", Name: "c"}}
)

// run returns a journal that has got as far as a step, on its way from one kind of volume to another.
func run(id string, step journal.Step, from, to string) *journal.Journal {
	kind, started := journal.ParseID(id)
	j := &journal.Journal{ID: id, Kind: kind, Started: started}
	for _, visited := range journal.Steps[:slices.Index(journal.Steps, step)+1] {
		j.Trail = append(j.Trail, journal.Visit{Step: visited, At: started})
	}
	for _, m := range members {
		j.Replaced = append(j.Replaced, journal.Replaced{Member: m, Volume: from + m.Name, Serving: true})
		j.Placements = append(j.Placements, journal.Placement{Member: m, Volume: to + m.Name, Existing: kind == journal.Rollback})
	}
	if j.Reached(journal.Join) {
		j.ScaledUp = started
	}
	if step == journal.Verify {
		j.Outcome, j.Ended, j.Healthy = journal.Verified, started, started
	}
	return j
}

func restoreAt(step journal.Step, edits ...func(*journal.Journal)) *journal.Journal {
	j := run(restoreID, step, "old-", "new-")
	j.Set, j.Selector, j.SetTime = "set-1", latest, noon.Add(-time.Hour)
	for _, edit := range edits {
		edit(j)
	}
	return j
}

func rollbackAt(step journal.Step) *journal.Journal {
	j := run(rollbackID, step, "new-", "old-")
	j.Undoes = restoreID
	return j
}

func outcome(o string) func(*journal.Journal) { return func(j *journal.Journal) { j.Outcome = o } }

func each(prefix string, model volumes.Volume) []volumes.Volume {
	var list []volumes.Volume
	for _, m := range members {
		model.ID, model.Member = prefix+m.Name, m
		list = append(list, model)
	}
	return list
}

func attached(prefix string) []volumes.Volume {
	return each(prefix, volumes.Volume{Status: volumes.Live, Instance: "i-1"})
}

func retired(prefix, by string) []volumes.Volume {
	return each(prefix, volumes.Volume{Status: volumes.Retired, Run: by})
}

func state(found []volumes.Volume, serves bool, journals ...*journal.Journal) runs.State {
	return runs.State{Journals: journals, Volumes: found, Serves: serves, Now: noon.Add(15 * time.Minute)}
}

func states() map[string]runs.State {
	gone := retired("old-", restoreID)
	restored := slices.Concat(gone, attached("new-"))
	fromSnapshots := each("other-", volumes.Volume{Status: volumes.Live, Instance: "i-1", SnapshotID: "snap-1"})
	all := map[string]runs.State{
		"no run":  state(attached("old-"), true),
		"staged":  state(attached("old-"), true, restoreAt(journal.Stage)),
		"down":    state(gone, false, restoreAt(journal.Retire)),
		"booting": state(restored, false, restoreAt(journal.Join)),
		"done":    state(restored, true, restoreAt(journal.Verify)),
		"down, from before": state(gone, false, restoreAt(journal.Retire, func(j *journal.Journal) {
			j.Selector = beforeNoon
		})),
		"down, old ones blank": state(gone, false, restoreAt(journal.Retire, func(j *journal.Journal) {
			j.Replaced[0].Blank, j.Replaced[1].Blank = true, true
		})),
		"discarding":          state(attached("old-"), true, restoreAt(journal.Stage, func(j *journal.Journal) { j.Discarding = true })),
		"discarded":           state(attached("old-"), true, restoreAt(journal.Stage, outcome(journal.Discarded))),
		"still up":            state(attached("old-"), true, restoreAt(journal.Stop)),
		"blank twins":         state(slices.Concat(gone, attached("twin-")), false, restoreAt(journal.Retire)),
		"recovered elsewhere": state(slices.Concat(gone, fromSnapshots), false, restoreAt(journal.Retire)),
		"rolled back elsewhere": state(slices.Concat(attached("old-"), retired("new-", foreignID)), true,
			restoreAt(journal.Retire)),
		"abandoned":         state(slices.Concat(gone, fromSnapshots), true, restoreAt(journal.Retire, outcome(journal.Abandoned))),
		"done, then lost":   state(slices.Concat(gone, attached("blank-")), false, restoreAt(journal.Verify)),
		"done, one swapped": state(slices.Concat(gone, attached("new-")[:2], attached("blank-")[2:]), true, restoreAt(journal.Verify)),
		"rollback staged":   state(restored, true, restoreAt(journal.Verify), rollbackAt(journal.Stage)),
		"rollback down":     state(gone, false, restoreAt(journal.Verify), rollbackAt(journal.Retire)),
		"rolled back":       state(slices.Concat(attached("old-"), retired("new-", rollbackID)), true, restoreAt(journal.Verify), rollbackAt(journal.Verify)),
		"journal gone":      state(gone, false),
		"last journal gone": state(slices.Concat(gone, retired("new-", foreignID)), false, restoreAt(journal.Verify)),
	}
	forgotten, stopping, broken := all["still up"], all["still up"], all["done"]
	forgotten.Now = noon.Add(48 * time.Hour)
	stopping.Groups = []masters.Group{{Name: "at zero"}}
	broken.Break = runs.Break{Set: "set-2", Reason: "the number of objects fell", Time: noon.Add(time.Minute)}
	all["forgotten in stop"], all["stopping"], all["done, then a break"] = forgotten, stopping, broken
	late, emptied := all["done"], all["done"]
	late.Now = noon.Add(2 * time.Hour)
	emptied.Journals = journal.List{restoreAt(journal.Verify, func(j *journal.Journal) { j.Objects = map[string]int{"secrets": 9} })}
	emptied.Objects = map[string]int{"secrets": 8}
	all["done long ago"], all["done, then deletions"] = late, emptied
	relative := func(j *journal.Journal) { j.Selector = ago(noon) }
	all["staged, relative"] = state(attached("old-"), true, restoreAt(journal.Stage, relative))
	all["done, relative"] = state(restored, true, restoreAt(journal.Verify, relative))
	all["killed in verify"] = state(restored, true, restoreAt(journal.Verify, outcome(journal.Unverified), func(j *journal.Journal) { j.Healthy = time.Time{} }))
	return all
}

// ago returns what --at "20m ago" means at a time.
func ago(now time.Time) source.Source {
	return source.Source{Name: "latest", Moment: source.Moment{At: now.Add(-20 * time.Minute)}, Relative: "--at 20m ago"}
}

var requests = map[string]runs.Request{
	"look":             {Command: runs.Look},
	"prune":            {Command: runs.Other},
	"latest":           {Command: runs.Restore, Source: latest},
	"latest = 1":       {Command: runs.Restore, Source: latest, Set: "set-1"},
	"latest = 2":       {Command: runs.Restore, Source: latest, Set: "set-2"},
	"latest before":    {Command: runs.Restore, Source: beforeNoon},
	"latest again":     {Command: runs.Restore, Source: latest, Again: true},
	"latest again = 1": {Command: runs.Restore, Source: latest, Set: "set-1", Again: true},
	"latest again = 2": {Command: runs.Restore, Source: latest, Set: "set-2", Again: true},
	"by id":            {Command: runs.Restore, Source: source.Parse("set-1")},
	"leaving out":      {Command: runs.Restore, Source: source.Parse("set-1"), Set: "set-1", Replans: true},
	"relative":         {Command: runs.Restore, Source: ago(noon.Add(12 * time.Minute))},
	"rebuild = 1":      {Command: runs.Restore, Source: latest, Set: "set-1", Rebuild: new(true)},
	"resume":           {Command: runs.Resume},
	"abandon":          {Command: runs.Abandon},
	"rollback":         {Command: runs.Rollback},
	"rollback again":   {Command: runs.Rollback, Again: true},
	"rollback to it":   {Command: runs.Rollback, To: restoreID},
	"rollback to typo": {Command: runs.Rollback, To: "restore-1"},
}

func TestDecide(t *testing.T) {
	const takeOver = "lifeboat restore set-2 --again"
	for _, test := range []struct {
		state, request string
		action         runs.Action
		ways           []string
	}{
		{"no run", "look", runs.None, nil},
		{"no run", "prune", runs.None, nil},
		{"no run", "latest", runs.Select, nil},
		{"no run", "latest = 1", runs.Start, nil},
		{"no run", "resume", runs.Refuse, []string{status}},
		{"no run", "abandon", runs.Refuse, []string{status}},
		{"no run", "rollback", runs.Refuse, []string{status}},

		{"staged", "look", runs.None, []string{abandon, resume}},
		{"staged", "prune", runs.Refuse, []string{abandon, resume}},
		{"staged", "latest", runs.Select, nil},
		{"staged", "latest = 1", runs.Continue, nil},
		{"staged", "latest = 2", runs.Refuse, []string{abandon, resume, takeOver}},
		{"staged", "latest again = 2", runs.Start, nil},
		{"staged", "abandon", runs.Discard, nil},
		{"staged", "rollback", runs.Discard, nil},
		{"discarding", "look", runs.None, []string{abandon}},
		{"discarding", "resume", runs.Discard, nil},
		{"discarded", "resume", runs.Refuse, []string{status}},
		{"discarded", "rollback", runs.Discard, nil},
		{"discarded", "latest = 1", runs.Start, nil},

		{"down", "look", runs.None, []string{resume, undo}},
		{"down", "latest", runs.Continue, nil},
		{"down", "by id", runs.Continue, nil},
		{"down", "latest before", runs.Select, nil},
		{"down", "latest again", runs.Select, nil},
		{"down", "latest again = 1", runs.Continue, nil},
		{"down", "latest again = 2", runs.Start, nil},
		{"down", "leaving out", runs.Refuse, []string{resume, undo, "lifeboat restore set-1 --again"}},
		{"down", "abandon", runs.Refuse, []string{resume, undo}},
		{"down", "rollback", runs.Start, nil},
		{"down, from before", "latest before", runs.Continue, nil},
		{"down, from before", "latest", runs.Select, nil},
		{"down, from before", "latest = 2", runs.Refuse, []string{resume, undo, takeOver}},
		{"down, old ones blank", "look", runs.None, []string{resume}},
		{"booting", "abandon", runs.Refuse, []string{resume, undo}},
		{"blank twins", "resume", runs.Continue, nil},
		{"stopping", "abandon", runs.Refuse, []string{resume, undo}},
		{"still up", "look", runs.None, []string{resume, undo, abandon}},
		{"still up", "resume", runs.Continue, nil},
		{"still up", "abandon", runs.Close, nil},

		{"forgotten in stop", "resume", runs.Refuse, []string{abandon}},
		{"rolled back elsewhere", "resume", runs.Refuse, []string{abandon}},
		{"recovered elsewhere", "look", runs.None, []string{abandon}},
		{"recovered elsewhere", "resume", runs.Refuse, []string{abandon}},
		{"recovered elsewhere", "latest", runs.Refuse, []string{abandon}},
		{"recovered elsewhere", "latest again = 2", runs.Refuse, []string{abandon}},
		{"recovered elsewhere", "rollback", runs.Refuse, []string{abandon}},
		{"recovered elsewhere", "abandon", runs.Close, nil},
		{"abandoned", "look", runs.None, nil},
		{"abandoned", "resume", runs.Refuse, []string{status}},
		{"abandoned", "rollback", runs.Refuse, []string{status}},
		{"abandoned", "rollback to it", runs.Start, nil},
		{"abandoned", "latest = 1", runs.Start, nil},

		{"done", "prune", runs.None, nil},
		{"done", "latest = 1", runs.Verify, nil},
		{"done", "latest = 2", runs.Refuse, []string{resume, takeOver}},
		{"done", "rebuild = 1", runs.Start, nil},
		{"done long ago", "latest = 2", runs.Start, nil},
		{"done, then deletions", "latest = 1", runs.Refuse, []string{"lifeboat restore set-1 --again"}},
		{"done, relative", "relative", runs.Verify, nil},
		{"staged, relative", "relative", runs.Continue, nil},
		{"killed in verify", "latest", runs.Verify, nil},
		{"done", "latest again = 1", runs.Start, nil},
		{"done", "resume", runs.Verify, nil},
		{"done", "abandon", runs.Refuse, []string{status}},
		{"done", "rollback", runs.Start, nil},
		{"done", "rollback to typo", runs.Refuse, []string{status}},
		{"done, one swapped", "latest = 1", runs.Verify, nil},
		{"done, then lost", "latest = 1", runs.Refuse, []string{"lifeboat restore set-1 --again"}},
		{"done, then a break", "latest = 1", runs.Refuse, []string{"lifeboat restore set-1 --again"}},

		{"rollback staged", "prune", runs.Refuse, []string{abandon, resume}},
		{"rollback staged", "abandon", runs.Discard, nil},
		{"rollback staged", "rollback", runs.Continue, nil},
		{"rollback down", "look", runs.None, []string{resume}},
		{"rollback down", "rollback", runs.Continue, nil},
		{"rolled back", "rollback", runs.Verify, nil},
		{"rolled back", "rollback again", runs.Start, nil},
		{"journal gone", "rollback", runs.Start, nil},
		{"journal gone", "rollback to it", runs.Start, nil},
		{"journal gone", "resume", runs.Refuse, []string{status, "lifeboat rollback"}},
	} {
		d := runs.Decide(states()[test.state], requests[test.request])
		var ways []string
		for _, way := range d.Ways {
			ways = append(ways, way.Command)
		}
		if d.Action != test.action || !slices.Equal(ways, test.ways) {
			t.Errorf("%s, %s: %q with %q, want %q with %q", test.state, test.request, d.Action, ways, test.action, test.ways)
		}
	}
}

func TestARollbackUndoesTheRunThatChangedTheClusterLast(t *testing.T) {
	for name, want := range map[string]string{"done": restoreID, "journal gone": restoreID, "last journal gone": foreignID} {
		if got := runs.Decide(states()[name], requests["rollback"]).Undoes; got != want {
			t.Errorf("%s: undoes %q, want %s", name, got, want)
		}
	}
}

// asked returns the request that a printed command makes.
func asked(command string) (runs.Request, bool) {
	words := strings.Fields(command)
	r := runs.Request{Command: runs.Rollback, Again: slices.Contains(words, "--again")}
	switch {
	case command == status:
		return r, false
	case command == resume:
		r.Command = runs.Resume
	case command == abandon:
		r.Command = runs.Abandon
	case words[1] == "restore":
		r.Command, r.Source, r.Set = runs.Restore, source.Parse(words[2]), words[2]
	case len(words) > 3:
		r.To = words[3]
	}
	return r, true
}

func TestEveryWayOnIsAcceptedAndNamesItsCost(t *testing.T) {
	for name, s := range states() {
		for _, request := range requests {
			for _, way := range runs.Decide(s, request).Ways {
				next, changes := asked(way.Command)
				if !changes || strings.Contains(way.Does, "take over") { // that plan names its own cost
					continue
				}
				d := runs.Decide(s, next)
				stops := d.Action == runs.Start || d.Action == runs.Continue && d.Run.ScaledUp.IsZero()
				switch {
				case d.Action == runs.Refuse:
					t.Errorf("%s: %s is refused: %s", name, way.Command, d.Reason)
				case stops && s.Serves && !way.Downtime:
					t.Errorf("%s: %q does not say that it stops the masters", name, way)
				case d.Action == runs.Continue && stops && way.Loses == "":
					t.Errorf("%s: %q does not say what it loses", name, way)
				case !stops && way.Cost != runs.Cost{}:
					t.Errorf("%s: %q costs nothing", name, way)
				}
			}
		}
	}
}
