package drill

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/restore"
)

// restore executes the plan, and records its steps and checks.
func (d *drill) restore(ctx context.Context, plan *restore.Plan) (*restore.Result, error) {
	result, err := plan.Execute(ctx)
	if result != nil {
		d.Restore, d.Tasks = result.ID, result.Tasks
		d.follow(result.Steps)
		d.adopt(phaseVerify, result.Checks)
	}
	if err != nil {
		d.found(failedBy(checkRestore, err, "See `lifeboat status`."))
		return result, err
	}
	d.found(check.Passed(checkRestore, "%s put %d new volumes in place, and the cluster was verified on them", result.ID, len(result.Members)))
	return result, nil
}

// follow adds a restore's steps.
func (d *drill) follow(steps []restore.Step) {
	for _, s := range steps {
		step := Step{Name: s.Name, Started: s.Started, Ended: s.Ended, Status: check.Pass, Downtime: d.stopped() || s.Name == string(journal.Stop)}
		if s.Name == string(journal.Preflight) { // with the plan made, what is left of it is to take the lock and pin the set
			step.Name, step.Started = "lock", d.Steps[len(d.Steps)-1].Ended
		}
		if s.Ended.IsZero() {
			step.Ended, step.Status = now(), check.Fail
		}
		d.Steps = append(d.Steps, step)
	}
}

// measure takes the recovery point, which is the set's age when the masters were told
// to stop, and the recovery time, which begins with the plan since an operator's would.
func (d *drill) measure() {
	planned := d.Steps[slices.IndexFunc(d.Steps, func(s Step) bool { return s.Name == planStep })].Started
	stopped := d.Steps[slices.IndexFunc(d.Steps, func(s Step) bool { return s.Downtime })].Started
	d.RecoveryPoint.take(stopped.Sub(d.Set.Time))
	d.RecoveryTime.take(stopped.Sub(planned) + d.Downtime())
}

// stopped reports whether the restore went as far as stopping the masters.
func (d *drill) stopped() bool {
	return slices.ContainsFunc(d.Steps, func(s Step) bool { return s.Downtime })
}
