package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (s *examination) unfinished() []check.Result {
	if s.StoreErr != nil {
		return health.NotChecked(check.Unfinished, s.StoreErr)
	}
	return []check.Result{s.runState().Finding()}
}

// backups fails only on a limit that the operator set, and otherwise warns.
func (s *examination) backups(maxAge time.Duration) []check.Result {
	if s.setsErr != nil {
		return health.NotChecked(check.Backups, s.setsErr)
	}
	result := check.Failed(check.Backups, "no set can be restored as it is").
		WithFix("On a healthy cluster, run `lifeboat snapshot` and schedule it. `lifeboat list` shows incomplete sets, and `lifeboat adopt` takes over snapshots that other tools made.")
	if set := s.selection.Set; set != nil {
		const fix = "Find out why the backup cron stopped. On a healthy cluster, run `lifeboat snapshot` now."
		result = check.Fresh(check.Backups, "the latest set, "+set.ID+",", set.Time, cmp.Or(maxAge, check.DefaultMaxAge), fix).On(set.ID)
	}
	if maxAge == 0 && result.Status == check.Fail {
		result.Status = check.Warn
	}
	return []check.Result{result}
}

// preflight asks whether a restore could start right now.
func (s *examination) preflight(ctx context.Context, access restore.Access) []check.Result {
	options := restore.Options{Access: access}
	switch good := s.lastGood; {
	case s.selection.Break != "":
		options.Set = snapshot.Latest // which fails on the break
	case good.Set != nil:
		options.Set, options.LeaveOut = good.Set.ID, lists.Map(good.LeaveOut, volumes.Member.String)
	}
	checks, err := restore.Preflight(ctx, s.Cluster, options)
	if err != nil && len(checks) == 0 {
		return health.NotChecked(check.Preflight, err)
	}
	// doctor's own check of the routes covers the workers too, and that of the control files has fixes that need no restore.
	return slices.DeleteFunc(checks, func(c check.Result) bool {
		return c.ID == check.Route || c.ID == check.ControlFiles && s.controlFilesHarm()
	})
}
