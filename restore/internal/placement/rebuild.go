package placement

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// defaultShape is the volume that kops gives a member unless the spec says otherwise.
var defaultShape = volumes.Shape{Type: "gp3", SizeGiB: 20, Encrypted: true}

// Records is what is on record of volumes that may be gone.
type Records struct {
	// Sets are newest first.
	Sets []*snapshot.Set
	// Manifest is that of the set that the data comes from, or nil.
	Manifest *manifest.Manifest
}

// Rebuild fills in j so that each of today's members gets a volume that is still to be imported.
// No member is ahead of another, so only those that are left out, and get a blank one, start late.
func (s Planner) Rebuild(j *journal.Journal, records Records, leaveOut []volumes.Member, perGroup int32) {
	s.clear(j, func(volumes.Member) string { return "" })
	for _, member := range s.Inventory.Roster {
		p := s.Model(j, member, records)
		if p.Late = slices.Contains(leaveOut, member); !p.Late {
			p.Snapshot, p.Rate = journal.ToBeImported, j.Options.InitializationRate
		}
		if !leftOut(j, p) {
			j.Placements = append(j.Placements, p)
		}
	}
	var sizes map[string]masters.Size
	if records.Manifest != nil {
		sizes = records.Manifest.Groups
	}
	s.sizes(j, sizes, perGroup)
}

// Model returns a member's rebuilt volume: like the one that j replaces, or
// else like the one that a set recorded, or else as kops would make it.
func (s Planner) Model(j *journal.Journal, member volumes.Member, records Records) journal.Placement {
	model, replaces := Serving(j, member)
	if !replaces {
		model = s.remembered(member, records.Sets)
		model.Shape.Zone = s.zoneFor(member, model.Shape.Zone)
		if spec := s.specMember(member); spec.EncryptedVolume != nil {
			model.Shape.Encrypted = *spec.EncryptedVolume
		}
		if key, _ := arn.Parse(model.Shape.KMSKey); key.Region != j.Region || !model.Shape.Encrypted {
			model.Shape.KMSKey = ""
		}
		s.obeySpec(member, &model.Shape)
	}
	recorded := model.Tags
	if records.Manifest != nil && len(records.Manifest.Tags(member)) > 0 {
		recorded = records.Manifest.Tags(member)
	}
	return journal.Placement{Member: member, Shape: model.Shape, Tags: s.finalTags(model, recorded, s.Inventory.Roster)}
}

// remembered returns a member's volume as the newest set that was taken here has it, or else the default.
func (s Planner) remembered(member volumes.Member, sets []*snapshot.Set) journal.Replaced {
	for _, set := range sets {
		if snap, found := (Source{Set: set}).Snapshot(member); found && set.Problem == "" && set.CopiedFrom == "" {
			return journal.Replaced{Member: member, Shape: snap.Shape, Tags: snap.Tags}
		}
	}
	peers := lists.Filter(s.Inventory.Roster, func(m volumes.Member) bool { return m.Etcd == member.Etcd })
	names := lists.Map(peers, func(m volumes.Member) string { return m.Name })
	return journal.Replaced{Member: member, Shape: defaultShape, Tags: volumetags.Identity(s.Cluster.Name, member.Etcd, member.Name, names)}
}
