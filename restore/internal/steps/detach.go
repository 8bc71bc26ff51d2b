package steps

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	// detachGrace is how long a terminated instance gets to let go by itself.
	detachGrace = 10 * time.Second
	// detachLimit is how long a detach may take, and a forced one after it.
	detachLimit = 3 * time.Minute
)

// detach waits until no instance holds a volume of the cluster.
func (r *Run) detach(ctx context.Context) error {
	attached, err := r.awaitDetached(ctx, detachGrace)
	for _, force := range []bool{false, true} {
		if !errors.Is(err, wait.ErrTimeout) || force && !r.Journal.Options.ForceDetach {
			break
		}
		if force {
			r.note("forcing volume %s off %s; its filesystem may be damaged", attached[0].ID, attached[0].Instance)
		}
		if err := wait.Each(attached, func(_ int, v volumes.Volume) error { return r.pull(ctx, v, force) }); err != nil {
			return err
		}
		attached, err = r.awaitDetached(ctx, detachLimit)
	}
	if errors.Is(err, wait.ErrTimeout) {
		return failure.New("volume %s is still attached to %s", attached[0].ID, attached[0].Instance).
			Next("Unmount it or stop that instance, or add --force-detach, which can damage the old volume's filesystem.")
	}
	return err
}

func (r *Run) awaitDetached(ctx context.Context, limit time.Duration) (attached []volumes.Volume, err error) {
	err = wait.Poll(ctx, limit, 2*time.Second, func() (bool, error) {
		v, err := r.lookWhileDown(ctx)
		if err != nil {
			return false, err
		}
		all := v.byID
		for _, other := range v.unplanned(r.Journal) {
			if _, listed := find(all, other.ID); !listed {
				all = append(all, other)
			}
		}
		attached = slices.DeleteFunc(slices.Clone(all), func(v volumes.Volume) bool { return v.Instance == "" || r.leftOut(v.Zone) || r.servesOn(v) })
		if old := max(len(r.Journal.Replaced), len(attached)); old > 0 {
			r.tell().Count(old-len(attached), old, "old volumes detached")
		}
		return len(attached) == 0, nil
	})
	return attached, err
}

// pull names the instance, so that a volume that has moved on is left alone.
func (r *Run) pull(ctx context.Context, v volumes.Volume, force bool) error {
	r.tell().Say("detaching %s from %s", v.ID, v.Instance)
	_, err := r.ec2.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &v.ID, InstanceId: &v.Instance, Force: &force})
	if code := cloud.Code(err); cloud.NotFound(err) || code == "IncorrectState" || code == "VolumeInUse" {
		return nil // the next look tells
	}
	return err
}
