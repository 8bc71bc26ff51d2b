package catalogue

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// Bin is what is known of the Recycle Bin.
type Bin struct {
	// Held is by the id of a volume.
	Held map[string]Stay
	// Outside holds the cluster's volumes that exist.
	Outside []volumes.Volume
}

// Stay is a volume's time in the Recycle Bin.
type Stay struct{ Deleted, Expires time.Time }

// Deleted is a member's own volume, which was deleted and can be had back.
type Deleted struct {
	volumes.Member
	Volume string
	// Tags are those that a set or a journal recorded. The bin need not show any.
	Tags map[string]string
	// Out marks one that a restore has taken out of the bin already. It is retired, and does not expire.
	Out     bool
	Expires time.Time
}

// generation is the volume that each member had at one time.
type generation map[volumes.Member]Deleted

// binCopies returns the members' deleted volumes as one copy, if they took the quorum with them.
// Only the volumes that held the data last are offered. Earlier ones are used by name.
func (f Facts) binCopies(sets []Copy) []Copy {
	if f.Bin == nil {
		return nil
	}
	c, found := f.binCopy(f.lastGeneration(sets))
	for i := 0; i < len(sets) && !found; i++ {
		c, found = f.binCopy(f.unreplaced(sets[i]))
		c.SetAside = true
	}
	if !found {
		return nil
	}
	c.Broken = slices.ContainsFunc(sets, func(set Copy) bool {
		return set.Broken && slices.ContainsFunc(set.Set.Snapshots, func(one Snapshot) bool { return c.holds(one.Volume) })
	})
	return []Copy{c}
}

func (c Copy) holds(volume string) bool {
	return slices.ContainsFunc(c.Deleted, func(d Deleted) bool { return d.Volume == volume })
}

// lastGeneration goes by the sets, and by the runs that have placed volumes since.
func (f Facts) lastGeneration(sets []Copy) generation {
	last := generation{}
	var newest Copy
	for _, set := range slices.Backward(sets) {
		if set.Offered() {
			maps.Copy(last, generationOf(set))
			newest = set
		}
	}
	if newest.Set != nil {
		maps.DeleteFunc(last, func(m volumes.Member, _ Deleted) bool { return !slices.Contains(newest.Set.Roster, m) })
	}
	for _, run := range f.Journals {
		if !run.Completed() || run.LastBegan(journal.Retire).Before(newest.Time) {
			continue
		}
		for _, p := range run.Placements {
			if last[p.Member].Volume != p.Volume {
				last[p.Member] = Deleted{Member: p.Member, Volume: p.Volume, Tags: p.Tags}
			}
		}
	}
	return last
}

// generationOf has no volume for a member whose snapshot is of no use, and so must not hide an earlier one.
func generationOf(set Copy) generation {
	found := generation{}
	for _, one := range set.Set.Snapshots {
		if !slices.Contains(set.LeaveOut, one.Member) {
			found[one.Member] = Deleted{Member: one.Member, Volume: one.Volume, Tags: one.Tags}
		}
	}
	return found
}

// unreplaced returns a set's volumes, but for those that a run retired: their data is older than their deletion.
func (f Facts) unreplaced(set Copy) generation {
	if set.Set.ByName {
		return nil
	}
	found := generationOf(set)
	maps.DeleteFunc(found, func(_ volumes.Member, d Deleted) bool {
		return slices.ContainsFunc(f.Journals, func(run *journal.Journal) bool { return run.Completed() && run.Replaces(d.Volume) })
	})
	return found
}

// binCopy returns what can be had back of a generation. Its time is the last deletion in etcd cluster main.
func (f Facts) binCopy(known generation) (Copy, bool) {
	c := Copy{Source: source.Parse(string(source.RecycleBin)), Use: ByRebuild}
	members, live := 0, 0
	for _, member := range slices.SortedFunc(maps.Keys(known), volumes.Member.Compare) {
		d := known[member]
		deleted := f.Bin.locate(&d)
		if !deleted.IsZero() {
			c.Deleted = append(c.Deleted, d)
		}
		if member.Etcd != kops.MainEtcd {
			continue
		}
		members++
		if f.Bin.volume(d.Volume).Status == volumes.Live {
			live++
		}
		if deleted.After(c.Time) {
			c.Time = deleted
		}
	}
	c.members = members
	c.SetAside = slices.ContainsFunc(f.Bin.Outside, func(v volumes.Volume) bool { // A restore with no journal has made it.
		return v.Status == volumes.Live && v.Etcd == kops.MainEtcd && v.SnapshotID != "" && known[v.Member].Volume != v.ID
	})
	return c, !c.Time.IsZero() && live < kops.Majority(members)
}

func (b *Bin) volume(id string) volumes.Volume {
	return lists.First(b.Outside, func(v volumes.Volume) bool { return v.ID == id })
}

// locate notes where a volume is, and returns when it was deleted, or zero if it cannot be had back.
// The time is rounded up to a second, as the volume's mark will have it.
func (b *Bin) locate(d *Deleted) time.Time {
	v := b.volume(d.Volume)
	if v.Status == volumes.Retired && journal.IsDeletion(v.Run) {
		d.Out = true
		_, deleted := journal.ParseID(v.Run)
		return deleted
	}
	stay, held := b.Held[d.Volume]
	if !held || v.ID != "" {
		return time.Time{}
	}
	d.Expires = stay.Expires
	return stay.Deleted.UTC().Truncate(time.Second).Add(time.Second)
}

// DescribeDeleted says, in whole sentences, what the copy in the Recycle Bin holds and until when.
func (c Copy) DescribeDeleted() string {
	sentence := "etcd's deleted volumes can be had back from the Recycle Bin, with every write."
	if kept := c.keptOfMain(); kept < c.members {
		sentence = fmt.Sprintf("%d of the %d volumes of etcd cluster main can be had back from the Recycle Bin, with every write that reached them.", kept, c.members)
	}
	if first := c.firstExpiry(); !first.IsZero() {
		sentence += " The first expires at " + text.Time(first) + "."
	}
	return sentence
}

func (c Copy) titleOfDeleted() string {
	title := "etcd's deleted volumes"
	if kept := c.keptOfMain(); kept < c.members {
		title = fmt.Sprintf("%d of the %d deleted volumes of etcd cluster main", kept, c.members)
	}
	if first := c.firstExpiry(); !first.IsZero() {
		title += ", in the Recycle Bin until " + text.Time(first)
	}
	return title
}

func (c Copy) keptOfMain() int {
	return lists.Count(c.Deleted, func(d Deleted) bool { return d.Etcd == kops.MainEtcd })
}

func (c Copy) firstExpiry() (first time.Time) {
	for _, d := range c.Deleted {
		if !d.Expires.IsZero() && (first.IsZero() || d.Expires.Before(first)) {
			first = d.Expires
		}
	}
	return first
}
