package history

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/kube/overwrite"
)

// Overwrites is a burst of updates by one field manager. Status and what controllers write do not count.
type Overwrites struct {
	// Manager is "" if the objects do not name the writer.
	Manager string `json:"manager"`
	// Began and Ended are the first and the last of the writes.
	Began Moment `json:"began"`
	Ended Moment `json:"ended"`
	// Overwritten counts the objects, and Resources counts them by resource.
	Overwritten int            `json:"overwritten"`
	Resources   map[string]int `json:"resources"`
	// Namespaces are those of the objects, sorted.
	Namespaces []string `json:"namespaces"`
	// Unreadable says that the objects cannot be read, as when they are encrypted at rest.
	Unreadable bool `json:"unreadable,omitzero"`

	// clusterWide says that an object is in no namespace.
	clusterWide bool
	// objects is nil once the burst is over.
	objects map[object.ID]bool
}

// writerKey tells apart the writers whose bursts may overlap.
type writerKey struct {
	manager    string
	unreadable bool
}

type overwriteFinder struct {
	reader *Reader
	bursts []*Overwrites
	open   map[writerKey]*Overwrites
}

// write returns the versions around a change. Its After is nil if the key was deleted, or one of them cannot be read.
func (r *Reader) write(ctx context.Context, v embedded.Version) (overwrite.Write, error) {
	after, _ := r.cluster.Decode(v.Key, v.Value)
	if after == nil || v.Created {
		return overwrite.Write{After: after}, nil
	}
	previous, _, err := r.source.Timeline.At(v.Revision-1).Get(ctx, v.Key)
	before, _ := r.cluster.Decode(v.Key, previous)
	if before == nil {
		return overwrite.Write{}, err
	}
	return overwrite.Write{Before: before, After: after}, nil
}

// add takes in a selected change.
func (f *overwriteFinder) add(ctx context.Context, c Change, v embedded.Version) error {
	if c.Action != timeline.Updated || routine[c.Resource] {
		return nil
	}
	write, err := f.reader.write(ctx, v)
	if err != nil {
		return err
	}
	key := writerKey{unreadable: write.After == nil}
	if !key.unreadable {
		if write.After.GetDeletionTimestamp() != nil || !write.Changes() {
			return nil
		}
		writer := write.Writer()
		if writer.Controller || writer.Manager == overwrite.Self {
			return nil
		}
		key.manager = writer.Manager
	}
	f.burstOf(key, c).add(c)
	return nil
}

func (f *overwriteFinder) burstOf(key writerKey, c Change) *Overwrites {
	burst := f.open[key]
	if burst != nil && c.Time.Sub(burst.Ended.Time) <= MaxPause {
		return burst
	}
	if burst != nil {
		burst.close()
	}
	burst = &Overwrites{Manager: key.manager, Unreadable: key.unreadable, Began: c.Moment, Resources: map[string]int{}, objects: map[object.ID]bool{}}
	f.open[key] = burst
	f.bursts = append(f.bursts, burst)
	return burst
}

func (b *Overwrites) add(c Change) {
	b.Ended = c.Moment
	if !b.objects[c.ID()] {
		b.objects[c.ID()] = true
		b.Overwritten++
		b.Resources[c.Resource]++
	}
}

func (b *Overwrites) close() {
	homes := map[string]bool{}
	for id := range b.objects {
		homes[id.Home()] = true
	}
	b.clusterWide = homes[""]
	delete(homes, "")
	b.Namespaces = slices.Sorted(maps.Keys(homes))
	b.objects = nil
}

func (f *overwriteFinder) finish() []*Overwrites {
	for _, burst := range f.open {
		burst.close()
	}
	return f.bursts
}

// LargestOverwrites returns up to n of the bursts of overwrites, the one with the most objects first. Of equal ones the later comes first.
func (s *Summary) LargestOverwrites(n int) []*Overwrites {
	bursts := slices.SortedFunc(slices.Values(s.Overwrites), func(a, b *Overwrites) int {
		return cmp.Or(cmp.Compare(b.Overwritten, a.Overwritten), cmp.Compare(b.Began.Revision, a.Began.Revision))
	})
	return bursts[:min(n, len(bursts))]
}
