package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/volumes"
)

// retire makes every volume that is not placed unfit for a master or for kops.
func (r *Run) retire(ctx context.Context) error {
	v, err := r.lookWhileDown(ctx)
	if err != nil {
		return err
	}
	if err := r.record(ctx, v.unplanned(r.Journal)); err != nil {
		return err
	}
	if err := r.retireVolumes(ctx, r.Journal.Replaced, v); err != nil {
		return err
	}
	if n := len(r.Journal.Replaced); n > 0 {
		r.tell().Say("retired %s", text.Count(n, "volume"))
	}
	return nil
}

// record journals the tags of volumes that were not in the plan.
func (r *Run) record(ctx context.Context, unplanned []volumes.Volume) error {
	added := false
	for _, v := range unplanned {
		if r.Journal.Replace(journal.Found(v)) {
			r.note("volume %s is tagged as %s and was not in the plan; retiring it", v.ID, v.Member)
			added = true
		}
	}
	if !added {
		return nil
	}
	return r.save(ctx)
}

func (r *Run) retireVolumes(ctx context.Context, replaced []journal.Replaced, seen view) error {
	return wait.Each(replaced, func(_ int, old journal.Replaced) error {
		if err := r.retag(ctx, old.Volume, placement.RetiredTags(r.Journal, old), old.Tags, seen); !errors.Is(err, errNoVolume) {
			return err
		}
		return nil
	})
}

// retireUnplanned retires unplanned volumes, whether they are new, revived, or only a stale read.
func (r *Run) retireUnplanned(ctx context.Context, unplanned []volumes.Volume, seen view) error {
	if err := r.record(ctx, unplanned); err != nil {
		return err
	}
	return r.retireVolumes(ctx, slices.DeleteFunc(slices.Clone(r.Journal.Replaced), func(old journal.Replaced) bool {
		_, listed := find(unplanned, old.Volume)
		return !listed
	}), seen)
}

// release gives the placed volumes their tags, once no other volume has them.
func (r *Run) release(ctx context.Context) error {
	v, err := r.readBack(ctx, nil)
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(r.Journal.Placements), func(p journal.Placement) bool { return r.repairs() && p.Existing })
	if err := r.activateVolumes(ctx, own, v); err != nil {
		return err
	}
	late := len(r.placements(heldBack))
	said := "activated " + text.Count(len(own)-late, "volume")
	if late > 0 {
		said += fmt.Sprintf(", and held back %d until the first quorum serves", late)
	}
	r.tell().Say("%s", said)
	return nil
}

func heldBack(p *journal.Placement) bool { return p.Late && !p.Joined }

// due returns the tags that a placed volume should have for now.
func due(p journal.Placement) map[string]string {
	if heldBack(&p) {
		return volumetags.Held(p.Tags)
	}
	return p.Tags
}

func (r *Run) activateVolumes(ctx context.Context, placements []journal.Placement, seen view) error {
	return wait.Each(placements, func(_ int, p journal.Placement) error { return r.retag(ctx, p.Volume, due(p), p.Tags, seen) })
}

// readBack returns once EC2 shows, by id and by the masters' filters, that no
// volume but the placed ones is tagged as a member, and that those in released
// have their tags. It repeats whichever change does not show.
func (r *Run) readBack(ctx context.Context, released []journal.Placement) (v view, err error) {
	var doubt string
	err = wait.Poll(ctx, consistency, 3*time.Second, func() (bool, error) {
		if v, err = r.lookWhileDown(ctx); err != nil {
			return false, err
		}
		if left := append(v.unplanned(r.Journal), v.unmarked(r.Journal)...); len(left) > 0 {
			doubt = fmt.Sprintf("volume %s is still not retired", left[0].ID)
			return false, r.retireUnplanned(ctx, left, v)
		}
		wrong := slices.DeleteFunc(slices.Clone(released), v.shows)
		if len(wrong) > 0 {
			doubt = fmt.Sprintf("volume %s does not have the tags of %s", wrong[0].Volume, wrong[0].Member)
		}
		return len(wrong) == 0, r.activateVolumes(ctx, wrong, v)
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = fmt.Errorf("after %s, %s", consistency, doubt)
	}
	return v, err
}

// shows reports whether a placed volume is seen with the tags that are due.
func (v view) shows(p journal.Placement) bool {
	want := due(p)
	byID, exists := find(v.byID, p.Volume)
	byFilter, found := find(v.byFilter, p.Volume)
	if heldBack(&p) {
		return exists && matches(byID.Tags, want) && (!found || matches(byFilter.Tags, want))
	}
	return matches(byID.Tags, want) && matches(byFilter.Tags, want)
}

// matches allows a user tag that appeared since the journal was written.
func matches(have, want map[string]string) bool {
	plain := volumetags.Plain(have)
	for key, value := range want {
		if got, ok := plain[key]; !ok || got != value {
			return false
		}
	}
	return len(plain) == len(volumetags.Settable(have)) && len(volumetags.EtcdKeys(have)) == len(volumetags.EtcdKeys(want))
}
