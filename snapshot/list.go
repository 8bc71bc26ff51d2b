package snapshot

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// List returns the cluster's sets, newest first. It needs neither the store nor
// the volumes, but without the store's journals a restore may show as a break.
func List(ctx context.Context, cluster volumes.Cluster) ([]*Set, error) {
	c, err := loadCatalogue(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.sets, func(s *Set) bool { return s.Break != "" }) {
		c.warnOfHistory("list", "a restore may show as a break")
	}
	return c.sets, nil
}

// catalogue is a cluster's sets in one region, and the restores that relate them.
type catalogue struct {
	cluster volumes.Cluster
	// sets are newest first.
	sets       []*Set
	history    journal.History
	historyErr error
	lineage    lineage
}

func loadCatalogue(ctx context.Context, cluster volumes.Cluster) (*catalogue, error) {
	if cluster.Name == "" {
		return nil, failure.Usage("no cluster is named").Next("Pass --name, or set KOPS_CLUSTER_NAME.")
	}
	c := &catalogue{cluster: cluster}
	err := wait.All(func() (err error) {
		c.sets, err = search(ctx, cluster, cloud.Pattern("tag-key", snapshottags.SetKey))
		return err
	}, func() error {
		c.history, c.historyErr = loadHistory(ctx, cluster)
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.lineage = trace(c.sets, c.history)
	return c, nil
}

func (c *catalogue) find(id string) *Set {
	if i := slices.IndexFunc(c.sets, func(s *Set) bool { return s.ID == id }); i >= 0 {
		return c.sets[i]
	}
	return nil
}

func (c *catalogue) warnOfHistory(step, consequence string) {
	if c.historyErr != nil {
		progress.Of(c.cluster, step).Warn("the journals were not read, so %s: %s", consequence, cloud.Brief(c.historyErr))
	}
}
