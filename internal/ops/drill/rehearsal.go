package drill

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// rehearse goes on after a check fails, so that one run finds all there is to fix.
func (d *drill) rehearse(ctx context.Context) (err error) {
	var plan *restore.Plan
	err = d.step("preflight", func() (err error) {
		plan, err = d.prepareRehearsal(ctx)
		return err
	})
	if plan != nil {
		defer plan.Close()
	}
	if err == nil && plan.Summary().Imports() {
		defer d.removeImport(ctx, plan)
		d.changed = true
		err = d.step("import", func() error { return d.importSet(ctx, plan) })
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

func (d *drill) prepareRehearsal(ctx context.Context) (*restore.Plan, error) {
	from := d.options.Restore.Source
	if from.IsZero() {
		from = restore.ParseSource(cmp.Or(strings.TrimSpace(d.options.Restore.Set), snapshot.Latest))
	}
	progress.Of(d.cluster, "preflight").Say("checking that %s could be restored", from)
	if !from.IsWholeSet() {
		d.Source = from.Words()
	}
	plan, err := d.prepare(ctx, from)
	if err != nil {
		d.unimported = !from.IsWholeSet() || errors.Is(err, restore.ErrRebuild)
		return nil, err
	}
	d.adopt(phasePreflight, plan.TryChanges(ctx))
	if from.IsWholeSet() && plan.Summary().Imports() {
		err = d.readEveryMember(ctx, plan.Set())
	}
	if set := plan.Set(); set != nil {
		d.describe(set)
	}
	d.RecoveryPoint.take(d.Started.Sub(plan.Summary().SetTime))
	return plan, err
}

func (d *drill) importSet(ctx context.Context, plan *restore.Plan) error {
	imported, err := plan.Import(ctx)
	if err == nil && d.Set == nil {
		d.describe(imported)
	}
	return err
}

// readEveryMember looks for the damage that a rebuild passes over, since it needs only one member.
func (d *drill) readEveryMember(ctx context.Context, set *snapshot.Set) error {
	proof, err := snapshot.Read(ctx, d.cluster, set)
	if err != nil {
		return err
	}
	var found []check.Result
	for _, m := range proof.Members {
		if m.Verdict == snapshot.Unsound {
			found = append(found, check.Failed(check.Contents, "snapshot %s of %s is corrupt: %s", m.SnapshotID, m.Member, m.Detail).
				On(m.String()).WithFix("A restore would do without this member. Run `lifeboat doctor`."))
		}
	}
	d.adopt(phasePreflight, check.Waivers(d.Waivers).Apply(found))
	return nil
}

// removeImport deletes the rehearsal's imported set, also after Ctrl-C.
func (d *drill) removeImport(ctx context.Context, plan *restore.Plan) {
	if err := plan.RemoveImport(context.WithoutCancel(ctx)); err != nil {
		progress.Of(d.cluster, "import").Warn("the imported set stays until `lifeboat prune`: %s", cloud.Brief(err))
	}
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
