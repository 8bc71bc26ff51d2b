package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// A repair takes the steps of a restore for one master, while the others serve.
// This file has all that differs.

const (
	// quorumLimit is how long the other members get to be seen serving. A look may meet an election,
	// or a load balancer that still sends it to the stopped master.
	quorumLimit = time.Minute
	// removeLimit is how long etcd may refuse to remove a member, as it does just after a change of leader.
	removeLimit = time.Minute
)

func (r *Run) repairs() bool { return r.Journal.Kind == journal.Repair }

// narrow drops from a view the masters that a repair leaves running.
func (r *Run) narrow(v *view) {
	if !r.repairs() {
		return
	}
	v.groups = r.ownGroups(v.groups)
	own := append(view{groups: v.groups}.up(nil), r.Journal.Masters...)
	v.instances = slices.DeleteFunc(v.instances, func(i masters.Instance) bool { return !slices.Contains(own, i.ID) })
}

// ownGroups returns those of the master groups that the run stops.
func (r *Run) ownGroups(groups []masters.Group) []masters.Group {
	return slices.DeleteFunc(groups, func(g masters.Group) bool { return r.repairs() && g.Name != r.Journal.Groups[0].Name })
}

// servesOn reports whether a volume is on a master that a repair leaves running.
func (r *Run) servesOn(v volumes.Volume) bool {
	return r.repairs() && v.Instance != "" && !slices.Contains(r.Journal.Masters, v.Instance)
}

// leaveOthersAlone keeps a repair from retiring a volume that another member has been given since it began.
func (r *Run) leaveOthersAlone(unplanned []volumes.Volume) error {
	for _, v := range unplanned {
		if r.servesOn(v) && v.Member != r.Journal.Repaired() {
			return failure.New("member %s now runs on volume %s, which this repair knows nothing of", v.Member, v.ID)
		}
	}
	return nil
}

// requireQuorum fails unless every etcd cluster keeps its quorum without the master that a repair stops.
// Until the old volume is retired, the member may still be what saves the cluster, so its master is started again.
func (r *Run) requireQuorum(ctx context.Context) error {
	j := r.Journal
	var failed []check.Result
	err := wait.Poll(ctx, quorumLimit, 5*time.Second, func() (bool, error) {
		var v view
		if err := r.lookAtMasters(ctx, &v); err != nil {
			return false, err
		}
		leaving := v.up(r.gone)
		if len(leaving) == 0 && j.Reached(journal.Retire) {
			return true, nil // it is down already, and only going on brings it back
		}
		failed = check.Failures(r.Probe.Look(ctx, health.Expectation{}).QuorumWithout(j.Repaired(), leaving))
		return len(failed) == 0, nil
	})
	if !errors.Is(err, wait.ErrTimeout) {
		return err
	}
	if j.Reached(journal.Stop) && !j.Reached(journal.Retire) {
		if err := r.resize(ctx, j.Groups[0], j.Groups[0].Size); err != nil {
			return err
		}
		r.tell().Warn("the master of %s starts again, on its old volumes", j.Repaired())
	}
	if j.Disruptive() {
		return failure.New("%s", failed[0].Detail)
	}
	return failure.Refused("%s", failed[0].Detail).Next("%s", failed[0].Fix)
}

// remove takes the old member out of etcd while its master is down. Until then it
// fills the place that the blank one needs, and only a recent etcd-manager frees it.
func (r *Run) remove(ctx context.Context) error {
	member := r.Journal.Repaired()
	if !r.Journal.RemovesMember {
		r.tell().Say("etcd cannot be reached from here; etcd-manager removes the old member %s itself", member)
		return nil
	}
	var refusal error
	err := wait.Poll(ctx, removeLimit, 3*time.Second, func() (bool, error) {
		if _, err := r.lookWhileDown(ctx); err != nil {
			return false, err
		}
		refusal = r.Probe.RemoveMember(ctx, member)
		return refusal == nil, nil
	})
	switch {
	case errors.Is(err, wait.ErrTimeout): // the master's other members are needed back, whatever becomes of this one
		r.note("the old member %s was not removed from etcd: %v. If it does not join, run `%s`", member, refusal, r.Journal.Again())
	case err != nil:
		return fmt.Errorf("cannot remove member %s: %w", member, err)
	default:
		r.tell().Say("etcd no longer lists the old member %s", member)
	}
	return nil
}
