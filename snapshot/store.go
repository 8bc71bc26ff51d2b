package snapshot

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// storeTimeout bounds each use of a store, which a set can always do without.
const storeTimeout = 20 * time.Second

// withStore calls use with the cluster's store, for at most storeTimeout.
func withStore(ctx context.Context, cluster volumes.Cluster, use func(context.Context, *store.Store) error) error {
	s, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return use(ctx, s)
}

func hasStore(cluster volumes.Cluster) bool { return cluster.State != "" || cluster.Store != "" }

// loadJournals reads the recent journals, and older ones back to since unless that is zero.
func loadJournals(ctx context.Context, cluster volumes.Cluster, since time.Time) (journals journal.List, err error) {
	if !hasStore(cluster) {
		return nil, nil
	}
	err = withStore(ctx, cluster, func(ctx context.Context, s *store.Store) (err error) {
		if since.IsZero() {
			journals, err = journal.Recent(ctx, s)
		} else {
			journals, err = journal.Since(ctx, s, since)
		}
		return err
	})
	return journals, err
}
