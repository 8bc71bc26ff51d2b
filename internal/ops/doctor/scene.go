package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// scene is what several checks need to know. Each fact is missing when the error beside it says why.
type scene struct {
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

	// selection is nil, with no error, when there is no set to restore.
	selection    *snapshot.Selection
	selectionErr error
}

func observe(ctx context.Context, cluster volumes.Cluster, access health.Access) (*scene, error) {
	probe, err := health.New(ctx, cluster, access)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	progress.Of(cluster, "doctor").Say("examining %s; nothing will be changed", cluster.Name)
	s := &scene{cluster: cluster, cloudOnly: access.CloudOnly, fleet: masters.Of(cluster.Name, cluster.AWS)}
	wait.Together(
		func() { s.groups, s.groupsErr = s.fleet.AllGroups(ctx) },
		func() { s.state, s.stateErr = kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS) },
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
	if s.InventoryErr == nil && len(s.Inventory.Volumes)+len(s.groups)+len(s.Instances) == 0 && s.latest() == nil {
		if _, err := volumes.Require(ctx, cluster); err != nil { // it words the wrong name, region or account
			return nil, err
		}
	}
	if s.Foreign {
		s.Nodes, s.Serving = nil, nil
	}
	return s, nil
}

func (s *scene) readHistory(ctx context.Context) {
	if s.store, s.historyErr = store.ForCluster(s.cluster.Name, s.cluster.State, s.cluster.Store, s.cluster.AWS); s.historyErr == nil {
		s.history, s.historyErr = journal.Recent(ctx, s.store)
	}
}

func (s *scene) readSets(ctx context.Context) {
	quiet := s.cluster
	quiet.Progress = nil
	if s.selection, s.selectionErr = snapshot.Select(ctx, quiet, snapshot.Latest, time.Time{}); errors.Is(s.selectionErr, volumes.ErrRefused) {
		s.selection, s.selectionErr = nil, nil
	}
}

// latest returns the set that `restore latest` would take, or nil.
func (s *scene) latest() *snapshot.Set {
	if s.selection == nil {
		return nil
	}
	return s.selection.Set
}

// held returns the volume of a member that a running master holds.
func (s *scene) held(member volumes.Member) (volumes.Volume, bool) {
	for _, v := range s.Inventory.Live(member) {
		if _, ok := s.Holder(v); ok {
			return v, true
		}
	}
	return volumes.Volume{}, false
}

// majority returns the size of an etcd cluster's quorum.
func (s *scene) majority(etcd string) int { return kops.Majority(len(s.Members(etcd))) }

// count returns how many members of an etcd cluster are as is says.
func (s *scene) count(etcd string, is func(volumes.Member) bool) int {
	n := 0
	for _, member := range s.Members(etcd) {
		if is(member) {
			n++
		}
	}
	return n
}
