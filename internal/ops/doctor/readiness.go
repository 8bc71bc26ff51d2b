package doctor

import (
	"cmp"
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// usualAge is the oldest that the newest set of a daily cron gets, with some slack.
const usualAge = 26 * time.Hour

func (s *scene) unfinished() []check.Result {
	if s.historyErr != nil {
		return unseen(checkUnfinished, s.historyErr)
	}
	j := s.history.Unfinished()
	if j == nil {
		return []check.Result{check.Passed(checkUnfinished, "no restore or rollback is unfinished")}
	}
	return []check.Result{check.Failed(checkUnfinished, "%s %s, begun %s ago by %s, is at step %s", j.Kind, j.ID, text.Age(j.Started), cmp.Or(j.Caller, "someone"), j.Step()).On(j.ID).
		WithFix("`lifeboat status` says whether it still runs. If not, carry on with `lifeboat restore --resume --yes`, or go back with `lifeboat rollback`.")}
}

// backups fails only on a limit that the operator set, and otherwise warns.
func (s *scene) backups(maxAge time.Duration) []check.Result {
	if s.selectionErr != nil {
		return unseen(checkBackups, s.selectionErr)
	}
	var result check.Result
	switch set, limit := s.latest(), cmp.Or(maxAge, usualAge); {
	case set == nil:
		result = check.Failed(checkBackups, "there is no complete set to restore").
			WithFix("On a healthy cluster, run `lifeboat snapshot` and schedule it. `lifeboat list` shows incomplete sets, and `lifeboat adopt` takes over snapshots that other tools made.")
	case time.Since(set.Time) > limit:
		result = check.Failed(checkBackups, "the newest set, %s, is %s old, which is more than %s", set.ID, text.Age(set.Time), text.Duration(limit)).On(set.ID).
			WithFix("Find out why the backup cron stopped. On a healthy cluster, run `lifeboat snapshot` now.")
	default:
		return []check.Result{check.Passed(checkBackups, "the newest set, %s, is %s old", set.ID, text.Age(set.Time))}
	}
	if maxAge == 0 {
		result.Status = check.Warn
	}
	return []check.Result{result}
}

// preflight asks whether a restore could start right now.
func (s *scene) preflight(ctx context.Context, access health.Access) []check.Result {
	options := restore.Options{Access: restore.Access(access)}
	if s.latest() != nil {
		options.Set = snapshot.Latest
	}
	checks, err := restore.Preflight(ctx, s.cluster, options)
	results := make([]check.Result, len(checks))
	for i, c := range checks {
		results[i] = check.Result(c)
	}
	if err != nil && len(results) == 0 {
		return unseen(checkPreflight, err)
	}
	return results
}
