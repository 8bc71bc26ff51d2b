package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// Discard undoes a run that has not stopped the masters: it deletes what the run
// staged and lifts its pin.
func (r *Run) Discard(ctx context.Context) error {
	r.connect()
	j := r.Journal
	j.Discarding = true
	if err := r.save(ctx); err != nil {
		return err
	}
	if j.Reached(journal.Stage) {
		if err := r.deleteStaged(ctx); err != nil {
			return err
		}
	}
	if err := r.unpin(ctx); err != nil {
		return err
	}
	j.Outcome, j.Ended = journal.Discarded, time.Now().UTC()
	return r.save(ctx)
}

// Abandon closes a run as it stands. It first finishes retiring a volume that the
// run left between two calls, since prune would never know that one as retired.
func (r *Run) Abandon(ctx context.Context, serves bool) error {
	r.connect()
	if r.Journal.Disruptive() {
		v, err := r.look(ctx)
		if err != nil {
			return err
		}
		unused := slices.DeleteFunc(v.unmarked(r.Journal), func(old volumes.Volume) bool { return old.Instance != "" })
		if err := r.retireUnplanned(ctx, unused, v); err != nil {
			return err
		}
	}
	closed := *r.Journal
	closed.Outcome, closed.Ended = journal.Abandoned, time.Now().UTC()
	if serves {
		closed.Healthy = closed.Ended
	}
	if err := closed.Save(ctx, r.Store); err != nil {
		return err
	}
	*r.Journal = closed
	return nil
}

func (r *Run) deleteStaged(ctx context.Context) error {
	if err := r.findStaged(ctx); err != nil {
		return err
	}
	// A search may miss a new volume. Repeating its request names it for certain.
	if missing := r.placements(unmade); len(missing) > 0 {
		unsure := wait.Each(missing, func(_ int, p *journal.Placement) error {
			if err := r.request(ctx, p); !madeNothing(err) {
				return err
			}
			return nil
		})
		if err := r.save(ctx); err != nil {
			return err
		}
		if unsure != nil {
			if err := wait.Sleep(ctx, staleReadWindow); err != nil {
				return err
			}
		}
	}
	staged := r.placements(func(p *journal.Placement) bool { return !p.Existing && p.Volume != "" })
	ids := lists.Map(staged, func(p *journal.Placement) string { return p.Volume })
	return r.deleteWith(ctx, ids, func(run string) bool { return run == r.Journal.ID })
}

// deleteWith deletes ids, and the staged volumes of the runs that ofRun accepts.
func (r *Run) deleteWith(ctx context.Context, ids []string, ofRun func(string) bool) error {
	found, err := r.search(ctx)
	if err != nil {
		return err
	}
	for _, v := range found {
		if v.Status == volumes.Staged && ofRun(v.Run) && !slices.Contains(ids, v.ID) {
			ids = append(ids, v.ID)
		}
	}
	if err := wait.Each(ids, func(_ int, id string) error { return r.deleteVolume(ctx, id) }); err != nil {
		return err
	}
	if len(ids) > 0 {
		r.tell().Say("deleted %s", text.Count(len(ids), "staged volume"))
	}
	return nil
}

// deleteVolume outwaits a volume that is still being made, or not known yet.
func (r *Run) deleteVolume(ctx context.Context, id string) error {
	began := time.Now()
	var last error
	err := wait.Poll(ctx, stageLimit, 3*time.Second, func() (bool, error) {
		_, last = r.ec2.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &id})
		switch {
		case cloud.NotFound(last):
			return time.Since(began) >= staleReadWindow, nil
		case cloud.Code(last) == "IncorrectState":
			left, err := volumes.Describe(ctx, r.Cluster.Address(), id) // it may be on its way out
			return len(left) == 0 && time.Since(began) >= staleReadWindow, err
		}
		return true, last
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = last
	}
	if err != nil {
		return fmt.Errorf("cannot delete staged volume %s: %w", id, err)
	}
	return nil
}

// Rehearse stages a drill's volumes and deletes them again, also when it is
// interrupted, with any that a killed drill left. ctx must not end on Ctrl-C;
// work should.
func (r *Run) Rehearse(ctx, work context.Context) error {
	r.connect()
	r.Journal.Trail = []journal.Visit{{Step: journal.Stage, At: time.Now().UTC()}}
	if err := r.deleteWith(work, nil, journal.IsDrill); err != nil {
		return err
	}
	err := r.stage(work)
	if leftover := r.deleteStaged(ctx); leftover != nil {
		return errors.Join(err, leftover)
	}
	return err
}
