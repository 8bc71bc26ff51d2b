package kops

import (
	"context"
	"errors"
	"slices"

	"github.com/lifeboat/lifeboat/internal/store"
)

// Forgotten names the first of two earlier keys that its keyset does not hold, or is "".
// A rotation leaves a key there, distrusted; a cluster that was made anew never had it.
// ca and signingKey are as in Identity, and one that is empty is not looked for.
func (s *State) Forgotten(ctx context.Context, ca, signingKey string) (string, error) {
	for _, wanted := range []struct {
		name, keyset, id string
		isIn             func([]keysetKey) bool
	}{
		{"CA", clusterKeyset, ca, func(keys []keysetKey) bool { return slices.Contains(fingerprints(keys), ca) }},
		{"service-account key", serviceAccountKeyset, signingKey, func(keys []keysetKey) bool {
			return slices.ContainsFunc(keys, func(key keysetKey) bool { return key.ID == signingKey })
		}},
	} {
		if wanted.id == "" {
			continue
		}
		keys, err := s.allKeys(ctx, wanted.keyset)
		if err != nil {
			return "", err
		}
		if !wanted.isIn(keys) {
			return wanted.name, nil
		}
	}
	return "", nil
}

// allKeys returns a keyset with the certificates that kops before 1.22 keeps apart. One that is missing is empty.
func (s *State) allKeys(ctx context.Context, name string) (all []keysetKey, err error) {
	dirs := []string{"private"}
	if s.legacy {
		dirs = append(dirs, "issued")
	}
	for _, dir := range dirs {
		keys, err := s.keyset(ctx, dir, name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		all = append(all, keys...)
	}
	return all, nil
}
