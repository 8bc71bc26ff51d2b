package open

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// Part names what to read. Parts are combined with |.
type Part uint

// The parts of a State.
const (
	Journals Part = 1 << iota
	Volumes
	Groups
	Instances
	Spec

	Everything = Journals | Volumes | Groups | Instances | Spec
)

// State is the facts of a View side by side. The plan, the preflight, the health checks and doctor
// all judge one. A part is empty if it was not asked for, or if the error beside it says why.
type State struct {
	Cluster *View

	// Store is lifeboat's store, and Journals its recent journals.
	Store    *store.Store
	Journals journal.List
	StoreErr error

	Inventory    *volumes.Inventory
	InventoryErr error

	// AllGroups holds the groups of every role. Groups holds those of the masters,
	// and APIServerGroups those that run API servers and no etcd.
	AllGroups, Groups, APIServerGroups []masters.Group
	GroupsErr                          error

	// Instances holds the instances of every role.
	Instances    []masters.Instance
	InstancesErr error

	// Kops is the cluster in the kops state store. KopsVersion is the release that last updated it, or "".
	Kops        *kops.State
	KopsVersion string
	KopsErr     error
}

// Read returns these parts of the cluster.
func (v *View) Read(ctx context.Context, parts Part) *State {
	s := &State{Cluster: v}
	s.Read(ctx, parts)
	return s
}

// Read adds parts to s. The journals come first: a run that
// begins during the rest then shows as a change of the journals.
func (s *State) Read(ctx context.Context, parts Part) {
	if parts&Journals != 0 {
		s.readJournals(ctx)
	}
	var reads []func()
	if parts&Volumes != 0 {
		reads = append(reads, func() { s.Inventory, s.InventoryErr = s.Cluster.Inventory(ctx) })
	}
	if parts&Groups != 0 {
		reads = append(reads, func() { s.readGroups(ctx) })
	}
	if parts&Instances != 0 {
		reads = append(reads, func() { s.Instances, s.InstancesErr = s.Cluster.Instances(ctx) })
	}
	if parts&Spec != 0 {
		reads = append(reads, func() { s.readSpec(ctx) })
	}
	wait.Together(reads...)
}

func (s *State) readJournals(ctx context.Context) {
	if s.Journals, s.StoreErr = s.Cluster.Journals(ctx); s.StoreErr == nil {
		s.Store, s.StoreErr = s.Cluster.OwnStore()
	}
}

func (s *State) readGroups(ctx context.Context) {
	s.AllGroups, s.GroupsErr = s.Cluster.Groups(ctx)
	of := func(role string) []masters.Group {
		return slices.DeleteFunc(slices.Clone(s.AllGroups), func(g masters.Group) bool { return g.Role != role })
	}
	s.Groups, s.APIServerGroups = of(masters.RoleMaster), of(masters.RoleAPIServer)
}

func (s *State) readSpec(ctx context.Context) {
	if s.Kops, s.KopsErr = s.Cluster.Spec(ctx); s.KopsErr == nil {
		s.KopsVersion = s.Kops.Version(ctx)
	}
}

// StoreURL returns where lifeboat's store is, or "" if it cannot be read.
func (s *State) StoreURL() string {
	if s.Store == nil {
		return ""
	}
	return s.Store.URL("")
}

// Volume returns the cluster's volume with this id.
func (s *State) Volume(id string) (volumes.Volume, bool) {
	return lists.Find(s.Inventory.Volumes, func(v volumes.Volume) bool { return v.ID == id })
}

// VolumeOf returns the live volume that has a member's data, as masters.VolumeOf chooses it.
func (s *State) VolumeOf(member volumes.Member, hint string) (v volumes.Volume, certain bool) {
	return masters.VolumeOf(s.Instances, s.Inventory.Live(member), hint)
}

// Held reports whether a master holds a volume. That master may be stopped, or on its way down.
func (s *State) Held(v volumes.Volume) bool {
	_, held := masters.Holder(s.Instances, v)
	return held
}

// RunningHolder returns the master that holds a volume, and whether there is one that runs.
func (s *State) RunningHolder(v volumes.Volume) (masters.Instance, bool) {
	instance, held := masters.Holder(s.Instances, v)
	return instance, held && instance.Running()
}

// Interrupted returns the unfinished run that a new one would take over from,
// if that run got as far as stopping the masters.
func (s *State) Interrupted() *journal.Journal {
	if prior := s.Journals.Unfinished(); prior != nil && prior.Disruptive() {
		return prior
	}
	return nil
}

// ForRuns returns what package runs judges a run by.
func (s *State) ForRuns() runs.State {
	state := runs.State{Journals: s.Journals, Now: time.Now(), Groups: s.Groups}
	if s.Inventory != nil {
		state.Volumes = s.Inventory.Volumes
	}
	return state
}

// Workers returns the workers that run.
func (s *State) Workers() []masters.Instance {
	return slices.DeleteFunc(slices.Clone(s.Instances), func(i masters.Instance) bool { return i.Role != masters.RoleNode || !i.Running() })
}

// CanRebuild reports whether the cluster's etcd is one that volumes can be rebuilt for, or may be.
func (s *State) CanRebuild() bool { return s.Kops == nil || s.Kops.CanRebuild() }

// RebuildsByDefault reports whether a restore with no flag builds fresh volumes.
func (s *State) RebuildsByDefault() bool { return len(s.Workers()) > 0 && s.CanRebuild() }
