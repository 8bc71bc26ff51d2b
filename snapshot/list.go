package snapshot

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// List returns the cluster's sets, newest first. It needs neither the store nor
// the volumes, but without the store's journals a restore may show as a break.
func List(ctx context.Context, target volumes.Target) ([]*Set, error) {
	cluster := open.ViewOf(target)
	c, err := loadIndex(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.sets, func(s *Set) bool { return s.Break != "" }) {
		c.warnOfJournals("list", "a restore may look like a loss of data")
	}
	return c.everySet(), nil
}

// index is a cluster's sets in one region, and the restores that relate them.
type index struct {
	cluster *open.View
	// sets holds the backups, and others the rest. Both are newest first.
	sets, others []*Set
	journals     journal.List
	journalsErr  error
	lineage      lineage
}

func loadIndex(ctx context.Context, cluster *open.View) (*index, error) {
	if cluster.Name == "" {
		return nil, failure.Usage("no cluster is named").Next("Pass --name, or set KOPS_CLUSTER_NAME.")
	}
	c := &index{cluster: cluster}
	err := wait.All(func() (err error) {
		c.sets, err = allSets(ctx, cluster)
		return err
	}, func() error {
		c.journals, c.journalsErr = loadJournals(ctx, cluster, time.Time{})
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.others = slices.DeleteFunc(slices.Clone(c.sets), (*Set).OfLiveVolumes)
	c.sets = slices.DeleteFunc(c.sets, func(s *Set) bool { return !s.OfLiveVolumes() })
	c.lineage = trace(c.sets, c.journals)
	if since := c.oldestInDoubt(); !since.IsZero() {
		var longer journal.List
		if longer, c.journalsErr = loadJournals(ctx, cluster, since); c.journalsErr == nil {
			c.journals = longer
			c.lineage = trace(c.sets, longer)
		}
	}
	return c, nil
}

// oldestInDoubt returns how far back the journals must be read to judge every
// set, or zero if the recent ones do. An older run matters only if a set was
// taken during it, if it may explain a break, or if it may have retired the
// volumes of a set that is newer than the one that was last restored.
//
// Say set A is of the old volumes and set B, a month later, of others with fewer
// objects. Only the journal of the restore between them shows that B is no break.
func (c *index) oldestInDoubt() (since time.Time) {
	var restored time.Time
	replaced := map[string]bool{}
	for _, run := range c.journals {
		if run.Kind == journal.Restore && run.Outcome != journal.Discarded {
			restored = run.SetTime
		}
		for _, old := range run.Replaced {
			replaced[old.Volume] = true
		}
	}
	placed := origins(c.journals)
	for _, s := range c.sets {
		volume := s.Snapshots[0].VolumeID
		_, explained := placed[volume]
		from := s.Time
		switch d := c.lineage[s]; {
		case d.broke() && !explained && d.parent.Snapshots[0].VolumeID != volume:
			from = d.parent.Time
		case s.During != "" && c.journals.Find(s.During) == nil:
		case !restored.IsZero() && s.Time.After(restored) && !replaced[volume] && !explained:
		default:
			continue
		}
		if !c.journals.Covers(from) && (since.IsZero() || from.Before(since)) {
			since = from
		}
	}
	return since
}

// everySet returns the backups and the other sets together, newest first.
func (c *index) everySet() []*Set {
	sets := append(append([]*Set{}, c.sets...), c.others...)
	slices.SortStableFunc(sets, newestFirst)
	return sets
}

func (c *index) find(id string) *Set {
	return lists.First(c.sets, func(s *Set) bool { return s.ID == id })
}

func (c *index) warnOfJournals(step, consequence string) {
	if c.journalsErr != nil {
		progress.Of(c.cluster, step).Warn("the journals were not read, so %s: %s", consequence, cloud.Brief(c.journalsErr))
	}
}
