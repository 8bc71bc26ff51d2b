package history

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
)

// Summary sums up the selected changes.
type Summary struct {
	Source string `json:"source"`
	// From is the last revision before the changes, and To the last one of them all.
	From      Moment  `json:"from"`
	To        Moment  `json:"to"`
	Resources []Total `json:"resources"`
	// Bursts are those of deletions. They and Overwrites are oldest first.
	Bursts     []*Burst      `json:"bursts"`
	Overwrites []*Overwrites `json:"overwrites"`
}

// Total counts the changes to one resource.
type Total struct {
	Resource string `json:"resource"`
	Created  int    `json:"created"`
	Updated  int    `json:"updated"`
	Deleted  int    `json:"deleted"`
}

func (t *Total) count(action timeline.Action) {
	switch action {
	case timeline.Created:
		t.Created++
	case timeline.Updated:
		t.Updated++
	case timeline.Deleted:
		t.Deleted++
	}
}

// Count returns how many changes there are.
func (s *Summary) Count() (n int) {
	for _, total := range s.Resources {
		n += total.Created + total.Updated + total.Deleted
	}
	return n
}

// Largest returns up to n of the bursts, the one with the most deletions first. Of equal ones the later comes first.
func (s *Summary) Largest(n int) []*Burst {
	bursts := slices.SortedFunc(slices.Values(s.Bursts), func(a, b *Burst) int {
		return cmp.Or(cmp.Compare(b.Deleted, a.Deleted), cmp.Compare(b.Before.Revision, a.Before.Revision))
	})
	return bursts[:min(n, len(bursts))]
}

// Summarize reads all the changes once.
func (r *Reader) Summarize(ctx context.Context) (*Summary, error) {
	totals := map[string]*Total{}
	bursts := newBurstFinder(r.source.Timeline, r.cluster)
	overwrites := overwriteFinder{reader: r, open: map[writerKey]*Overwrites{}}
	err := r.versions(ctx, func(v embedded.Version) error {
		change, ok := r.change(v)
		if !ok {
			return nil
		}
		selected := r.selects(change)
		bursts.add(change, v, selected)
		if !selected {
			return nil
		}
		if totals[change.Resource] == nil {
			totals[change.Resource] = &Total{Resource: change.Resource}
		}
		totals[change.Resource].count(change.Action)
		return overwrites.add(ctx, change, v)
	})
	if err != nil {
		return nil, err
	}
	s := &Summary{Source: r.source.Name, From: momentOf(r.source.Start()), To: momentOf(r.source.Timeline.Last())}
	for _, resource := range slices.Sorted(maps.Keys(totals)) {
		s.Resources = append(s.Resources, *totals[resource])
	}
	s.Overwrites = overwrites.finish()
	s.Bursts, err = bursts.finish(ctx)
	return s, err
}
