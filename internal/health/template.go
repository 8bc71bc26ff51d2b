package health

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// Template suspects a changed launch template when the masters made from it do
// not come up and nothing else explains that. A change alone is routine.
func (r *Report) Template(ctx context.Context, explained bool) []check.Result {
	if err := cmp.Or(r.GroupsErr, r.InstancesErr); err != nil {
		return NotChecked(check.Template, err)
	}
	var rollout Rollout
	if !explained {
		rollout = r.Rollout(ctx)
	}
	if len(rollout.Suspects) == 0 {
		return []check.Result{check.Passed(check.Template, "no master's launch template is in doubt")}
	}
	var found []check.Result
	for _, s := range rollout.Suspects {
		switch {
		case s.Err != nil:
			found = append(found, NotChecked(check.Template, s.Err)[0].On(s.Group.Name))
		case s.Since == "":
			found = append(found, check.Skip(check.Template, "no set or earlier version says what group %s launched before", s.Group.Name).On(s.Group.Name))
		case s.Changed():
			found = append(found, r.changedTemplate(s, rollout).On(s.Group.Name))
		}
	}
	return check.Or(found, check.Passed(check.Template, "the masters that do not come up were launched as those before them"))
}

func (r *Report) changedTemplate(s Suspect, rollout Rollout) check.Result {
	changes := strings.Join(s.Origin.ChangesSince(s.Before), ", ")
	if s.Undone() { // A restore would boot masters that work.
		return check.Warned(check.Template, "master %s has not come up, and is from a change to group %s that has been undone: %s", s.ID, s.Group.Name, changes).
			WithFix("Replace that master, unless etcd needs it for a quorum.")
	}
	undo := "the change to the cluster spec, instance group or kops version"
	if set := rollout.Set; set != nil {
		undo = fmt.Sprintf("what `lifeboat diff %s --spec` shows", set.ID)
	}
	result := check.Failed(check.Template, "master %s has not come up, and what group %s launches has changed since %s: %s; a restore would boot the same template",
		s.ID, s.Group.Name, s.Since, changes)
	if r.Lag(s.Instance) != "" {
		return result.WithFix("Undo %s, run %s, and replace only the masters that have not come up.", undo, kops.Update())
	}
	// Its volumes are mounted, so it booted, and the API may only be out of reach from here.
	result.Status = check.Warn
	return result.WithFix("If the API is really down, undo %s, run %s, and replace one master at a time.", undo, kops.Update())
}
