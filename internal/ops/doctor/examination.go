package doctor

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/salvage"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// examination is the cluster as it was found, and what doctor's checks have in common.
type examination struct {
	*health.Report
	cloudOnly bool

	// sets are newest first. selection has no Set when none can be latest.
	sets      []*snapshot.Set
	selection snapshot.Selection
	setsErr   error

	// controls holds those of the etcd clusters that etcd-manager runs, where they can be read.
	controls []kops.Control
	// blank holds the results of the check for blank volumes, and blankVolumes the ids that it found.
	blank        []check.Result
	blankVolumes map[string]bool
	remains      salvage.Remains
}

func observe(ctx context.Context, cluster *open.View, access health.Access) (*examination, error) {
	progress.Of(cluster, "doctor").Say("examining %s; nothing will be changed", cluster.Name)
	found := cluster.Read(ctx, 0)
	s := &examination{Report: &health.Report{State: found}, cloudOnly: access.CloudOnly}
	wait.Together(
		func() {
			found.Read(ctx, open.Everything)
			s.readControls(ctx)
		},
		func() { s.readSets(ctx) },
	)
	probe, err := health.New(ctx, cluster, access)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	expect := health.Expectation{ReadOnly: true, Rewind: s.Journals.Rewind()}
	if set := s.latest(); set != nil {
		expect.SystemUID = set.SystemUID
	}
	s.Report = probe.Judge(ctx, found, expect)
	if s.InventoryErr != nil && !cloud.Denied(s.InventoryErr) {
		return nil, s.InventoryErr
	}
	if s.InventoryErr == nil && len(s.Inventory.Volumes)+len(s.AllGroups)+len(s.Instances) == 0 && len(s.sets) == 0 {
		if _, err := cluster.Require(ctx); err != nil { // it words the wrong name, region or account
			return nil, err
		}
	}
	if s.Foreign {
		s.Nodes, s.Serving = nil, nil
	}
	s.findBlank(ctx)
	s.findRemains(ctx)
	return s, nil
}

// runState returns what the judgement of a run goes by.
func (s *examination) runState() runs.State {
	state := s.ForRuns()
	state.Serves = s.Serving[kops.MainEtcd]
	return state
}

// held returns a member's volume, and whether a running master holds it.
func (s *examination) held(member volumes.Member) (volumes.Volume, bool) {
	v, _ := s.VolumeOf(member, "")
	_, held := s.RunningHolder(v)
	return v, held
}

// majority returns the size of an etcd cluster's quorum.
func (s *examination) majority(etcd string) int { return kops.Majority(len(s.Members(etcd))) }

// count returns how many members of an etcd cluster are as is says.
func (s *examination) count(etcd string, is func(volumes.Member) bool) int {
	return lists.Count(s.Members(etcd), is)
}
