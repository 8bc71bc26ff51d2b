package restore

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/restore/internal/steps"
)

// recheckLimit is the longest wait for a cluster that a run has already shown healthy.
const recheckLimit = 30 * time.Second

// Result is how far a run got.
type Result struct {
	// Action is the plan's. With "verify", the changes were made by an earlier command.
	Action string `json:"action"`
	Run
	// Preflight holds the checks that the run began with.
	Preflight []Check `json:"preflight"`
	// Checks holds the last round of verification.
	Checks []Check `json:"checks"`
	// Tasks holds what is left for the operator to do.
	Tasks []Task `json:"tasks"`
}

// Execute carries out the plan. Once the run has a journal there is a Result,
// also beside an error. When ctx ends it stops between two changes.
//
// A run that fails before the masters are stopped discards what it staged. After
// that it never turns back by itself.
func (p *Plan) Execute(ctx context.Context) (*Result, error) {
	result, err := p.execute(ctx)
	if result == nil || result.State == Discarded {
		err = p.afterChanges(err)
	}
	return result, err
}

func (p *Plan) execute(ctx context.Context) (*Result, error) {
	defer p.Close()
	if err := p.Err(); err != nil {
		return nil, p.refusal(ctx, err)
	}
	if p.takesSet() {
		return p.rebuildFromRetired(ctx)
	}
	s, j := p.planner, p.journal
	run := p.newRun(j)
	if j.Outcome == journal.Discarded || j.Outcome == journal.Abandoned {
		return p.result(nil), nil
	}
	probe, err := s.probe(ctx, p.options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	run.Probe = probe
	if j.Outcome == journal.Verified || !j.Healthy.IsZero() && run.CloudOnly {
		// Nothing is booting, so a long wait would only keep a second disaster's operator from --again.
		checks, err := await(ctx, s.Cluster, probe, run.Expectation().Strict(), min(run.Wait, recheckLimit))
		return p.result(checks), p.explain(err)
	}
	caller := cloud.Caller(ctx, s.Cluster.AWS)
	held, err := lock.Acquire(ctx, s.Store, lock.Cluster, caller, j.ID, waitingFor(s.Cluster))
	if err != nil {
		return nil, err
	}
	defer held.Release()
	if err := p.begin(held.Context(), caller); err != nil {
		return nil, err
	}
	err = p.drive(held.Context(), ctx, run)
	return p.result(run.Checks), err
}

func (p *Plan) newRun(j *journal.Journal) *steps.Run {
	s := p.planner
	run := &steps.Run{
		Cluster: s.Cluster.Cluster, Store: s.Store, Journal: j, State: s.Kops, StateErr: s.KopsErr, LastScaleUp: s.lastScaleUp(),
		Settle: cmp.Or(p.options.Settle, DefaultSettle), Wait: cmp.Or(p.options.Wait, DefaultWait), CloudOnly: p.options.Access.CloudOnly,
	}
	if p.set != nil && p.set.ID == j.SourceSet() {
		run.Set = p.set
	}
	run.Earlier = s.Journals.Before(j)
	if p.action == runs.Verify {
		run.Expected = s.forRuns().Expected(j)
	}
	return run
}

// refusal prefers "another run is at work" to a preflight that failed on what that run is doing.
func (p *Plan) refusal(ctx context.Context, err error) error {
	if p.planner.Journals.Unfinished() != nil {
		if _, busy := lock.Free(ctx, p.planner.Store, lock.Cluster, waitingFor(p.planner.Cluster)); errors.Is(busy, failure.ErrLocked) {
			return busy
		}
	}
	return err
}

func waitingFor(cluster *open.View) func(lock.Record) {
	return func(r lock.Record) {
		progress.Of(cluster, "lock").Say("%s has the lock for %s; watching for up to %s to see whether that run is alive", r.Holder, r.Purpose, lock.Lease)
	}
}

// begin makes sure, under the lock, that the plan still stands.
func (p *Plan) begin(ctx context.Context, caller string) error {
	s, j := p.planner, p.journal
	if err := s.unchanged(ctx); err != nil {
		return err
	}
	if p.action == runs.Continue && !j.Disruptive() {
		return p.tryChanges(ctx)
	}
	if p.action != runs.Start {
		return nil
	}
	if p.discards != nil {
		if err := p.newRun(p.discards).Discard(ctx); err != nil {
			return p.explainRun(p.discards, err)
		}
	}
	j.Caller, j.Checks, j.TookOver = caller, p.checks, s.Interrupted() != nil
	s.Journals.Append(j)
	return p.tryChanges(ctx)
}

// drive makes the changes under ctx, which is the lock's. An upload ends with command, since it need not stop between two calls.
func (p *Plan) drive(ctx, command context.Context, run *steps.Run) error {
	j := p.journal
	switch p.action {
	case runs.Discard:
		return p.explain(run.Discard(ctx))
	case runs.Close:
		return run.Abandon(ctx, p.planner.serves)
	}
	var err error
	if p.planner.rebuild != nil { // With the journal first, a command that is repeated after a kill means the same data.
		if err = run.Begin(ctx); err == nil {
			_, err = p.upload(command)
		}
	}
	if err == nil {
		p.recoverDisks(ctx)
		err = run.Drive(ctx)
	}
	if err == nil || ctx.Err() != nil || command.Err() != nil || j.Disruptive() {
		return p.explain(err)
	}
	progress.Of(p.planner.Cluster, string(j.Step())).Warn("%s; discarding what was staged", cloud.Brief(err))
	if stuck := run.Discard(ctx); stuck != nil {
		return p.explain(errors.Join(err, stuck))
	}
	stopped := failure.New
	if errors.Is(err, failure.ErrRefused) {
		stopped = failure.Refused
	}
	what := j.ID + " stopped before any downtime"
	if !p.hasChanged() {
		what += " and left nothing behind"
	}
	return stopped("%s: %w", what, err).Next("The masters were not touched. Run the same command again once that is fixed.")
}

func (p *Plan) explain(err error) error { return p.explainRun(p.journal, err) }

// explainRun says what state an error leaves the cluster in, and the ways on.
func (p *Plan) explainRun(j *journal.Journal, err error) error {
	if err == nil || errors.Is(err, steps.ErrWorkloads) {
		return err
	}
	standing := p.planner.standing(j)
	switch {
	case j.Completed() && errors.Is(err, failure.ErrUnhealthy):
		// The cause goes in as text, so that its own next step does not compete with this one.
		return failure.Unhealthy("%s has given every member its volume, but %s", j.ID, err.Error()).
			Next("Masters can need 11 minutes. `lifeboat doctor` says whether to wait, and looks for the cause.").Or(lists.Map(standing.Ways, Way.String)...)
	case j.Completed():
		return failure.New("%s has given every member its volume, and was not verified: %w", j.ID, err).Next("%s", standing.Ways[:1])
	}
	return standing.Ways.After(failure.New("%s: %w", standing.Reason, err))
}

func (p *Plan) result(checks []check.Result) *Result {
	j := p.journal
	state := runs.State{Journals: p.planner.Journals} // the volumes were read before the run
	if p.action == runs.Verify {
		state = p.planner.forRuns()
	}
	return &Result{Action: string(p.action), Run: describe(j), Preflight: j.Checks, Checks: checks, Tasks: tasks(p.planner.Cluster, j, state)}
}

func (s *planner) lastScaleUp() (last time.Time) {
	for _, j := range s.Journals {
		if j.ScaledUp.After(last) {
			last = j.ScaledUp
		}
	}
	return last
}
