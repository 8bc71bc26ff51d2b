package salvage

import (
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// survivorLabel names the set that is taken to keep a survivor's data.
const survivorLabel = "survivor"

// survivors reports whether too few of main's volumes hold data for a quorum, and returns those that do.
// AWS does not say that a volume is blank, but it is if it was made from no snapshot after etcd last ran.
func (r Remains) survivors(ran time.Time) (found []volumes.Volume, lost bool) {
	if r.Serves || r.Inventory == nil {
		return nil, false
	}
	if n := len(r.Backups); n > 0 && r.Backups[n-1].Time.After(ran) {
		ran = r.Backups[n-1].Time
	}
	members := 0
	for _, member := range r.Inventory.Roster {
		if member.Etcd != kops.MainEtcd {
			continue
		}
		members++
		live := r.Inventory.Live(member)
		if at := slices.IndexFunc(live, func(v volumes.Volume) bool { return r.holdsData(v, ran) }); at >= 0 {
			found = append(found, live[at])
		}
	}
	if len(found) >= kops.Majority(members) {
		return nil, false
	}
	return found, true
}

// holdsData goes by the last reading of a volume, and else by its age.
func (r Remains) holdsData(v volumes.Volume, ran time.Time) bool {
	for _, set := range r.Sets {
		for _, one := range set.Snapshots {
			if one.VolumeID == v.ID && one.Verdict != snapshot.Unread {
				return one.Verdict == snapshot.Sound
			}
		}
	}
	if ran.IsZero() { // nothing says when etcd ran, so a replacement shows only by being younger than another
		return !slices.ContainsFunc(r.Inventory.Volumes, func(other volumes.Volume) bool {
			return other.Status == volumes.Live && other.Etcd == v.Etcd && v.Created.Sub(other.Created) > time.Minute
		})
	}
	return v.SnapshotID != "" || v.Created.Before(ran)
}

func (r Remains) isLive(volume string) bool {
	return r.Inventory != nil && slices.ContainsFunc(r.Inventory.Volumes, func(v volumes.Volume) bool { return v.ID == volume && v.Status == volumes.Live })
}

// fromSurvivor returns the way to the survivors' data, and whether that may be newer than since.
func (r Remains) fromSurvivor(survivors []volumes.Volume, since time.Time) (option Option, newer bool) {
	v := survivors[0]
	option = Option{Source: survivorLabel + " --rebuild", First: "lifeboat snapshot --label " + survivorLabel, Certain: true}
	option.what = fmt.Sprintf("Member %s still has its volume, %s, with every write that reached it before the quorum was lost.", v.Member, v.ID)
	for _, set := range r.Sets {
		if r.takenAfterLoss(set, survivors) {
			option.Source, option.First = set.ID+" --rebuild", ""
			option.what += fmt.Sprintf(" Set %s has that data.", set.ID)
			return option, set.Time.Sub(since) > time.Millisecond
		}
	}
	return option, true
}

// takenAfterLoss reports whether a set has every survivor, and was taken when the other members had lost their data.
func (r Remains) takenAfterLoss(set *snapshot.Set, survivors []volumes.Volume) bool {
	kept := 0
	for _, one := range set.Snapshots {
		survivor := slices.ContainsFunc(survivors, func(v volumes.Volume) bool { return v.ID == one.VolumeID })
		switch {
		case one.Etcd != kops.MainEtcd:
		case survivor && one.Usable():
			kept++
		case one.Verdict == snapshot.Sound || one.Verdict == snapshot.Unread && !r.isLive(one.VolumeID):
			return false
		}
	}
	return set.Problem == "" && kept == len(survivors)
}
