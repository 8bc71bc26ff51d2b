package backup

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Pruning is retention applied to one cluster in one region.
type Pruning struct {
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	// Preview is true when nothing was to be deleted.
	Preview bool `json:"preview"`
	// Sets holds the decision on each set, newest first.
	Sets []Decision `json:"sets"`
	// Removed holds the ids of the sets that are gone now.
	Removed []string `json:"removed"`
}

// Decision is what retention makes of a set. It leaves out the snapshots, which
// for years of sets would be megabytes.
type Decision struct {
	ID      string         `json:"id"`
	Time    time.Time      `json:"time"`
	State   snapshot.State `json:"state"`
	Keep    bool           `json:"keep"`
	Reasons []string       `json:"reasons"`
}

// Prune decides which sets rules keep and, if execute is set, deletes the others.
func Prune(ctx context.Context, cluster volumes.Cluster, rules snapshot.Rules, execute bool) (*Pruning, error) {
	plan, err := snapshot.PreparePrune(ctx, cluster, rules)
	if err != nil {
		return nil, err
	}
	pruning := &Pruning{Cluster: cluster.Name, Region: cluster.AWS.Region, Preview: !execute}
	for _, d := range plan.Decisions() {
		pruning.Sets = append(pruning.Sets, Decision{d.Set.ID, d.Set.Time, d.Set.State, d.Keep, d.Reasons})
		if execute && !d.Keep {
			logCorruption(ctx, cluster, d.Set)
		}
	}
	if execute {
		pruning.Removed, err = plan.Execute(ctx)
	}
	return pruning, err
}

// Kept returns how many sets the rules keep.
func (p *Pruning) Kept() int {
	return lists.Count(p.Sets, func(d Decision) bool { return d.Keep })
}
