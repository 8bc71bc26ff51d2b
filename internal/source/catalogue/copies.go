package catalogue

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/volumes"
)

// Use is how a copy can be restored. A greater one asks for less.
type Use int

// The ways to use a copy.
const (
	Unusable Use = iota
	ByRebuild
	// LeavingOut is for a set with a quorum. It restores by a rebuild, or without its other members.
	LeavingOut
	AsItIs
)

// SurvivorLabel names the set that is taken to keep a survivor's data.
const SurvivorLabel = "survivor"

// Copy is one copy of etcd's data.
type Copy struct {
	Source source.Source
	// Time is when its data was current.
	Time time.Time
	Use  Use
	// Set is nil for any other kind of copy. LeaveOut holds its members whose snapshots are of no use.
	Set      *Set
	LeaveOut []volumes.Member
	// Survivor is set if the copy has the data of a volume that outlived the quorum.
	// With no Set, that volume is the copy, and Source names the set to take of it.
	Survivor *volumes.Volume
	// Deleted holds the volumes of the copy in the Recycle Bin, and members counts those that etcd cluster main had.
	Deleted []Deleted
	members int
	// Broken marks a copy from after a break that nobody has dealt with.
	Broken bool
	// Doubtful marks one that may be from after the damage: nothing has compared its data.
	Doubtful bool
	// SetAside marks one that is used only by name, such as one whose writes a restore gave up.
	SetAside bool
}

// Offered reports whether a command may suggest the copy.
func (c Copy) Offered() bool { return c.Use != Unusable && !c.Broken && !c.SetAside }

// List returns every copy, newest first. Of a set and its archive, the set comes first.
func List(f Facts) []Copy {
	lost := f.VolumesLost()
	copies := f.setCopies()
	deleted := f.binCopies(copies)
	if lost {
		copies = f.withSurvivor(copies)
	}
	copies = slices.Concat(copies, deleted, f.otherCopies())
	slices.SortStableFunc(copies, func(a, b Copy) int { return b.Time.Compare(a.Time) })
	for i := range copies {
		c := &copies[i]
		if c.Use == ByRebuild && f.NoRebuild {
			c.Use = Unusable
		}
		// No copy can hold the loss of the volumes. It can hold any other damage.
		compared := c.Source.Kind == source.Archive || c.Source.Kind == source.RecycleBin || c.Use > ByRebuild
		c.Doubtful = c.Doubtful || !lost && !compared
	}
	return copies
}

// Best returns the copy that loses least. One that may hold the damage is that only if there is no other.
func Best(copies []Copy) (Copy, bool) {
	if best, found := lists.Find(copies, func(c Copy) bool { return c.Offered() && !c.Doubtful }); found {
		return best, true
	}
	return lists.Find(copies, Copy.Offered)
}

// BestSet is Best among the sets that have a quorum.
func BestSet(copies []Copy) (Copy, bool) {
	return Best(lists.Filter(copies, func(c Copy) bool { return c.Use > ByRebuild }))
}

// Latest returns the set that "latest" means. It may be Broken: a restore then refuses it, where
// passing over it would lose its writes in silence. A before that is not zero leaves out later sets.
func Latest(copies []Copy, before time.Time) (Copy, bool) {
	return lists.Find(copies, func(c Copy) bool { return c.Use == AsItIs && !c.SetAside && (before.IsZero() || c.Time.Before(before)) })
}

// Newer returns what loses less than data of a time does: the newest copy of each sort, the best first.
func Newer(copies []Copy, than time.Time) (found []Copy) {
	for _, c := range copies {
		margin := time.Millisecond
		if c.Source.Kind == source.Backup {
			margin = time.Second // its name has whole seconds
		}
		sameSort := func(other Copy) bool {
			return other.Source.Kind == c.Source.Kind && (other.Survivor == nil) == (c.Survivor == nil)
		}
		if c.Offered() && c.Use == ByRebuild && c.Time.Sub(than) > margin && !slices.ContainsFunc(found, sameSort) {
			found = append(found, c)
		}
	}
	return found
}

