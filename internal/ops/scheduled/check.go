package scheduled

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// CheckOptions says what to hold a cluster to.
type CheckOptions struct {
	// Set is an id or a label. Empty means the latest set.
	Set string
	// MaxAge is the greatest age that passes. Zero means check.DefaultMaxAge for the latest set, and any age for a named one.
	MaxAge  time.Duration
	Deep    bool
	Waivers check.Waivers
}

// Report is the verdict on one cluster in one region.
type Report struct {
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	// Set is nil when no set is fit to be the latest.
	Set   *snapshot.Set   `json:"set,omitempty"`
	Proof *snapshot.Proof `json:"proof,omitempty"`
	// Reachable is the span that ends with Set, if a deep read has recorded one.
	Reachable *Span `json:"reachable,omitempty"`
	// Checks begins with the check of the set itself.
	Checks []check.Result `json:"checks"`
	// BytesRead is how much was fetched from snapshots, which AWS bills.
	BytesRead int64 `json:"bytesRead"`

	// onlyCopies is true in a region that holds only copies.
	onlyCopies bool
}

// Check makes every check. If any fails, it returns the report with an error of
// kind ErrUnhealthy. It changes nothing but the verdict that Deep records.
func Check(ctx context.Context, address volumes.Cluster, options CheckOptions) (*Report, error) {
	if options.MaxAge == 0 && snapshot.IsLatest(options.Set) {
		options.MaxAge = check.DefaultMaxAge
	}
	fetched := cloud.Meter(&address.AWS)
	cluster := open.ViewOf(address)
	report := &Report{Cluster: cluster.Name, Region: cluster.AWS.Region}
	selection, err := snapshot.Select(ctx, cluster, options.Set, time.Time{})
	switch {
	case err == nil:
		err = report.judge(ctx, cluster, selection, options)
	case snapshot.IsLatest(options.Set) && errors.Is(failure.Kind(err), failure.ErrRefused):
		err = report.judgeAbsence(ctx, cluster, err, options)
	}
	if err == nil {
		err = report.preflight(ctx, cluster)
	}
	if err != nil {
		return nil, err
	}
	report.Checks = append(report.Checks, unfinishedRun(ctx, cluster)...)
	if !report.onlyCopies {
		report.Checks = append(report.Checks, disks.Coverage(ctx, cluster))
	}
	report.BytesRead = fetched.Load()
	report.Checks = options.Waivers.Apply(report.Checks)
	return report, report.err()
}

func (r *Report) judge(ctx context.Context, cluster *open.View, selection *snapshot.Selection, options CheckOptions) (err error) {
	r.Set, r.onlyCopies = selection.Set, isAwayFromHome(selection.Set)
	contents := recordedContents(r.Set)
	if options.Deep {
		if r.Proof, err = read(ctx, cluster, r.Set); err != nil {
			return err
		}
		// A verdict that cannot be recorded, as under a read-only role, still stands.
		if err := snapshot.Record(ctx, cluster, r.Set, r.Proof); err != nil {
			progress.Of(cluster, "validate").Warn("the verdict on set %s is not recorded: %s", r.Set.ID, cloud.Brief(err))
		}
		contents = readContents(r.Set, r.Proof)
	}
	var reach []check.Result
	r.Reachable, reach = reachOfSet(ctx, cluster, r.Set)
	r.Checks = slices.Concat(
		[]check.Result{wholeness(r.Set), age(r.Set, options.MaxAge)},
		passedOver(selection, options.Set),
		contents,
		[]check.Result{continuity(selection, r.Proof)},
		reach)
	return nil
}

// judgeAbsence takes having no restorable set for a finding, unless there is no such cluster.
func (r *Report) judgeAbsence(ctx context.Context, cluster *open.View, refusal error, options CheckOptions) error {
	sets, err := snapshot.List(ctx, cluster)
	if err != nil {
		return err
	}
	sets = slices.DeleteFunc(sets, func(set *snapshot.Set) bool { return !set.OfLiveVolumes() })
	// The checks of a corrupt or archived set say more than the refusal does.
	if len(sets) > 0 && sets[0].State == snapshot.Complete && sets[0].Unfit != "" && sets[0].During == "" {
		return r.judge(ctx, cluster, &snapshot.Selection{Set: sets[0]}, options)
	}
	fix := strings.Join(failure.Steps(refusal), " ")
	if len(sets) == 0 {
		if err := open.Known(ctx, cluster); err != nil {
			return err
		}
		fix = "Take one with `lifeboat snapshot`."
	}
	r.onlyCopies = len(sets) > 0 && isAwayFromHome(sets[0])
	r.Checks = []check.Result{check.Failed(check.Set, "%s", cloud.Brief(refusal)).WithFix("%s", fix)}
	return nil
}

func (r *Report) err() error {
	failed := check.IDs(check.Failures(r.Checks))
	if len(failed) == 0 {
		return nil
	}
	return failure.Unhealthy("the backups of %s in %s fail these checks: %s", r.Cluster, r.Region, strings.Join(failed, ", ")).
		Next("Apply the fix given with each, or waive one with --skip-check ID.")
}
