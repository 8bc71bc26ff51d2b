package snapshot

import (
	"cmp"
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// saveManifest writes the manifest of the set that mark names, or warns.
func (s *setPlan) saveManifest(ctx context.Context, mark *snapshottags.Stamp) {
	if !s.cluster.HasStore() {
		s.step.Warn("set %s has no manifest and records no versions, as neither --state nor --store is given; it restores without", mark.Set)
		return
	}
	m := &manifest.Manifest{Set: mark.Set, Cluster: mark.Cluster, Time: mark.Time, Regions: []string{s.cluster.AWS.Region}}
	for _, v := range s.sources {
		m.Volumes = append(m.Volumes, manifest.Volume{Member: v.Member, ID: v.ID, Shape: v.Shape, Tags: v.Tags})
	}
	var groups []masters.Group
	var files []kops.InstanceGroup
	var err error
	wait.Together(
		func() { groups, err = s.describeMasters(ctx, m) },
		func() { files = s.describeSpec(ctx, m) },
	)
	if err != nil && ctx.Err() == nil {
		s.step.Warn("the manifest does not say what the masters launch: %s", cloud.Brief(err))
	}
	if err == nil && s.state != nil {
		m.SpecState = s.specState(ctx, groups, m.Launches, files)
	}
	if err := withStore(ctx, s.cluster.Cluster, m.Save); err != nil {
		s.step.Warn("set %s has no manifest, and restores without it: %s", mark.Set, cloud.Brief(err))
	}
}

func (s *setPlan) describeMasters(ctx context.Context, m *manifest.Manifest) ([]masters.Group, error) {
	fleet := s.cluster.Fleet
	groups, err := fleet.Groups(ctx)
	m.Groups = make(map[string]masters.Size, len(groups))
	for _, group := range groups {
		launches, launchErr := fleet.Launches(ctx, group)
		m.Groups[group.Name] = group.Size
		m.Launches = append(m.Launches, launches...)
		err = cmp.Or(err, launchErr)
	}
	return groups, err
}

// describeSpec records the cluster spec and the instance groups, and returns those groups.
func (s *setPlan) describeSpec(ctx context.Context, m *manifest.Manifest) []kops.InstanceGroup {
	if s.state == nil {
		return nil
	}
	m.ClusterSpec = string(s.state.Config)
	optional, giveUp := context.WithTimeout(ctx, storeTimeout)
	defer giveUp()
	files, err := s.state.InstanceGroups(optional)
	if cloud.Denied(err) {
		s.step.Warn("the manifest lacks the instance groups, which this role may not read; apply the policy from `lifeboat generate iam --role backup` again")
	} else if err != nil && ctx.Err() == nil {
		s.step.Warn("the manifest lacks the instance groups: %s", cloud.Brief(err))
	}
	m.InstanceGroups = make(map[string]string, len(files))
	for _, file := range files {
		m.InstanceGroups[file.Name] = string(file.Text)
	}
	return files
}

// specState tells a spec that the masters run on from one that is on its way to them. A
// scheduled set can fall between `kops edit`, `kops update` and the roll of each master.
func (s *setPlan) specState(ctx context.Context, groups []masters.Group, launches []masters.Launch, files []kops.InstanceGroup) manifest.SpecState {
	if s.state.Edited {
		return manifest.Edited
	}
	running := s.heldBy(groups)
	for _, g := range groups {
		now := lists.First(launches, func(l masters.Launch) bool { return l.Group == g.Name })
		file := lists.First(files, func(f kops.InstanceGroup) bool { return f.Name == g.InstanceGroup })
		if file.EditedAfter(now.Created) {
			return manifest.Edited
		}
		running = running && s.madeFrom(ctx, g, now)
	}
	if running {
		return manifest.Running
	}
	return manifest.Applied
}

// heldBy reports whether these groups' instances hold the volume of every member.
func (s *setPlan) heldBy(groups []masters.Group) bool {
	held := lists.Count(s.sources, func(v volumes.Volume) bool {
		return slices.ContainsFunc(groups, func(g masters.Group) bool { return g.Has(v.Instance) })
	})
	return held == len(s.common.Roster)
}

// madeFrom reports whether every instance of a group is what the group would launch now.
func (s *setPlan) madeFrom(ctx context.Context, g masters.Group, now masters.Launch) bool {
	return !slices.ContainsFunc(g.Instances, func(i masters.GroupInstance) bool {
		origin, err := s.cluster.Fleet.Origin(ctx, g, i.Instance, now)
		return err != nil || !origin.Alike(now)
	})
}
