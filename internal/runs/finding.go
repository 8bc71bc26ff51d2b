package runs

import (
	"cmp"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Finding is the check of whether a run is unfinished.
func (s State) Finding() check.Result {
	j := s.Journals.Unfinished()
	if j == nil {
		return check.Passed(check.Unfinished, "no restore or rollback is unfinished")
	}
	run := Decide(s, Request{Command: Look})
	return check.Failed(check.Unfinished, "%s. It was begun %s ago by %s; until it ends, nothing is pruned and a new restore is refused",
		run.Reason, text.Age(j.Started), cmp.Or(j.Caller, "someone")).
		On(j.ID).WithFix("`lifeboat status` says whether it still runs. If it does not: %s", run.Ways)
}
