package drill

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// rehearse goes on after a check fails, so that one run finds all there is to fix.
func (d *drill) rehearse(ctx context.Context) (err error) {
	var plan *restore.Plan
	if d.options.Restore.Import != nil {
		err = d.step("import", func() error { return d.importSource(ctx) })
		d.unimported = err != nil
	}
	if err == nil {
		err = d.step("preflight", func() (err error) {
			plan, err = d.prepareRehearsal(ctx)
			return err
		})
	}
	if err == nil {
		err = d.step("volumes", func() error { return d.makeVolumes(ctx, plan) })
	}
	if err == nil {
		err = d.step("boot", func() error { return d.boot(ctx, plan.Summary().Members) })
	}
	if err == nil {
		err = d.step("compare", func() error { return d.compare(ctx) })
	}
	if err != nil && ctx.Err() != nil {
		return failure.New("the rehearsal did not finish, and the cluster was not touched: %w", err).
			Next("Run it again, which also deletes any volume that this one left.")
	}
	return err
}

// importSource makes a set of the source, and names that set in its place.
func (d *drill) importSource(ctx context.Context) error {
	options := &d.options.Restore
	d.Source = strings.TrimSuffix(options.Set, " --rebuild")
	if _, _, err := options.Import.Plan(ctx); err != nil {
		return err
	}
	set, err := options.Import.Upload(ctx)
	if err != nil {
		return err
	}
	options.Set = set.ID
	options.Import = nil
	return nil
}

func (d *drill) prepareRehearsal(ctx context.Context) (*restore.Plan, error) {
	options := d.options.Restore
	selector := cmp.Or(strings.TrimSpace(options.Set), snapshot.Latest)
	progress.Of(d.cluster, "preflight").Say("checking that %s could be restored", selector)
	plan, err := d.prepare(ctx, selector)
	if err != nil {
		return nil, err
	}
	selection, err := snapshot.Select(ctx, d.cluster, plan.Summary().Set, time.Time{})
	if err != nil {
		return nil, err
	}
	d.adopt(phasePreflight, plan.TryChanges(ctx))
	d.describe(selection.Set)
	d.RecoveryPoint.take(d.Started.Sub(selection.Set.Time))
	return plan, nil
}

func (d *drill) makeVolumes(ctx context.Context, plan *restore.Plan) error {
	err := plan.Rehearse(ctx)
	if errors.Is(err, failure.ErrLocked) {
		return err
	}
	d.changed = true
	switch {
	case ctx.Err() != nil:
		return cmp.Or(err, context.Cause(ctx))
	case err != nil:
		d.found(failedBy(checkNewVolumes, err, "A restore would stop at the same point. Fix the cause and drill again."))
	default:
		made := slices.DeleteFunc(plan.Summary().Members, func(p restore.Placement) bool { return p.Volume != "" })
		d.found(check.Passed(checkNewVolumes, "made %d volumes as a restore would, saw each become available, and deleted them", len(made)))
	}
	return nil
}
