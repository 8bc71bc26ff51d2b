package drill

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Stakes says what a live drill costs.
const Stakes = "A live drill is a real restore with real downtime. Every master is terminated, and the Kubernetes API is down until " +
	"new ones have booted. Whatever is written between the drill's set and that moment is lost."

const planStep = "plan"

func (d *drill) live(ctx context.Context) error {
	return d.withProbe(ctx, func(ctx context.Context, probe *health.Probe) error {
		if err := d.step("admit", func() error { return d.admit(ctx, probe) }); err != nil {
			return err
		}
		api, err := probe.API()
		if err != nil {
			return err
		}
		// The canaries have fixed names, so two drills at once would confuse them.
		held, err := d.lock(ctx)
		if err != nil {
			return err
		}
		defer held.Release()
		return d.play(ctx, canaries{api: api, drill: d.ID, held: held.Context()})
	})
}

func (d *drill) lock(ctx context.Context) (*lock.Lock, error) {
	s, err := d.store()
	if err != nil {
		return nil, err
	}
	return lock.Acquire(ctx, s, lock.Drill, d.Caller, d.ID, func(r lock.Record) {
		progress.Of(d.cluster, "lock").
			Say("watching for up to %s to see whether %s, by %s, is still running", lock.Lease, r.Purpose, r.Holder)
	})
}

func (d *drill) store() (*store.Store, error) {
	return store.ForCluster(d.cluster.Name, d.cluster.State, d.cluster.Store, d.cluster.AWS)
}

// play is a live drill from its first change on.
func (d *drill) play(ctx context.Context, pair canaries) error {
	plan, err := d.setUp(ctx, pair)
	if plan != nil {
		defer plan.Close()
	}
	if err != nil {
		d.cleanUp(ctx, pair)
		return stoppedEarly(ctx, err)
	}
	result, err := d.restore(ctx, plan)
	switch {
	case result != nil && result.State == restore.Unfinished && d.stopped():
		d.found(leftBehind("the restore is unfinished"))
		return failure.New("%w", err).Next("Either brings the cluster back; neither finishes the drill.")
	case result != nil && result.State == restore.Unfinished:
		err = failure.New("%w", err).Next("Prefer to discard it: finishing it would not finish the drill.")
	case d.stopped() && ctx.Err() == nil: // the canaries tell why verification failed, too
		_ = d.step("canaries", func() error { d.Checks = append(d.Checks, pair.examine(d.Restore)...); return nil })
		if len(check.Failures(d.Results(phaseDrill))) == 0 { // a cluster that is healthy on the wrong data has not recovered
			d.measure()
		}
	}
	d.cleanUp(ctx, pair)
	if err == nil {
		return context.Cause(ctx)
	}
	if errors.Is(failure.Kind(err), failure.ErrRefused) {
		return failure.Unhealthy("the drill failed: %w", err)
	}
	return err
}

// setUp takes a set between the two canaries, and plans its restore.
func (d *drill) setUp(ctx context.Context, pair canaries) (plan *restore.Plan, err error) {
	d.changed = true
	if err := d.step("first canary", func() error { return d.writeCanary(pair, checkFirstCanary, firstCanary) }); err != nil {
		return nil, err
	}
	if err := d.step("snapshot", func() error { return d.take(ctx) }); err != nil {
		return nil, err
	}
	if err := d.step("second canary", func() error { return d.writeCanary(pair, checkSecondCanary, secondCanary) }); err != nil {
		return nil, err
	}
	// The preflight with the set stands in for the one without.
	d.Checks = slices.DeleteFunc(d.Checks, func(c Check) bool { return c.Phase == phasePreflight })
	err = d.step(planStep, func() (err error) {
		if plan, err = d.prepare(ctx, restore.Source{Name: d.Set.ID}); err != nil {
			return err
		}
		if failures := check.Failures(d.Results(phasePreflight)); len(failures) > 0 {
			return failure.New("the preflight failed (%s): %s", ids(failures), failures[0].Detail).Next("%s", firstFix(failures))
		}
		return nil
	})
	return plan, err
}

func (d *drill) take(ctx context.Context) error {
	if before, err := snapshot.Select(ctx, d.cluster, snapshot.Latest, time.Time{}); err == nil {
		d.lastBackup = before.Set
	}
	set, err := snapshot.Take(ctx, d.cluster, snapshot.TakeOptions{Label: d.ID})
	if set != nil {
		d.describe(set)
	}
	if err != nil {
		d.found(failedBy(checkSnapshot, err, "`lifeboat snapshot` must work first."))
		return err
	}
	d.found(check.Passed(checkSnapshot, "took set %s, of %d snapshots", set.ID, len(set.Snapshots)))
	return nil
}

func stoppedEarly(ctx context.Context, err error) error {
	stopped := failure.Unhealthy
	if ctx.Err() != nil {
		stopped = failure.New
	}
	return stopped("the drill stopped before any downtime: %w", err).
		Next("The masters were not touched, so the drill can simply be held again.")
}
