package placement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Restore fills in j so that each member gets a new volume from its snapshot.
//
// A member with no usable snapshot gets a blank one. Its old volume would win
// the election with the disaster's data, and another member's snapshot would
// bring that member's Raft id. An etcd cluster that the set knows nothing of
// keeps its volumes.
func (s Planner) Restore(j *journal.Journal, source Source, perGroup int32) {
	roster := kops.Roster(s.Inventory.Roster, source.Set.Roster)
	var restored []volumes.Member
	for _, member := range roster {
		if slices.ContainsFunc(source.Set.Roster, func(m volumes.Member) bool { return m.Etcd == member.Etcd }) {
			restored = append(restored, member)
		} else if v, ok := s.serving(member, ""); ok {
			j.Placements = append(j.Placements, s.existing(journal.Found(v), roster))
		}
	}
	s.clear(j, func(member volumes.Member) string {
		snap, _ := source.Snapshot(member)
		return snap.VolumeID
	})
	var candidates []Candidate
	for _, member := range restored {
		snap, _ := source.Snapshot(member)
		p := s.fresh(j, member, roster, source, snap)
		if leftOut(j, p) {
			continue
		}
		if source.Usable(snap) {
			reading := source.Reading(member)
			candidates = append(candidates, Candidate{member, snap.Order, reading.Verdict == snapshot.Sound, reading.Term, reading.Index})
			p.Snapshot, p.Rate = snap.SnapshotID, j.Options.InitializationRate
		}
		j.Placements = append(j.Placements, p)
	}
	first := FirstQuorum(restored, candidates)
	for i := range j.Placements {
		p := &j.Placements[i]
		equalLog := source.Set.Import != nil && p.Snapshot != "" // no such member is ahead of another
		p.Late = !p.Existing && !first[p.Member] && !equalLog
	}
	slices.SortFunc(j.Placements, func(a, b journal.Placement) int { return a.Compare(b.Member) })
	var recorded map[string]masters.Size
	if source.Manifest != nil {
		recorded = source.Manifest.Groups
	}
	s.sizes(j, recorded, perGroup)
}

// leftOut records a member as absent if its new volume would be in a zone that has failed.
func leftOut(j *journal.Journal, p journal.Placement) bool {
	out := slices.Contains(j.Options.LeaveOutZones, p.Shape.Zone)
	if out {
		j.Absent = append(j.Absent, p.Member)
	}
	return out
}

// Standing fills in j as if each member's volume were replaced with one like
// it. That is enough for the checks that need no set.
func (s Planner) Standing(j *journal.Journal, perGroup int32) {
	s.clear(j, func(volumes.Member) string { return "" })
	for _, member := range s.Inventory.Roster {
		j.Placements = append(j.Placements, s.fresh(j, member, s.Inventory.Roster, Source{Set: &snapshot.Set{}}, snapshot.Snapshot{}))
	}
	s.sizes(j, nil, perGroup)
}

// fresh returns a new volume for a member, like the one that it replaces or,
// where that is gone, like the one that the set recorded.
func (s Planner) fresh(j *journal.Journal, member volumes.Member, roster []volumes.Member, source Source, snap snapshot.Snapshot) journal.Placement {
	recorded := snap.Tags
	if source.Manifest != nil && len(source.Manifest.Tags(member)) > 0 {
		recorded = source.Manifest.Tags(member)
	}
	model, replaces := Serving(j, member)
	if !replaces {
		model = journal.Replaced{Member: member, Shape: snap.Shape, Tags: recorded}
		if snap.SnapshotID == "" {
			model = s.guess(j, member, source, recorded)
		}
		model.Shape.Zone = s.zoneFor(member, model.Shape.Zone)
		if key, err := arn.Parse(model.Shape.KMSKey); err == nil && key.Region != j.Region {
			model.Shape.KMSKey = snap.SnapshotKMSKey // A copy records the key of the region that it came from.
		}
		s.obeySpec(member, &model.Shape)
	}
	p := journal.Placement{Member: member, Shape: model.Shape, Tags: s.finalTags(model, recorded, roster)}
	p.Shape.SizeGiB = max(p.Shape.SizeGiB, snap.Shape.SizeGiB)
	// The way out when the old key is lost: keep the one that the snapshot has.
	if snap.SnapshotEncrypted && j.Options.Waivers.Cover(check.Result{ID: "encryption", Resource: member.String()}) {
		p.Shape.Encrypted, p.Shape.KMSKey = true, snap.SnapshotKMSKey
	}
	return p
}

// Serving returns the volume that a member had before a run.
func Serving(j *journal.Journal, member volumes.Member) (journal.Replaced, bool) {
	return lists.Find(j.Replaced, func(old journal.Replaced) bool { return old.Member == member && old.Serving })
}

// guess models a volume that is gone and has no snapshot on its siblings: the
// zone of the same member in another etcd cluster, and the rest from a peer.
func (s Planner) guess(j *journal.Journal, member volumes.Member, source Source, recorded map[string]string) journal.Replaced {
	siblings := slices.Clone(j.Replaced)
	for _, p := range j.Placements {
		siblings = append(siblings, p.Displaced())
	}
	for _, snap := range source.Set.Snapshots {
		siblings = append(siblings, journal.Replaced{Member: snap.Member, Shape: snap.Shape, Tags: snap.Tags})
	}
	model, zone := journal.Replaced{Member: member}, ""
	for _, sibling := range siblings {
		if sibling.Name == member.Name {
			zone = cmp.Or(zone, sibling.Shape.Zone)
		}
		if sibling.Etcd == member.Etcd && model.Tags == nil {
			model.Shape, model.Tags = sibling.Shape, withoutMember(sibling.Tags)
		}
	}
	if len(recorded) > 0 {
		model.Tags = recorded
	}
	model.Shape.Zone = zone
	return model
}

// zoneFor returns the zone of the group that the spec gives a member, or else recorded.
func (s Planner) zoneFor(member volumes.Member, recorded string) string {
	name := s.specMember(member).InstanceGroup
	for _, g := range s.Groups {
		if g.InstanceGroup == name && len(g.Zones) == 1 {
			return g.Zones[0]
		}
	}
	return recorded
}

// obeySpec encrypts a volume if the spec demands it, since kops would fail otherwise.
func (s Planner) obeySpec(member volumes.Member, shape *volumes.Shape) {
	spec := s.specMember(member)
	if spec.EncryptedVolume != nil && *spec.EncryptedVolume {
		shape.Encrypted = true
	}
	if shape.Encrypted && spec.KMSKeyID != "" && !strings.HasSuffix(shape.KMSKey, spec.KMSKeyID) {
		shape.KMSKey = spec.KMSKeyID
	}
}
