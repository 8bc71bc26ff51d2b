// Package manifest keeps, in the store, what a set's tags have no room for. A
// set restores without its manifest; with it, more can be put back and checked.
package manifest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// Format is the version of the manifests that this lifeboat writes.
const Format = 1

const dir, suffix = "manifests/", ".json"

// Manifest describes a cluster as it was when a set was taken.
type Manifest struct {
	Format  int       `json:"format"`
	Set     string    `json:"set"`
	Cluster string    `json:"cluster"`
	Time    time.Time `json:"time"`
	// Regions hold the set or a copy of it. The manifest goes with the last of them.
	Regions []string `json:"regions"`
	Volumes []Volume `json:"volumes"`
	// Groups gives the size of each master group, by name.
	Groups   map[string]masters.Size `json:"groups,omitempty"`
	Launches []masters.Launch        `json:"launches,omitempty"`
	// ClusterSpec is the cluster's config file in the state store.
	ClusterSpec string `json:"clusterSpec,omitempty"`
	// InstanceGroups holds the file of each instance group, by name. It is nil if they were not recorded.
	InstanceGroups map[string]string `json:"instanceGroups,omitempty"`
	// SpecState is empty if it is not known.
	SpecState SpecState `json:"specState,omitempty"`
}

// SpecState says how far the spec and the masters' instance groups had got when a set was taken.
type SpecState string

// The states of a spec. The names are stored.
const (
	// Edited means that kops had not applied it.
	Edited SpecState = "edited"
	// Applied means that some master was from before it, or held no etcd volume.
	Applied SpecState = "applied"
	// Running means that every master was made from it, and that masters held all etcd volumes.
	Running SpecState = "running"
)

// Volume is the source of one snapshot.
type Volume struct {
	volumes.Member
	ID    string            `json:"id"`
	Shape volumes.Shape     `json:"shape"`
	Tags  map[string]string `json:"tags"`
}

// Tags returns all tags of a member's source volume, or nil. A nil Manifest has none.
func (m *Manifest) Tags(member volumes.Member) map[string]string {
	if m == nil {
		return nil
	}
	return lists.First(m.Volumes, func(v Volume) bool { return v.Member == member }).Tags
}

func key(set string) string { return dir + set + suffix }

// Load reads a set's manifest. If there is none, the error wraps store.ErrNotFound.
func Load(ctx context.Context, s *store.Store, set string) (*Manifest, error) {
	m, _, err := store.Load[Manifest](ctx, s, key(set), Format)
	if err == nil && m.Set != set {
		return nil, misplaced(s, set, m)
	}
	return m, err
}

func misplaced(s *store.Store, set string, m *Manifest) error {
	return failure.Refused("%s is the manifest of another set, %q", s.URL(key(set)), m.Set).
		Next("Put back the file that lifeboat wrote, or move this one away.")
}

// Save writes m.
func (m *Manifest) Save(ctx context.Context, s *store.Store) error {
	m.Format = Format
	return store.Save(ctx, s, key(m.Set), m)
}

// Sets returns the ids of the sets that have a manifest.
func Sets(ctx context.Context, s *store.Store) (map[string]bool, error) {
	entries, err := s.List(ctx, strings.TrimSuffix(dir, "/"))
	sets := make(map[string]bool, len(entries))
	for _, entry := range entries {
		sets[strings.TrimSuffix(strings.TrimPrefix(entry.Key, dir), suffix)] = true
	}
	return sets, err
}

// Hold notes that a region has a copy of the set. A set with no manifest is no error.
func Hold(ctx context.Context, s *store.Store, set, region string) error {
	return edit(ctx, s, set, func(regions []string) []string {
		return lists.Distinct(append(regions, region))
	})
}

// Release notes that a region has the set no longer, and deletes the manifest
// if no other has. A set with no manifest is no error.
func Release(ctx context.Context, s *store.Store, set, region string) error {
	return edit(ctx, s, set, func(regions []string) []string {
		return slices.DeleteFunc(regions, func(r string) bool { return r == region })
	})
}

func edit(ctx context.Context, s *store.Store, set string, change func(regions []string) []string) error {
	err := store.Edit(ctx, s, key(set), Format, func(m *Manifest) (*Manifest, error) {
		if m == nil {
			return nil, nil
		}
		if m.Set != set {
			return nil, misplaced(s, set, m)
		}
		regions := change(slices.Clone(m.Regions))
		if len(regions) == 0 {
			return nil, s.Delete(ctx, key(set))
		}
		if slices.Equal(regions, m.Regions) {
			return nil, nil
		}
		m.Regions = regions
		return m, nil
	})
	if errors.Is(err, store.ErrNotFound) { // deleted meanwhile
		return nil
	}
	return err
}
