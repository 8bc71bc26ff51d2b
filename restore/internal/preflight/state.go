package preflight

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/wait"
)

func (s Subject) controlFiles(context.Context) []check.Result {
	problems := ControlProblems(s.controls, s.unread)
	if s.unread == nil && s.Journal.Kind == journal.Repair {
		for i := range problems {
			problems[i].Fix = repairControlFiles
		}
	}
	if s.unread == nil && s.Journal.Options.FixControlFiles {
		for i := range problems {
			problems[i].Status, problems[i].Fix = check.Warn, "--fix-control-files fixes this while the masters are down."
		}
	}
	if !slices.ContainsFunc(s.controls, func(c kops.Control) bool { return c.Managed }) {
		return check.Or(problems, check.Skip(check.ControlFiles, "protokube runs this cluster's etcd, and has no control files"))
	}
	return check.Or(problems, check.Passed(check.ControlFiles, "each etcd cluster has its marker, and no command is queued"))
}

// Controls reads the control files of the etcd clusters that a run places.
func Controls(ctx context.Context, state *kops.State, stateErr error, j *journal.Journal) ([]kops.Control, error) {
	if state == nil {
		return nil, stateErr
	}
	names := j.Etcds()
	controls := make([]kops.Control, len(names))
	err := wait.Each(names, func(i int, etcd string) (err error) {
		controls[i], err = state.Control(ctx, etcd)
		return err
	})
	if err != nil {
		return nil, err
	}
	return controls, nil
}

// ControlProblems returns a failed check for each way in which etcd-manager
// would discard the volumes at boot, or for not being able to tell.
func ControlProblems(controls []kops.Control, unread error) []check.Result {
	if unread != nil {
		return []check.Result{check.Failed(check.ControlFiles, "cannot tell whether etcd-manager would keep the volumes' data: %s", cloud.Brief(unread)).On("state").
			WithFix("Pass the right --state, with permission to read it, or fix the file that is at fault. If you have checked the control files yourself, pass --skip-check control-files.")}
	}
	var problems []check.Result
	for _, c := range controls {
		if !c.Managed {
			continue
		}
		if !c.Marker {
			problems = append(problems, check.Failed(check.ControlFiles, "%s is missing or empty, so etcd-manager would discard the volumes' data and start empty", c.Store.URL(kops.MarkerFile)).
				On(c.Etcd).WithFix("Pass --fix-control-files, which writes the marker while the masters are down."))
		}
		for _, command := range c.Commands {
			problems = append(problems, check.Failed(check.ControlFiles, "%s is queued, so etcd-manager would restore its own backup over the volumes", c.Store.URL(command)).
				On(c.Etcd).WithFix("Pass --fix-control-files, which moves the command aside while the masters are down."))
		}
	}
	return problems
}
