package catalogue

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/volumes"
)

// sameBatch is how far apart kops may make the volumes of one cluster.
const sameBatch = time.Minute

// Blank is the one rule for whether a volume still held no data at a time. AWS does not say.
//
// A volume is blank if it was made from no snapshot for an etcd cluster that existed
// already, and nothing shows that etcd has run since. With a marker from 09:00:
//
//	made 08:59                       the cluster's first volume: it has data
//	made 11:00, a backup at 11:15    a replaced member, which the others have filled
//	made 11:00, no later backup      blank
func (f Facts) Blank(v volumes.Volume, at time.Time) bool {
	readings := f.Readings(v.ID)
	if v.SnapshotID != "" || slices.ContainsFunc(readings, func(one Snapshot) bool { return one.Damage != disk.BlankVolume }) {
		return false
	}
	ran := f.timesOfQuorum(v.Etcd)
	if slices.ContainsFunc(ran, func(t time.Time) bool { return t.After(v.Created) && t.Before(at) }) {
		return false
	}
	return len(readings) > 0 || slices.ContainsFunc(ran, v.Created.After) || f.existedBefore(v)
}

// timesOfQuorum returns the times at which an etcd cluster is known to have run.
func (f Facts) timesOfQuorum(etcd string) []time.Time {
	times := lists.Map(f.Backups[etcd], func(b kops.Backup) time.Time { return b.Time })
	if created := f.Created[etcd]; !created.IsZero() {
		times = append(times, created)
	}
	for _, set := range f.Sets {
		if set.Content != nil && !set.ByName {
			times = append(times, set.Time)
		}
	}
	for _, archive := range f.Archives {
		if !slices.ContainsFunc(f.Sets, func(set Set) bool { return set.Time.Equal(archive.Time) }) { // its set says more
			times = append(times, archive.Time)
		}
	}
	return times
}

// existedBefore reports whether a set, or a volume that is still live, is older than v.
func (f Facts) existedBefore(v volumes.Volume) bool {
	older := func(other volumes.Volume) bool {
		return other.Status == volumes.Live && other.Etcd == v.Etcd && v.Created.Sub(other.Created) > sameBatch
	}
	return len(f.Sets) > 0 && f.Sets[len(f.Sets)-1].Time.Before(v.Created) || f.Inventory != nil && slices.ContainsFunc(f.Inventory.Volumes, older)
}

// HoldsData reports whether a rebuild could read a volume's data now, as far as is known.
func (f Facts) HoldsData(v volumes.Volume) bool {
	if readings := f.Readings(v.ID); len(readings) > 0 && readings[0].Damage != disk.BlankVolume {
		return readings[0].Damage.Readable()
	}
	return !f.Blank(v, time.Now())
}

// WithData returns, one for each member, the live volumes of etcd cluster main that hold data.
func (f Facts) WithData() (found []volumes.Volume) {
	for _, member := range f.mainMembers() {
		if v, holds := lists.Find(f.Inventory.Live(member), f.HoldsData); holds {
			found = append(found, v)
		}
	}
	return found
}

// VolumesLost reports whether too few volumes of etcd cluster main hold data for a quorum.
func (f Facts) VolumesLost() bool {
	return !f.Serves && f.Inventory != nil && len(f.WithData()) < kops.Majority(len(f.mainMembers()))
}

func (f Facts) mainMembers() []volumes.Member {
	if f.Inventory == nil {
		return nil
	}
	return lists.Filter(f.Inventory.Roster, func(m volumes.Member) bool { return m.Etcd == kops.MainEtcd })
}
