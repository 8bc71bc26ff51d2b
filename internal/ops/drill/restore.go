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
		d.follow(result.Steps, result.Source != "")
		d.adopt(phaseVerify, result.Checks)
	}
	if err != nil {
		d.found(failedBy(checkRestore, err, "See `lifeboat status`."))
		return result, err
	}
	d.found(check.Passed(checkRestore,
		"%s put %d new volumes in place, and the cluster was verified on them", result.ID, len(result.Members)))
	return result, nil
}

// follow adds a restore's steps.
func (d *drill) follow(steps []restore.Step, rebuilt bool) {
	for _, s := range steps {
		step := Step{Name: s.Name, Started: s.Started, Ended: s.Ended, Status: check.Pass,
			Downtime: d.stopped() || s.Name == string(journal.Stop)}
		if s.Name == string(journal.Preflight) { // with the plan made, what is left of it is to take the lock and pin the set
			step.Name, step.Started = "lock", d.Steps[len(d.Steps)-1].Ended
			if rebuilt {
				step.Name = "import"
			}
		}
		if s.Ended.IsZero() {
			step.Ended, step.Status = now(), check.Fail
		}
		d.Steps = append(d.Steps, step)
	}
}

// measure takes the recovery time, which begins with the plan since an operator's would,
// and the recovery point. A disaster gives no time for a fresh set, so that is the
// age of the newest set from before the drill.
func (d *drill) measure() {
	planned := d.Steps[slices.IndexFunc(d.Steps, func(s Step) bool { return s.Name == planStep })].Started
	stopped := d.Steps[slices.IndexFunc(d.Steps, func(s Step) bool { return s.Downtime })].Started
	var lost Measure
	lost.take(stopped.Sub(d.Set.Time))
	d.LostSeconds = lost.Seconds
	if d.lastBackup != nil {
		d.RecoveryPoint.take(d.Started.Sub(d.lastBackup.Time))
	} else if d.RecoveryPoint.Target != nil {
		d.found(check.Failed(checkRecoveryPoint, "no restorable set from before the drill was found").WithFix("%s", pointFix))
	}
	d.RecoveryTime.take(stopped.Sub(planned) + d.Downtime())
}

// stopped reports whether the restore went as far as stopping the masters.
func (d *drill) stopped() bool {
	return slices.ContainsFunc(d.Steps, func(s Step) bool { return s.Downtime })
}
