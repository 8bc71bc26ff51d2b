package snapshot

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/volumes"
)

// ForCatalogue is List for lifeboat's own use. The volumes, which may be nil, show what a restore with no journal has left behind.
func ForCatalogue(ctx context.Context, cluster *open.View, found []volumes.Volume) ([]catalogue.Set, error) {
	c, err := loadIndex(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return c.describe(c.everySet(), c.pastWith(found)), nil
}

// copies returns the sets of live volumes as the catalogue judges them, in the order of c.sets.
func (c *index) copies(p past) []catalogue.Copy {
	return catalogue.List(catalogue.Facts{Sets: c.describe(c.sets, p)})
}

func (c *index) describe(sets []*Set, p past) []catalogue.Set {
	return lists.Map(sets, func(s *Set) catalogue.Set {
		described := s.describe()
		described.LeftBehind = p.abandoned(s)
		if guard := c.lineage[s].guard; guard != nil {
			described.Break, described.BeforeBreak = c.lineage[guard].cause, guard.BeforeBreak
		}
		return described
	})
}

// describe says what the set's own tags say.
func (s *Set) describe() catalogue.Set {
	described := catalogue.Set{
		ID: s.ID, Time: s.Time, Unfit: s.Unfit, Content: s.content(kops.MainEtcd),
		ByName: !s.OfLiveVolumes() || s.During != "" || s.State == Pending,
	}
	if s.problem != nil {
		return described
	}
	described.Roster = s.Roster
	described.Snapshots = lists.Map(s.Snapshots, func(one Snapshot) catalogue.Snapshot {
		return catalogue.Snapshot{
			Member: one.Member, Volume: one.VolumeID, Tags: one.Tags,
			Usable: one.Usable(), Read: one.Verdict != Unread, Damage: disk.Kind(one.Damage),
		}
	})
	return described
}

// content returns what an etcd cluster would serve, or nil unless a majority of it was read and is valid.
func (s *Set) content(etcd string) *catalogue.Content {
	proof := s.served(etcd)
	if proof == nil {
		return nil
	}
	return &catalogue.Content{Token: proof.Token, SystemUID: proof.SystemUID, Revision: proof.Revision, Objects: proof.Objects}
}
