package restore

import (
	"context"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
)

// writeTest is a file that is written and deleted again. Neither lifeboat nor
// etcd-manager reads a file of this name.
const writeTest = "lifeboat-write-test"

// TryChanges tries the changes of a restore that have no dry run: it updates
// each master group without resizing it, and writes and deletes a file in
// lifeboat's store and beside etcd-manager's control files.
func (p *Plan) TryChanges(ctx context.Context) []Check {
	s := p.planner
	fleet := s.Cluster.Fleet
	found := groupProblems(wait.Each(s.Groups, func(_ int, g masters.Group) error { return fleet.Touch(ctx, g.Name) }))
	if err := tryWrite(ctx, s.Store, "journals/"+writeTest, false); err != nil {
		found = append(found, check.Failed(check.Store, "a restore could not keep its lock and journal: %s", cloud.Brief(err)).On("write").
			WithFix("Use a role that may write there, or name another store with --store."))
	}
	found = append(found, p.controlWriteProblems(ctx, true)...)
	passed := check.Passed(check.Permissions, "updated the master groups, and wrote to lifeboat's store and the kops state store").On("writes")
	return check.Or(p.journal.Options.Waivers.Apply(found), passed)
}

// tryChanges is TryChanges for a run that holds the lock, which has shown that
// lifeboat's store takes writes. It tries only what the run will need.
func (p *Plan) tryChanges(ctx context.Context) error {
	s, options := p.planner, p.journal.Options
	var found []check.Result
	// In a downtime, a size that was read a moment ago may start masters.
	if s.Interrupted() == nil && !options.Waivers.Cover(check.Result{ID: check.Permissions, Resource: "groups"}) {
		fleet := s.Cluster.Fleet
		err := wait.Each(s.Groups, func(_ int, g masters.Group) error { return fleet.Resize(ctx, g.Name, g.Size) })
		if err != nil && !cloud.Rejected(err) {
			return err
		}
		found = groupProblems(err)
	}
	if options.FixControlFiles {
		found = append(found, options.Waivers.Apply(p.controlWriteProblems(ctx, false))...)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return p.refuseOn(found)
}

func groupProblems(err error) []check.Result {
	switch {
	case err == nil:
		return nil
	case cloud.Denied(err):
		return []check.Result{check.Failed(check.Permissions, "%s", cloud.Brief(err)).On("groups").WithFix(preflight.PermissionsFix)}
	}
	return []check.Result{check.Failed(check.Groups, "%s", cloud.Brief(err)).On("update").WithFix("Fix what Auto Scaling objects to, and try again.")}
}

// controlWriteProblems tries the writes of --fix-control-files, for every etcd
// cluster or only for those that need the fix now.
func (p *Plan) controlWriteProblems(ctx context.Context, all bool) []check.Result {
	state := p.planner.Kops
	if state == nil {
		return nil // the check control-files says so
	}
	return slices.Concat(wait.Gather(p.journal.Etcds(), func(etcd string) []check.Result {
		c, err := state.Control(ctx, etcd)
		deletes := all || len(c.Commands) > 0
		if err != nil || !c.Managed || c.Marker && !deletes {
			return nil
		}
		if err := tryWrite(ctx, c.Store, "control/"+writeTest, deletes); err != nil {
			return []check.Result{check.Failed(check.Permissions, "--fix-control-files could not do its work: %s", cloud.Brief(err)).On("state-store").
				WithFix("Use a role that may write to the kops state store; `lifeboat generate iam --role restore` prints a policy.")}
		}
		return nil
	})...)
}

// tryWrite writes a file and deletes it again, also after ctx has ended.
func tryWrite(ctx context.Context, s *store.Store, key string, mustDelete bool) error {
	if err := s.Put(ctx, key, []byte("lifeboat tried whether it may write here. This file can be deleted.\n")); err != nil {
		return err
	}
	if err := s.Delete(context.WithoutCancel(ctx), key); mustDelete {
		return err
	}
	return nil
}

// refuseOn returns the refusal for a failed preflight, or nil.
func (p *Plan) refuseOn(results []check.Result) error {
	failures := check.Failures(results)
	if len(failures) == 0 {
		return nil
	}
	what := "the preflight failed (" + strings.Join(check.IDs(failures), ", ") + ")"
	if !p.hasChanged() {
		what += ", and nothing was changed"
	}
	return failure.Refused("%s: %s", what, failures[0].Detail).Next("%s", failures[0].Fix)
}
