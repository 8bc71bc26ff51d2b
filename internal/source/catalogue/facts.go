// Package catalogue lists every copy of etcd's data that is left, with its time and how it
// can be used. It is the one place that knows "best", "blank", "usable" and "break". It makes no call.
package catalogue

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/volumes"
)

// Facts is what is known of a cluster's data. What was not read is left empty.
type Facts struct {
	// Sets are newest first.
	Sets []Set
	// Backups holds etcd-manager's, by etcd cluster and oldest first, and Created the time in each one's marker.
	Backups  map[string][]kops.Backup
	Created  map[string]time.Time
	Archives []Archive
	// Bin is nil unless the Recycle Bin was looked at.
	Bin *Bin
	// Inventory is nil if the volumes are not known.
	Inventory *volumes.Inventory
	Journals  journal.List
	// Serves reports that etcd cluster main has a quorum.
	Serves bool
	// NoRebuild reports that the cluster's etcd is one that volumes cannot be rebuilt for.
	NoRebuild bool
}

// Set is what the catalogue needs to know of a set.
type Set struct {
	ID        string
	Time      time.Time
	Roster    []volumes.Member
	Snapshots []Snapshot
	// Unfit says why the set is not a complete and valid one of live volumes, or is "".
	Unfit string
	// ByName marks a set that is never offered: one that is pending, imported, of retired volumes, or from the middle of a run.
	ByName bool
	// LeftBehind marks a set with data that a later restore or rollback gave up.
	LeftBehind bool
	// Break is the newest break up to the set that nobody has dealt with, and BeforeBreak the last set from before it.
	Break       Break
	BeforeBreak string
	// Content is nil unless a majority of etcd cluster main was read and is valid.
	Content *Content
}

// Snapshot is one member's part of a set.
type Snapshot struct {
	volumes.Member
	Volume string
	// Tags are the volume's.
	Tags map[string]string
	// Usable reports that EC2 can serve the snapshot now.
	Usable bool
	// Read reports that it has a verdict, and Damage is "" if that is "valid".
	Read   bool
	Damage disk.Kind
}

// Archive is an archive that is known to exist.
type Archive struct {
	// URL is its own, or that of its directory and /latest.
	URL   string
	Time  time.Time
	Break bool
}

// Quorate reports whether each etcd cluster has a majority of snapshots that are usable and not known to be corrupt.
func (s Set) Quorate() bool {
	return len(s.Roster) > 0 && !slices.ContainsFunc(s.Roster, func(m volumes.Member) bool {
		members := lists.Count(s.Roster, func(other volumes.Member) bool { return other.Etcd == m.Etcd })
		good := lists.Count(s.Snapshots, func(one Snapshot) bool { return one.Etcd == m.Etcd && one.good() })
		return good < kops.Majority(members)
	})
}

func (s Snapshot) good() bool { return s.Usable && s.Damage == "" }

// rebuilds reports whether a rebuild of the whole cluster can start from this snapshot.
func (s Snapshot) rebuilds() bool { return s.Etcd == kops.MainEtcd && s.Usable && s.Damage.Readable() }

// Readings returns the snapshots of a volume that have a verdict, newest first.
func (f Facts) Readings(volume string) (found []Snapshot) {
	for _, set := range f.Sets {
		found = append(found, lists.Filter(set.Snapshots, func(one Snapshot) bool { return one.Read && one.Volume == volume })...)
	}
	return found
}

// Span is the time whose writes a restore or a rollback gave up.
type Span struct {
	Run      string
	From, To time.Time
}

// Spans is several of them.
type Spans []Span

// By returns the id of the run that gave up the writes of a time, or "".
func (s Spans) By(at time.Time) string {
	return lists.First(s, func(span Span) bool { return at.After(span.From) && at.Before(span.To) }).Run
}

// GivenUp returns what the finished restores and rollbacks gave up, oldest first. It is for copies that, unlike sets, name no volume.
func GivenUp(journals journal.List) (spans Spans) {
	before := map[string]Spans{} // by the id of a run
	for _, run := range journals {
		before[run.ID] = spans
		switch {
		case !run.Completed():
		case run.Kind == journal.Restore: // going back into a span takes that data up again
			spans = lists.Filter(spans, func(s Span) bool { return !s.To.After(run.SetTime) })
			spans = append(spans, Span{run.ID, run.SetTime.Add(time.Millisecond), run.LastBegan(journal.Retire)})
		case run.Kind == journal.Rollback:
			_, undone := journal.ParseID(run.Undoes)
			spans = append(slices.Clone(before[run.Undoes]), Span{run.ID, undone.Add(time.Second), run.LastBegan(journal.Retire)})
		}
	}
	return spans
}
