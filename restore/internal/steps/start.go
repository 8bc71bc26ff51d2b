package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// start gives the groups their sizes back, once it has seen that the masters
// will find the placed volumes, nothing else, and no order to discard them.
func (r *Run) start(ctx context.Context) error {
	j, prepare := r.Journal, r.prepareStart
	if !j.ScaledUp.IsZero() {
		prepare = r.readBackWhileBooting
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	r.LastScaleUp = time.Now()
	if err := wait.Each(j.Groups, func(_ int, g journal.Group) error { return r.resize(ctx, g, g.Size) }); err != nil {
		return err
	}
	r.tell().Say("no member has two volumes; scaled the master groups back up")
	return nil
}

func (r *Run) prepareStart(ctx context.Context) error {
	j := r.Journal
	var controls []kops.Control
	var unread error
	err := wait.All(func() error {
		_, err := r.readBack(ctx, j.Placements)
		return err
	}, func() error {
		if transient(r.StateErr) {
			r.State, r.StateErr = kops.Read(ctx, r.Cluster.State, r.Cluster.Name, r.Cluster.AWS)
		}
		controls, unread = Controls(ctx, r.State, r.StateErr, j)
		if transient(unread) && !r.waived(check.ControlFiles, "state") {
			return unread
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := r.settleControlFiles(ctx, controls, unread); err != nil {
		return err
	}
	j.ScaledUp = time.Now().UTC()
	return r.save(ctx)
}

// readBackWhileBooting is the read-back of a process that takes over in the
// middle of the scale-up, when some masters may run and others not.
func (r *Run) readBackWhileBooting(ctx context.Context) error {
	var idle []volumes.Volume
	err := wait.Poll(ctx, consistency, 3*time.Second, func() (bool, error) {
		v, err := r.look(ctx)
		if err != nil {
			return false, err
		}
		_, idle = r.sortIntruders(v)
		return len(idle) == 0, r.guard(ctx, v)
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = fmt.Errorf("after %s, volume %s still answers for %s", consistency, idle[0].ID, idle[0].Member)
	}
	return err
}

// EtcdClusters returns the names of the etcd clusters that a run places.
func EtcdClusters(j *journal.Journal) []string {
	var names []string
	for _, p := range j.Placements {
		if !slices.Contains(names, p.Etcd) {
			names = append(names, p.Etcd)
		}
	}
	return names
}

// Controls reads the control files of the etcd clusters that a run places.
func Controls(ctx context.Context, state *kops.State, stateErr error, j *journal.Journal) ([]kops.Control, error) {
	if state == nil {
		return nil, stateErr
	}
	names := EtcdClusters(j)
	controls := make([]kops.Control, len(names))
	err := wait.Each(names, func(i int, etcd string) (err error) {
		controls[i], err = state.Control(ctx, etcd)
		return err
	})
	if err != nil {
		return nil, err
	}
	return controls, nil
}

// ControlProblems returns a failed check for each way in which etcd-manager
// would discard the volumes at boot, or for not being able to tell.
func ControlProblems(controls []kops.Control, unread error) []check.Result {
	if unread != nil {
		return []check.Result{check.Failed(check.ControlFiles, "cannot tell whether etcd-manager would keep the volumes' data: %s", cloud.Brief(unread)).On("state").
			WithFix("Pass the right --state, with permission to read it, or fix the file that is at fault. If you have checked the control files yourself, pass --skip-check control-files.")}
	}
	var problems []check.Result
	for _, c := range controls {
		if !c.Managed {
			continue
		}
		if !c.Marker {
			problems = append(problems, check.Failed(check.ControlFiles, "%s is missing or empty, so etcd-manager would discard the volumes' data and start empty", c.Store.URL(kops.MarkerFile)).
				On(c.Etcd).WithFix("Pass --fix-control-files, which writes the marker while the masters are down."))
		}
		for _, command := range c.Commands {
			problems = append(problems, check.Failed(check.ControlFiles, "%s is queued, so etcd-manager would restore its own backup over the volumes", c.Store.URL(command)).
				On(c.Etcd).WithFix("Pass --fix-control-files, which moves the command aside while the masters are down."))
		}
	}
	return problems
}

func (r *Run) settleControlFiles(ctx context.Context, controls []kops.Control, unread error) error {
	j := r.Journal
	if j.Options.FixControlFiles && unread == nil {
		aside := r.Store.Sub("commands/" + j.ID)
		for _, c := range controls {
			if len(ControlProblems([]kops.Control{c}, nil)) == 0 {
				continue
			}
			if err := c.Repair(ctx, aside); err != nil {
				return err
			}
			if !c.Marker {
				r.note("wrote %s", c.Store.URL(kops.MarkerFile))
			}
			if len(c.Commands) > 0 {
				r.note("moved the queued commands of etcd cluster %s to %s", c.Etcd, aside.URL(c.Etcd))
			}
		}
		return nil
	}
	if problems := check.Failures(j.Options.Waivers.Apply(ControlProblems(controls, unread))); len(problems) > 0 {
		return failure.New("%s", problems[0].Detail).Next("%s", problems[0].Fix)
	}
	return nil
}
