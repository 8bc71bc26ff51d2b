package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// errNoVolume means that EC2 kept saying that a volume does not exist.
var errNoVolume = errors.New("does not exist")

// retag gives a volume the tags want. It starts from every form that lifeboat
// may have left the volume in, given its live tags, and from the identity that
// a look has shown. A user tag that appeared since the journal was written stays.
func (r *Run) retag(ctx context.Context, volume string, want, live map[string]string, seen view) error {
	cluster := r.Cluster.Name
	had := []map[string]string{live, volumetags.Staged(live, cluster, "", volumetags.Mark{}), volumetags.Retired(live, cluster, volumetags.Mark{})}
	for _, list := range [][]volumes.Volume{seen.byID, seen.byFilter} {
		v, _ := find(list, volume)
		user := volumetags.User(v.Tags, cluster)
		had = append(had, volumetags.Only(v.Tags, func(key string) bool { _, isUser := user[key]; return !isUser }))
	}
	// A full volume overflows if its tags are put back halfway. The calls work from there too.
	for again := 2; ; again-- {
		if err := r.change(ctx, volume, volumetags.Transition(want, had...)...); again == 0 || cloud.Code(err) != "TagLimitExceeded" {
			return err
		}
	}
}

// change makes changes in order, and outwaits EC2's not knowing a new volume.
func (r *Run) change(ctx context.Context, volume string, changes ...volumetags.Change) error {
	for _, change := range changes {
		err := wait.Poll(ctx, absenceLimit, 3*time.Second, func() (bool, error) {
			err := cloud.ChangeTags(ctx, r.ec2, volume, change.Set, change.Delete, false)
			if cloud.NotFound(err) {
				return false, nil
			}
			return true, err
		})
		if errors.Is(err, wait.ErrTimeout) {
			return fmt.Errorf("volume %s %w", volume, errNoVolume)
		} else if err != nil {
			return fmt.Errorf("cannot change the tags of %s: %w", volume, err)
		}
	}
	return nil
}
