package scheduled

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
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

	plan *snapshot.PrunePlan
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

// PruneOptions say what to keep, and whether to delete the rest.
type PruneOptions struct {
	Rules snapshot.Rules
	// SkipValidation goes by the verdicts on record alone.
	SkipValidation bool
	Execute        bool
}

// Prune decides which sets the rules keep and, with Execute, deletes the others.
func Prune(ctx context.Context, target volumes.Target, options PruneOptions) (*Pruning, error) {
	cluster := open.ViewOf(target)
	plan, err := snapshot.PreparePruneWith(ctx, cluster, options.Rules, snapshot.PruneOptions{SkipValidation: options.SkipValidation, Read: read})
	if err != nil {
		return nil, err
	}
	pruning := &Pruning{Cluster: cluster.Name, Region: cluster.AWS.Region, Preview: !options.Execute, plan: plan}
	for _, d := range plan.Decisions() {
		pruning.Sets = append(pruning.Sets, Decision{d.Set.ID, d.Set.Time, d.Set.State, d.Keep, d.Reasons})
		if options.Execute && !d.Keep {
			logCorruption(ctx, cluster, d.Set)
		}
	}
	if options.Execute {
		pruning.Removed, err = plan.Execute(ctx)
	}
	return pruning, err
}

// Kept returns how many sets the rules keep.
func (p *Pruning) Kept() int {
	return lists.Count(p.Sets, func(d Decision) bool { return d.Keep })
}

// set returns a set with what the prune has read of it, or nil.
func (p *Pruning) set(id string) *snapshot.Set {
	decision, _ := lists.Find(p.plan.Decisions(), func(d snapshot.Decision) bool { return d.Set.ID == id })
	return decision.Set
}