func (f Facts) setCopies() []Copy {
	blank := map[string]bool{}
	if f.Inventory != nil && !f.Serves {
		for _, v := range f.Inventory.Volumes {
			blank[v.ID] = v.Status == volumes.Live && f.Blank(v, time.Now())
		}
	}
	copies := make([]Copy, len(f.Sets))
	unsureUntil := "" // Between a break and the last set before it, nobody has looked on which side a set is.
	for i := range f.Sets {
		set := &f.Sets[i]
		copies[i] = set.asCopy(blank)
		if set.ID == unsureUntil {
			unsureUntil = ""
		}
		copies[i].Doubtful = unsureUntil != ""
		if copies[i].Broken && !copies[i].SetAside {
			unsureUntil = set.BeforeBreak
		}
	}
	return copies
}

// asCopy takes a snapshot of a blank volume for damaged, although nobody may have read it.
func (s *Set) asCopy(blank map[string]bool) Copy {
	c := Copy{Source: source.Source{Name: s.ID}, Time: s.Time, Set: s, Broken: s.Break.Kind != NoBreak, SetAside: s.ByName || s.LeftBehind}
	judged := *s
	judged.Snapshots = slices.Clone(s.Snapshots)
	for i, one := range judged.Snapshots {
		if blank[one.Volume] {
			judged.Snapshots[i].Damage = disk.BlankVolume
		}
		if !judged.Snapshots[i].good() {
			c.LeaveOut = append(c.LeaveOut, one.Member)
		}
	}
	switch {
	case s.Unfit == "" && len(c.LeaveOut) == 0:
		c.Use = AsItIs
	case judged.Quorate():
		c.Use = LeavingOut
	case slices.ContainsFunc(judged.Snapshots, Snapshot.rebuilds):
		c.Use = ByRebuild
	}
	return c
}

// withSurvivor adds the volume that outlived the quorum, or marks the set that has its data.
func (f Facts) withSurvivor(copies []Copy) []Copy {
	survivors := f.WithData()
	if len(survivors) == 0 {
		return copies
	}
	if i := slices.IndexFunc(copies, func(c Copy) bool { return f.takenAfterLoss(c, survivors) }); i >= 0 {
		copies[i].Survivor = &survivors[0]
		return copies
	}
	return append(copies, Copy{Source: source.Source{Name: SurvivorLabel}, Time: time.Now(), Use: ByRebuild, Survivor: &survivors[0]})
}

// takenAfterLoss reports whether a set has every survivor, and was taken when the other members had lost their data.
func (f Facts) takenAfterLoss(c Copy, survivors []volumes.Volume) bool {
	kept := 0
	for _, one := range c.Set.Snapshots {
		survivor := slices.ContainsFunc(survivors, func(v volumes.Volume) bool { return v.ID == one.Volume })
		switch {
		case one.Etcd != kops.MainEtcd:
		case survivor && one.Usable:
			kept++
		case !slices.Contains(c.LeaveOut, one.Member), one.Damage != disk.BlankVolume && !f.isLive(one.Volume):
			return false
		}
	}
	return c.Offered() && kept == len(survivors)
}

func (f Facts) isLive(volume string) bool {
	return slices.ContainsFunc(f.Inventory.Volumes, func(v volumes.Volume) bool { return v.ID == volume && v.Status == volumes.Live })
}

// otherCopies returns the archives and the backups. They name no volume, so their times say where they stand.
func (f Facts) otherCopies() (copies []Copy) {
	for _, archive := range f.Archives {
		copies = append(copies, Copy{Source: source.Source{Kind: source.Archive, Name: archive.URL}, Time: archive.Time, Broken: archive.Break})
	}
	for _, backup := range slices.Backward(f.Backups[kops.MainEtcd]) {
		copies = append(copies, Copy{Source: source.Source{Kind: source.Backup, Name: backup.Name}, Time: backup.Time})
	}
	givenUp := GivenUp(f.Journals)
	for i := range copies {
		c := &copies[i]
		before, _ := lists.Find(f.Sets, func(set Set) bool { return !set.ByName && !set.Time.After(c.Time) })
		restoredSince := slices.ContainsFunc(givenUp, func(s Span) bool { return s.To.After(before.Time) && s.To.Before(c.Time) })
		c.Use = ByRebuild
		c.SetAside = givenUp.By(c.Time) != ""
		c.Broken = c.Broken || before.Break.Kind != NoBreak && !restoredSince
	}
	return copies
}
