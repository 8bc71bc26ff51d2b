package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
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
	r.tell().Say("no member has two volumes; scaled the masters up")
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
		controls, unread = preflight.Controls(ctx, r.State, r.StateErr, j)
		if transient(unread) && !r.waived(check.ControlFiles, "state") {
			return unread
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := r.fixControlFiles(ctx, controls, unread); err != nil {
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
		_, idle = r.sortUnplanned(v)
		return len(idle) == 0, r.guard(ctx, v)
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = fmt.Errorf("after %s, volume %s is still tagged as %s", consistency, idle[0].ID, idle[0].Member)
	}
	return err
}

func (r *Run) fixControlFiles(ctx context.Context, controls []kops.Control, unread error) error {
	j := r.Journal
	if j.Options.FixControlFiles && unread == nil {
		aside := r.Store.Sub("commands/" + j.ID)
		for _, c := range controls {
			if len(preflight.ControlProblems([]kops.Control{c}, nil)) == 0 {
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
	if problems := check.Failures(j.Options.Waivers.Apply(preflight.ControlProblems(controls, unread))); len(problems) > 0 {
		return failure.New("%s", problems[0].Detail).Next("%s", problems[0].Fix)
	}
	return nil
}
