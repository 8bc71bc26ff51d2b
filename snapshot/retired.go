package snapshot

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/volumes"
)

// RetiredOptions are the choices for a set of retired volumes.
type RetiredOptions struct {
	// ReuseWithin, unless it is zero, is the greatest age of an earlier set that will do.
	ReuseWithin time.Duration
}

// TakeRetired returns a set of retired volumes, at most one for each member. It
// takes one, unless there is a set of just these volumes since they were retired.
// The error is nil only if each volume has a completed snapshot in it; the set
// is Partial if some member has no volume.
//
// The set has the time of the retirement. It is never Latest, no break and no
// retention rule goes by it, and a prune keeps it for seven days after it was taken.
func TakeRetired(ctx context.Context, target volumes.Target, retired []volumes.Volume, options RetiredOptions) (*Set, error) {
	cluster := open.ViewOf(target)
	retired = slices.SortedFunc(slices.Values(retired), func(a, b volumes.Volume) int { return a.Compare(b.Member) })
	if err := checkRetired(cluster, retired); err != nil {
		return nil, err
	}
	cluster.Forget(listing)
	defer cluster.Forget(listing)
	sets, err := allSets(ctx, cluster)
	if err != nil {
		return nil, err
	}
	step := progress.Of(cluster, "snapshot")
	for _, set := range sets {
		if !set.isOfRetired(retired) || options.ReuseWithin > 0 && time.Since(set.touched()) > options.ReuseWithin {
			continue
		}
		if slices.ContainsFunc(set.Snapshots, Snapshot.uploading) {
			set, err = await(ctx, cluster.Cluster, step, set.all())
		}
		if err != nil || set.isOfRetired(retired) {
			return set, err
		}
	}
	return planRetired(ctx, cluster, step, retired).take(ctx)
}

func checkRetired(cluster *open.View, retired []volumes.Volume) error {
	if len(retired) == 0 {
		return failure.Usage("no retired volume is given to take a set of")
	}
	for i, v := range retired {
		switch {
		case v.Status != volumes.Retired || v.Problem != "" || v.Run == "" || v.Tags[volumetags.InertCluster] != cluster.Name:
			return failure.Refused("%s is not a retired volume of %s", v.ID, cluster.Name).Next("`lifeboat volumes` shows the volumes.")
		case v.Instance != "":
			return failure.Refused("retired volume %s is attached to %s, so its data may still change", v.ID, v.Instance).
				Next("Detach it, and run the command again.")
		case i > 0 && v.Member == retired[i-1].Member:
			return failure.Usage("%s and %s are both of member %s, and a set has one snapshot of each", retired[i-1].ID, v.ID, v.Member)
		}
	}
	return nil
}

// isOfRetired reports whether the set has, or will have, the data of just these volumes. They are in member order.
func (s *Set) isOfRetired(retired []volumes.Volume) bool {
	return s.problem == nil && slices.EqualFunc(s.Snapshots, retired, func(one Snapshot, v volumes.Volume) bool {
		return one.own && one.VolumeID == v.ID && one.stamp.RetiredBy == v.Run && !one.failed() && !one.Archived
	})
}

// planRetired describes the volumes as they were when they were live.
func planRetired(ctx context.Context, cluster *open.View, step progress.Step, retired []volumes.Volume) *setPlan {
	s := newPlan(cluster, step, "Run the command again.")
	optional, giveUp := context.WithTimeout(ctx, storeTimeout)
	defer giveUp()
	s.readState(optional)
	for _, v := range retired {
		v.Tags = volumetags.Unretired(v.Tags, cluster.Name)
		s.sources = append(s.sources, v)
		if at := retirementTime(ctx, cluster, v.Run); at.After(s.common.Time) {
			s.common.Time = at
		}
	}
	s.common.Roster = rosterOfRetired(ctx, cluster, s.sources)
	return s
}

// retirementTime returns when a run retired its volumes. Without the journal, that is when the run began.
func retirementTime(ctx context.Context, cluster *open.View, id string) time.Time {
	_, began := journal.ParseID(id)
	journals, _ := loadJournals(ctx, cluster, began)
	if run := journals.Find(id); run != nil && !run.LastBegan(journal.Retire).IsZero() {
		return run.LastBegan(journal.Retire)
	}
	return began
}

// rosterOfRetired returns the members that the volumes' tags list, and today's members of the other etcd clusters.
func rosterOfRetired(ctx context.Context, cluster *open.View, sources []volumes.Volume) []volumes.Member {
	var roster []volumes.Member
	listed := map[string]bool{}
	for _, v := range sources {
		_, peers := memberOf(v.Tags, cluster.Name)
		roster = append(append(roster, v.Member), peers...)
		listed[v.Etcd] = listed[v.Etcd] || len(peers) > 0
	}
	if inventory, err := cluster.Inventory(ctx); err == nil {
		roster = append(roster, slices.DeleteFunc(slices.Clone(inventory.Roster), func(m volumes.Member) bool { return listed[m.Etcd] })...)
	}
	return kops.Roster(roster)
}
