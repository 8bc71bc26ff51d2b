package restore

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// reuseWithin lets a repeated prune use the sets that it has just taken. An older one would not last seven more days.
const reuseWithin = time.Hour

// Sets returns the ids of the sets in which Execute saved retired volumes.
func (p *PrunePlan) Sets() []string { return slices.Clone(p.sets) }

// saveRetired takes sets of the doomed volumes that may hold writes which no backup has.
func (p *PrunePlan) saveRetired(ctx context.Context, doomed []Decision) error {
	for _, group := range p.planner.groupRetired(doomed) {
		set, err := snapshot.TakeRetired(ctx, p.planner.Cluster, group, snapshot.RetiredOptions{ReuseWithin: reuseWithin})
		if err != nil {
			return failure.New("no volume is deleted, since those that %s retired were not saved in a set: %w", group[0].Run, err).
				Next("Remove the cause, and run `lifeboat volumes prune` again.")
		}
		p.sets = append(p.sets, set.ID)
	}
	return nil
}

// groupRetired divides the retired volumes that hold data into sets: one for each
// run, of the volumes that served, and further ones where a member had several.
func (s *planner) groupRetired(doomed []Decision) (groups [][]volumes.Volume) {
	var serving, spare []volumes.Volume
	for _, d := range doomed {
		v := d.Volume
		switch old := s.asReplaced(v); {
		case v.Status != volumes.Retired, old.Blank, v.State == string(types.VolumeStateDeleting), v.State == string(types.VolumeStateDeleted):
		case old.Serving:
			serving = append(serving, v)
		default:
			spare = append(spare, v)
		}
	}
	for _, v := range append(serving, spare...) {
		i := slices.IndexFunc(groups, func(group []volumes.Volume) bool {
			return group[0].Run == v.Run && !slices.ContainsFunc(group, func(other volumes.Volume) bool { return other.Member == v.Member })
		})
		if i < 0 {
			groups = append(groups, []volumes.Volume{v})
			continue
		}
		groups[i] = append(groups[i], v)
	}
	return groups
}

// asReplaced returns what the run that retired a volume knew of it, which without its journal is nothing.
func (s *planner) asReplaced(v volumes.Volume) (old journal.Replaced) {
	if run := s.Journals.Find(v.Run); run != nil {
		old, _ = lists.Find(run.Replaced, func(r journal.Replaced) bool { return r.Volume == v.ID })
	}
	return old
}
