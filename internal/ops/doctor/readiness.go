package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

func (s *examination) unfinished() []check.Result {
	if s.StoreErr != nil {
		return notChecked(checkUnfinished, s.StoreErr)
	}
	j := s.Journals.Unfinished()
	if j == nil {
		return []check.Result{check.Passed(checkUnfinished, "no restore or rollback is unfinished")}
	}
	run := runs.Decide(s.runState(), runs.Request{Command: runs.Look})
	result := check.Failed(checkUnfinished, "%s. It was begun %s ago by %s", run.Reason, text.Age(j.Started), cmp.Or(j.Caller, "someone"))
	return []check.Result{result.On(j.ID).WithFix("`lifeboat status` says whether it still runs. If it does not: %s", run.Ways)}
}

// AboutBackups reports whether a result is about the sets or the archives, and so is no cause of an outage.
func AboutBackups(r check.Result) bool { return r.ID == checkBackups || r.ID == checkArchives }

// backups fails only on a limit that the operator set, and otherwise warns.
func (s *examination) backups(maxAge time.Duration) []check.Result {
	if s.setsErr != nil {
		return notChecked(checkBackups, s.setsErr)
	}
	var result check.Result
	switch set, limit := s.latest(), cmp.Or(maxAge, check.DefaultMaxAge); {
	case set == nil:
		result = check.Failed(checkBackups, "no set can be restored as it is").
			WithFix("On a healthy cluster, run `lifeboat snapshot` and schedule it. `lifeboat list` shows incomplete sets, and `lifeboat adopt` takes over snapshots that other tools made.")
	case time.Since(set.Time) > limit:
		result = check.Failed(checkBackups, "the latest set, %s, is %s old, which is more than %s", set.ID, text.Age(set.Time), text.Duration(limit)).On(set.ID).
			WithFix("Find out why the backup cron stopped. On a healthy cluster, run `lifeboat snapshot` now.")
	default:
		return []check.Result{check.Passed(checkBackups, "the latest set, %s, is %s old", set.ID, text.Age(set.Time))}
	}
	if maxAge == 0 {
		result.Status = check.Warn
	}
	return []check.Result{result}
}

// preflight asks whether a restore could start right now.
func (s *examination) preflight(ctx context.Context, access restore.Access) []check.Result {
	options := restore.Options{Access: access}
	switch good := s.lastGood(); {
	case s.selection.Break != "":
		options.Set = snapshot.Latest // which fails on the break
	case good != nil:
		options.Set = good.ID
		options.LeaveOut = leftOut(good)
	}
	checks, err := restore.Preflight(ctx, s.Cluster, options)
	if err != nil && len(checks) == 0 {
		return notChecked(checkPreflight, err)
	}
	// doctor's own check of the control files has fixes that need no restore.
	return slices.DeleteFunc(checks, func(c check.Result) bool { return c.ID == check.ControlFiles && s.controlFilesHarm() })
}
