package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	// stageLimit is how long new volumes may take to become available.
	stageLimit = 20 * time.Minute
	// absenceLimit is how long EC2 may deny knowing a volume before it counts as gone.
	absenceLimit = 45 * time.Second
)

// vanishedError names a placement whose volume EC2 made and then dropped.
type vanishedError struct{ placement *journal.Placement }

func (e vanishedError) Error() string {
	return fmt.Sprintf("volume %s for %s vanished or failed", e.placement.Volume, e.placement.Member)
}

// stage makes the new volumes, under tags that no master looks for, and does
// all that can show them unfit while the cluster is still untouched.
func (r *Run) stage(ctx context.Context) error {
	inherited := r.Journal.Expected()
	if err := r.findStaged(ctx); err != nil {
		return err
	}
	for {
		if err := r.create(ctx); err != nil {
			return err
		}
		staged, err := r.awaitVolumes(ctx)
		var vanished vanishedError
		switch {
		case err == nil:
			return r.checkStaged(ctx, staged)
		case !errors.As(err, &vanished):
			return err
		}
		p := vanished.placement
		if p.Existing {
			return failure.New("%w", err).Next("Restore a set instead: `lifeboat restore latest --again`.")
		}
		if inherited[p.Member] != p.Volume {
			return explainVanished(vanished)
		}
		// It went while no run was watching, so someone may have deleted it.
		r.note("%v; making another", err)
		p.Volume, p.Attempt = "", p.Attempt+1
		if err := r.save(ctx); err != nil {
			return err
		}
	}
}

func explainVanished(e vanishedError) error {
	if key := e.placement.Shape.KMSKey; key != "" {
		return failure.Refused("%w, which is how EC2 says that it cannot use KMS key %s or the snapshot's key", e, key).
			Next("Check that the key is enabled and that you may use it (kms:CreateGrant, Decrypt, GenerateDataKeyWithoutPlaintext, ReEncrypt*).")
	}
	return failure.New("%w", e).Next("EventBridge's createVolume event has the cause. If the account encrypts by default, check its default EBS key.")
}

// findStaged finds the volumes that an earlier process made and did not live to record.
func (r *Run) findStaged(ctx context.Context) error {
	found, err := r.search(ctx)
	if err != nil {
		return err
	}
	for _, p := range r.placements(func(p *journal.Placement) bool { return p.Volume == "" && p.Attempt == 0 }) {
		for _, v := range found {
			if v.Status == volumes.Staged && v.Run == r.Journal.ID && v.Member == p.Member {
				p.Volume = v.ID
			}
		}
	}
	return nil
}

func (r *Run) placements(want func(*journal.Placement) bool) []*journal.Placement {
	var found []*journal.Placement
	for i := range r.Journal.Placements {
		if p := &r.Journal.Placements[i]; want(p) {
			found = append(found, p)
		}
	}
	return found
}

func unmade(p *journal.Placement) bool { return p.Volume == "" }

// create asks for every volume that has no id yet. A request that has to change
// is a new attempt, and is journalled before it is sent.
func (r *Run) create(ctx context.Context) error {
	for round := 0; ; round++ {
		missing := r.placements(unmade)
		if len(missing) == 0 {
			return nil
		}
		refusals := make([]error, len(missing))
		_ = wait.Each(missing, func(i int, p *journal.Placement) error {
			refusals[i] = r.request(ctx, p)
			return nil
		})
		var fatal error
		for i, p := range missing {
			if err := refusals[i]; err != nil && (round == 3 || !r.tryAgain(p, err)) && fatal == nil {
				fatal = fmt.Errorf("cannot create a volume for %s in %s: %w", p.Member, p.Shape.Zone, err)
			}
		}
		if err := r.save(ctx); err != nil {
			return err
		}
		if fatal != nil {
			return fatal
		}
	}
}

func (r *Run) request(ctx context.Context, p *journal.Placement) error {
	if r.Journal.Rebuilt != nil {
		ctx = cloud.WithNewSnapshots(ctx, p.Snapshot)
	}
	made, err := r.ec2.CreateVolume(ctx, placement.Request(r.Journal, *p, r.Store.URL("")))
	if err == nil {
		p.Volume = aws.ToString(made.VolumeId)
	}
	return err
}

// tryAgain changes p's request if that may get round a refusal.
func (r *Run) tryAgain(p *journal.Placement, err error) bool {
	switch {
	case cloud.Code(err) == "IdempotentParameterMismatch": // the token's volume was deleted
	case p.Rate > 0 && p.Snapshot != "" && madeNothing(err) && !cloud.Denied(err):
		r.note("AWS refused initialization rate %d MiB/s (%s); going on without it, so etcd's first reads may be slow", p.Rate, cloud.Code(err))
		p.Rate = 0
	default:
		return false
	}
	p.Attempt++
	return true
}

// madeNothing reports whether a failed CreateVolume certainly made no volume.
func madeNothing(err error) bool {
	return cloud.Rejected(err) || slices.Contains([]string{"InsufficientVolumeCapacity", "InsufficientCapacity"}, cloud.Code(err))
}

// awaitVolumes returns the placed volumes once all can be attached. It polls by
// itself because the SDK's waiter stops at a NotFound and ignores state "error".
func (r *Run) awaitVolumes(ctx context.Context) (found []volumes.Volume, err error) {
	placements, began := r.Journal.Placements, time.Now()
	seen := map[string]time.Time{}
	err = wait.Poll(ctx, stageLimit, 2*time.Second, func() (bool, error) {
		if found, err = r.describe(ctx); err != nil {
			return false, err
		}
		ready := 0
		for i, p := range placements {
			v, exists := find(found, p.Volume)
			if exists {
				seen[p.Volume] = time.Now()
			}
			if v.State == "error" || time.Since(began) > absenceLimit && time.Since(seen[p.Volume]) > absenceLimit {
				return false, vanishedError{&placements[i]}
			}
			if v.State == "available" || v.State == "in-use" {
				ready++
			}
		}
		r.tell().Count(ready, len(placements), "volumes ready")
		return ready == len(placements), nil
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = fmt.Errorf("the new volumes were not available after %s", stageLimit)
	}
	return found, err
}
