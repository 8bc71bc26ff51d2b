package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/runs"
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
		return Steps{run("Wait with %s.", "lifeboat verify --wait 15m")}
	case r.Verdict == Restore && s.best.Source.IsZero():
		return Steps{run("See what sets there are with %s.", "lifeboat list")}
	case r.Verdict == Restore && s.groupsGone():
		return s.buildAgain()
	case r.Verdict == Restore && s.best.NeedsSet():
		return Steps{run("Save that volume, and read the plan: %s", s.lineFor(s.best))}
	case r.Verdict == Restore:
		return Steps{run("Read the plan: %s", s.lineFor(s.best))}
	case s.abrupt:
		return Steps{run("To undo the change, read the plan: %s", s.lineFor(s.best))}
	case r.Verdict == Unknown:
		return Steps{{Text: "Follow the fixes above before you decide on a restore."}}
	}
	return Steps{r.firstCure()}
}

// firstCure returns the step for the first failure that has a fix.
func (r *Report) firstCure() Step {
	caution := "Do not restore. "
	if r.Verdict == DoNotScaleDown {
		caution = "Do not scale anything down. "
	}
	failures := check.Failures(slices.Concat(r.Causes, r.Symptoms))
	first := slices.IndexFunc(failures, func(c check.Result) bool { return c.Fix != "" })
	switch {
	case first < 0 || failures[first].Cure == "":
		return Step{Text: caution + "Apply the fix of each cause, then run doctor again."}
	case failures[first].Cure == kops.UpdateCommand:
		return Step{caution + "Run " + kops.Update() + ".", kops.UpdateCommand}
	}
	return run(caution+"Run %s", failures[first].Cure)
}
