// Package preflight finds, while the masters still run, every reason that it
// can why a restore or rollback would fail or do harm. It changes nothing.
package preflight

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/restore/internal/rebuild"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Subject is a run that has not begun, and the cluster that it would meet.
type Subject struct {
	*open.State
	Journal *journal.Journal
	// Source and Selection are nil when there is no set to look at.
	Source    *placement.Source
	Selection *snapshot.Selection
	// Rebuild is nil unless the run imports its snapshots. Source is then the set that the data comes from, if it is one.
	Rebuild *rebuild.Import
	// Health is what serves now.
	Health *health.Report
	// OnlyAsks marks a caller that only asks whether someone could restore. Its
	// own permissions say nothing about that.
	OnlyAsks bool

	controls []kops.Control
	unread   error
}

// Run runs every check and applies the journal's waivers. What cannot be looked
// at is skipped, so only the end of ctx is an error.
func Run(ctx context.Context, s Subject) ([]check.Result, error) {
	s.controls, s.unread = Controls(ctx, s.Kops, s.KopsErr, s.Journal)
	checks := []func(context.Context) []check.Result{
		s.store, s.needsSet(check.Set, s.set), s.needsSet(check.Contents, s.contents), s.groups, s.launch, s.route, s.permissions, s.credentials, s.oldVolumes,
		s.needsSet(check.Encryption, s.encryption), s.controlFiles, s.needsSet(check.Identity, s.identity), s.needsSet(check.Versions, s.versions),
	}
	found := wait.Gather(checks, func(run func(context.Context) []check.Result) []check.Result { return run(ctx) })
	unwaivable := s.quorum
	if s.Journal.Kind == journal.Repair {
		unwaivable = func() []check.Result { return s.repair(ctx) }
	}
	results := slices.Concat(found...)
	results = append(results, s.template(ctx, results)...)
	return slices.Concat(s.Journal.Options.Waivers.Apply(results), s.fit(), unwaivable()), context.Cause(ctx)
}

// OfData runs only the checks of the data that a rebuild has read.
func OfData(ctx context.Context, s Subject) []check.Result {
	found := slices.Concat(s.rebuiltSet(ctx), s.Rebuild.Doubts(), s.Rebuild.Strangers(ctx))
	return append(s.Journal.Options.Waivers.Apply(found), s.fit()...)
}

// needsSet leaves a check out of a rollback, and skips it where no set is given.
func (s Subject) needsSet(id string, run func(context.Context) []check.Result) func(context.Context) []check.Result {
	return func(ctx context.Context) []check.Result {
		switch {
		case s.Source != nil || s.Rebuild != nil:
			return run(ctx)
		case s.OnlyAsks:
			return []check.Result{check.Skip(id, "this is checked when a set is chosen")}
		}
		return nil
	}
}

func notChecked(id, what string, err error) check.Result {
	return check.Skip(id, "cannot look at %s: %s", what, cloud.Brief(err))
}
