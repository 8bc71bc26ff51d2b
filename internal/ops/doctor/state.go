package doctor

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/salvage"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// clusterState is what several checks need to know. Each fact is missing when the error beside it says why.
type clusterState struct {
	*health.Report
	cluster   volumes.Cluster
	cloudOnly bool
	fleet     *masters.Fleet

	groups    []masters.Group
	groupsErr error

	state    *kops.State
	stateErr error

	store      *store.Store
	history    journal.History
	historyErr error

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

func observe(ctx context.Context, cluster volumes.Cluster, access health.Access) (*clusterState, error) {
	probe, err := health.New(ctx, cluster, access)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	progress.Of(cluster, "doctor").Say("examining %s; nothing will be changed", cluster.Name)
	s := &clusterState{cluster: cluster, cloudOnly: access.CloudOnly, fleet: masters.Of(cluster.Name, cluster.AWS)}
	wait.Together(
		func() { s.groups, s.groupsErr = s.fleet.AllGroups(ctx) },
		func() {
			s.state, s.stateErr = kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS)
			s.readControls(ctx)
		},
		func() { s.readHistory(ctx) },
		func() { s.readSets(ctx) },
	)
	expect := health.Expectation{ReadOnly: true}
	if set := s.latest(); set != nil {
		expect.SystemUID = set.SystemUID
	}
	s.Report = probe.Look(ctx, expect)
	if s.InventoryErr != nil && !cloud.Denied(s.InventoryErr) {
		return nil, s.InventoryErr
	}
	if s.InventoryErr == nil && len(s.Inventory.Volumes)+len(s.groups)+len(s.Instances) == 0 && len(s.sets) == 0 {
		if _, err := volumes.Require(ctx, cluster); err != nil { // it words the wrong name, region or account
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

func (s *clusterState) readHistory(ctx context.Context) {
	if s.store, s.historyErr = store.ForCluster(s.cluster.Name, s.cluster.State, s.cluster.Store, s.cluster.AWS); s.historyErr == nil {
		s.history, s.historyErr = journal.Recent(ctx, s.store)
	}
}

// runState returns what the judgement of a run goes by.
func (s *clusterState) runState() runs.State {
	state := runs.State{History: s.history, Now: time.Now(), Groups: s.masterGroups(), Serves: s.Serving[kops.MainEtcd]}
	if s.Inventory != nil {
		state.Volumes = s.Inventory.Volumes
	}
	return state
}

// volumeOf returns the volume that has a member's data, and whether that is certain.
func (s *clusterState) volumeOf(member volumes.Member) (volumes.Volume, bool) {
	return masters.VolumeOf(s.Instances, s.Inventory.Live(member), "")
}

// held returns a member's volume, and whether a running master holds it.
func (s *clusterState) held(member volumes.Member) (volumes.Volume, bool) {
	v, _ := s.volumeOf(member)
	_, held := s.Holder(v)
	return v, held
}

// majority returns the size of an etcd cluster's quorum.
func (s *clusterState) majority(etcd string) int { return kops.Majority(len(s.Members(etcd))) }

// count returns how many members of an etcd cluster are as is says.
func (s *clusterState) count(etcd string, is func(volumes.Member) bool) int {
	return lists.Count(s.Members(etcd), is)
}
