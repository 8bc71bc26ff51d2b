package snapshot

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/store"
)

// storeTimeout bounds each use of a store, which a set can always do without.
const storeTimeout = 20 * time.Second

// withStore calls use with the cluster's store, for at most storeTimeout.
func withStore(ctx context.Context, cluster *open.Cluster, use func(context.Context, *store.Store) error) error {
	s, err := cluster.OwnStore()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return use(ctx, s)
}

// loadJournals reads the recent journals, and older ones back to since unless that is zero.
func loadJournals(ctx context.Context, cluster *open.View, since time.Time) (journal.List, error) {
	if !cluster.HasStore() {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if since.IsZero() {
		return cluster.Journals(ctx)
	}
	return cluster.JournalsSince(ctx, since)
}
