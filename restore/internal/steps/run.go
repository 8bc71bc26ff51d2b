// Package steps carries out a journal: it takes a cluster from whatever volumes
// it has to the ones that the journal places. Restore, rollback and repair differ
// in the journal they write.
//
// Every step looks at the real world, does what is missing, and is safe to
// repeat. Reads may be stale, so no step skips a change on the word of a read.
package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	// consistency is how long AWS advises waiting for a read to catch up.
	consistency = 5 * time.Minute
	// maxRestarts is how often a run goes back to stop before it gives up.
	maxRestarts = 10
)

// errMastersBack sends a run back to stop.
var errMastersBack = errors.New("masters are running that should not be")

// Run is one process's work on a journal.
type Run struct {
	Cluster *open.Cluster
	Store   *store.Store
	Journal *journal.Journal
	// Set is the journal's SourceSet, or nil if it has to be looked up.
	Set *snapshot.Set
	// Earlier holds the runs before this one.
	Earlier journal.List
	// State is nil, and StateErr says why, if the state store cannot be read.
	State    *kops.State
	StateErr error
	Probe    *health.Probe
	// Settle is how long a first quorum that has its volumes may take to serve.
	Settle time.Duration
	// Wait is how long the cluster may take to turn healthy once nobody is held back.
	Wait time.Duration
	// LastScaleUp is when this run or the one before last started masters.
	LastScaleUp time.Time
	// CloudOnly reports that Probe asks neither etcd nor the API.
	CloudOnly bool
	// Expected, if not nil, holds the placed volumes that verification still looks for.
	Expected map[volumes.Member]string

	// Checks holds the results of the last round of verification.
	Checks []check.Result

	ec2 *ec2.Client
	// gone holds the instances that this process has waited out.
	gone     map[string]bool
	restarts int
	// deadline is when Wait ends.
	deadline time.Time
}

func (r *Run) connect() {
	r.ec2 = cloud.EC2(r.Cluster.AWS)
	r.gone = map[string]bool{}
}

// Begin saves the journal of a run that has something to do before Drive.
func (r *Run) Begin(ctx context.Context) error {
	return r.retry(ctx, func() error { return r.enter(ctx, journal.Preflight) })
}

// Drive takes the run from where its journal stands to the end of verification.
func (r *Run) Drive(ctx context.Context) error {
	r.connect()
	work := map[journal.Step]func(context.Context) error{
		journal.Preflight: r.pin, journal.Stage: r.stage, journal.Stop: r.stop, journal.Detach: r.detach, journal.Retire: r.retire,
		journal.Release: r.release, journal.Remove: r.remove, journal.Start: r.start, journal.Join: r.join, journal.Verify: r.verify,
	}
	var step journal.Step
	err := r.retry(ctx, func() (err error) {
		step, err = r.resumePoint(ctx)
		return err
	})
	if err != nil {
		return err
	}
	// Each attempt enters the step anew, which also saves what a failed one could not.
	attempt := func() error {
		if r.repairs() && (step == journal.Stop || step == journal.Retire) { // before the journal says so
			if err := r.requireQuorum(ctx); err != nil {
				return err
			}
		}
		if err := r.enter(ctx, step); err != nil {
			return err
		}
		return work[step](ctx)
	}
	for {
		switch err := r.retry(ctx, attempt); {
		case errors.Is(err, errMastersBack):
			if err := r.restart(err); err != nil {
				return err
			}
			step = journal.Stop
		case err != nil || step == journal.Verify:
			return err
		case step == journal.Stop && slices.ContainsFunc(r.Journal.Placements, func(p journal.Placement) bool { return p.Volume == "" }):
			step = journal.Stage
		default:
			all := r.Journal.Steps()
			step = all[slices.Index(all, step)+1]
		}
	}
}

// resumePoint returns the first step to do. Anything may have happened since an
// earlier process stopped, so unless masters were started, everything is done again.
func (r *Run) resumePoint(ctx context.Context) (journal.Step, error) {
	step := r.Journal.Step()
	switch step {
	case journal.Preflight, journal.Join, journal.Verify:
		return step, nil
	case journal.Start:
		if r.Journal.ScaledUp.IsZero() {
			break
		}
		if time.Since(r.Journal.ScaledUp) < time.Minute {
			return step, nil // a read may be older than the scale-up
		}
		groups, err := r.Cluster.Fleet.Groups(ctx)
		if err != nil {
			return step, err
		}
		if slices.ContainsFunc(r.ownGroups(groups), func(g masters.Group) bool { return g.Size.Desired > 0 }) {
			return step, nil
		}
	}
	return journal.Stage, nil
}

// enter records that a step begins, before it changes anything.
func (r *Run) enter(ctx context.Context, step journal.Step) error {
	if ctx.Err() != nil { // a step that is never journalled must not be reported as begun
		return context.Cause(ctx)
	}
	j, now := r.Journal, time.Now().UTC()
	if len(j.Trail) == 0 || j.Step() != step {
		j.Trail = append(j.Trail, journal.Visit{Step: step, At: now})
	}
	switch step {
	case journal.Stop:
		j.ScaledUp = time.Time{}
	case journal.Release:
		j.Exposed = true
	case journal.Verify:
		if j.Unfinished() {
			j.Outcome, j.Ended = journal.Unverified, now
		}
	}
	return r.save(ctx)
}

func (r *Run) restart(reason error) error {
	r.restarts++
	if r.restarts > maxRestarts {
		return failure.New("the masters came back %d times: %w", maxRestarts, reason).
			Next("Find what keeps running `kops update cluster` or `terraform apply`, and pause it.")
	}
	r.note("%v. Someone may have run kops or Terraform; going back to stop them", reason)
	return nil
}

func (r *Run) save(ctx context.Context) error {
	if r.Journal.Kind == journal.Drill {
		return nil
	}
	return r.Journal.Save(ctx, r.Store)
}

func (r *Run) tell() progress.Step { return progress.Of(r.Cluster, string(r.Journal.Step())) }

// note warns the operator, once, and keeps the warning in the journal.
func (r *Run) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Journal.Notes, text) {
		r.Journal.Notes = append(r.Journal.Notes, text)
		r.tell().Warn("%s", text)
	}
}
