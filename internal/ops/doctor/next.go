package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
)

// Step is one thing to do.
type Step struct {
	// Text is one or two sentences, with the command in backticks.
	Text string
	// Command is the shell line in Text, or "" for a step by hand.
	Command string
}

// run returns the step of a command, which takes the place of %s in format.
func run(format, command string) Step {
	return Step{fmt.Sprintf(format, "`"+command+"`"), command}
}

// awaitMasters is the step for masters that are booting.
var awaitMasters = run("Wait with %s.", "lifeboat verify --wait 15m")

// Steps are done in their order.
type Steps []Step

// String returns the steps as one paragraph.
func (steps Steps) String() string {
	numbered := make([]string, len(steps))
	for i, step := range steps {
		numbered[i] = fmt.Sprintf("(%d) %s", i+1, step.Text)
	}
	return strings.Join(numbered, " ")
}

// next returns what to do about a verdict. Of several ways it takes the one that loses least.
func (s *examination) next(r *Report) Steps {
	switch {
	case r.Verdict == Healthy:
		return nil
	case r.Verdict == Resume:
		way := runs.Decide(s.runState(), runs.Request{Command: runs.Look}).Ways[0]
		return Steps{{way.String(), way.Command}}
	case r.Verdict == Wait:
		return Steps{awaitMasters}
	case r.Verdict == Restore && s.best.Source.IsZero():
		return Steps{run("See what sets there are with %s.", "lifeboat list")}
	case r.Verdict == Restore && s.groupsGone():
		return s.buildAgain()
	case r.Verdict == Restore && s.best.NeedsSet():
		return Steps{run("Save that volume, and read the plan: %s", s.lineFor(s.best))}
	case r.Verdict == Restore:
		return Steps{run("Read the plan: %s", s.lineFor(s.best))}
	case s.abrupt && s.collapsed() && s.Serving[kops.MainEtcd]:
		r.Choice, r.others = nil, []string{"A restore stops the API, and loses later writes: `" + s.lineFor(s.best) + "`"}
		return Steps{run("To bring the objects back with no downtime, run the undelete that %s offers.", "lifeboat history")}
	case s.abrupt:
		return Steps{run("To undo the change, read the plan: %s", s.lineFor(s.best))}
	case r.Verdict == Unknown:
		return Steps{{Text: "Follow the fixes above before you decide on a restore."}}
	}
	return Steps{r.firstCure()}
}

// collapsed reports whether the break that the latest set lies across is a deletion of objects.
func (s *examination) collapsed() bool {
	return slices.ContainsFunc(s.copies, func(c catalogue.Copy) bool {
		return c.Set != nil && c.Set.ID == s.selection.Set.ID && c.Set.Break.Kind == catalogue.Collapse
	})
}

// firstCure returns the step for the first failure that has a fix.
func (r *Report) firstCure() Step {
	caution := "Do not restore. "
	if r.Verdict == DoNotScaleDown {
		caution = "Do not scale anything down. "
	}
	first := lists.First(check.Failures(slices.Concat(r.Causes, r.Symptoms)), func(c check.Result) bool { return c.Fix != "" })
	if risk, found := lists.Find(r.Causes, endangersUpdate); found && first.Cure == kops.UpdateCommand {
		first = risk
	}
	switch first.Cure {
	case "":
		return Step{Text: caution + "Apply the fix of each cause, then run doctor again."}
	case kops.UpdateCommand:
		return Step{caution + "Run " + kops.Update() + ".", kops.UpdateCommand}
	}
	return run(caution+"Run %s", first.Cure)
}

// endangersUpdate reports whether, with this finding, kops could make blank volumes or boot masters on the wrong ones.
func endangersUpdate(c check.Result) bool {
	if c.ID == check.Unfinished {
		return c.Status != check.Pass
	}
	return c.Status == check.Fail && slices.Contains([]string{check.VolumeTags, check.MissingVolumes, check.DuplicateVolumes, check.RevivedVolumes}, c.ID)
}
