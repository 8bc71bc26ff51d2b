package preflight

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/restore/internal/steps"
)

func (s Subject) controlFiles(context.Context) []check.Result {
	problems := steps.ControlProblems(s.controls, s.unread)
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
