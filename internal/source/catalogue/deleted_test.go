package catalogue_test

import (
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestTheRecycleBinIsBestOnlyWithTheLastData(t *testing.T) {
	now := time.Now()
	setOf := func(generation string, age time.Duration) catalogue.Set {
		set := catalogue.Set{ID: generation, Time: now.Add(-age)}
		for _, name := range []string{"a", "b", "c"} {
			member := volumes.Member{Etcd: "main", Name: name}
			set.Roster = append(set.Roster, member)
			set.Snapshots = append(set.Snapshots, catalogue.Snapshot{Member: member, Volume: generation + name, Usable: true, Read: true})
		}
		return set
	}
	old, renewed, broken := setOf("old-", 2*time.Hour), setOf("new-", time.Hour), setOf("old-", time.Hour)
	broken.Break.Kind = catalogue.Collapse
	all := []string{"old-a", "old-b", "old-c"}
	for name, c := range map[string]struct {
		sets         []catalogue.Set
		binned, live []string
		listed, best bool
	}{
		"all are deleted":         {sets: []catalogue.Set{old}, binned: all, listed: true, best: true},
		"two have expired":        {sets: []catalogue.Set{old}, binned: all[:1], listed: true, best: true},
		"a quorum is left":        {sets: []catalogue.Set{old}, binned: all[:1], live: all[1:]},
		"they are someone else's": {sets: []catalogue.Set{renewed}, binned: all},
		"others have newer data":  {sets: []catalogue.Set{renewed, old}, binned: all, listed: true},
		"they hold the damage":    {sets: []catalogue.Set{broken, old}, binned: all, listed: true},
	} {
		bin := &catalogue.Bin{Held: map[string]catalogue.Stay{}}
		for _, id := range c.binned {
			bin.Held[id] = catalogue.Stay{Deleted: now.Add(-time.Minute)}
		}
		bin.Outside = lists.Map(c.live, func(id string) volumes.Volume { return volumes.Volume{ID: id, Status: volumes.Live} })
		copies := catalogue.List(catalogue.Facts{Sets: c.sets, Bin: bin})
		best, _ := catalogue.Best(copies)
		if listed := len(copies) > len(c.sets); listed != c.listed || (best.Source.Kind == source.RecycleBin) != c.best {
			t.Errorf("%s: the bin is listed: %t, and the best copy is %s", name, listed, best.Source)
		}
	}
}
