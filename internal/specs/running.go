package specs

import (
	"context"
	"errors"
	"slices"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/snapshot"
)

// LastRunning returns the newest set whose spec the masters were running on, with its
// manifest, or nil if there is none. It passes over those for which doubt returns true.
func LastRunning(ctx context.Context, cluster *open.View, doubt func(*manifest.Manifest) bool) (*snapshot.Set, *manifest.Manifest, error) {
	own, err := cluster.OwnStore()
	if err != nil {
		return nil, nil, err
	}
	sets, err := snapshot.List(ctx, cluster.Quiet())
	if err != nil {
		return nil, nil, err
	}
	for _, set := range slices.SortedFunc(slices.Values(sets), func(a, b *snapshot.Set) int { return b.Time.Compare(a.Time) }) {
		m, err := manifest.Load(ctx, own, set.ID)
		switch {
		case errors.Is(err, store.ErrNotFound), errors.Is(err, failure.ErrRefused): // An older set may do.
		case err != nil:
			return nil, nil, err
		case m.SpecState == manifest.Running && !doubt(m):
			return set, m, nil
		}
	}
	return nil, nil, nil
}
