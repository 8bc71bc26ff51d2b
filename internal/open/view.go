package open

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// View is a cluster at one time: each fact is read when it is first asked for, and then remembered.
type View struct {
	*Cluster
	*facts
}

type facts struct {
	// Files holds what was read from the stores.
	Files store.Cache

	spec      wait.Memo[*kops.State]
	volumes   wait.Memo[[]volumes.Volume]
	groups    wait.Memo[[]masters.Group]
	instances wait.Memo[[]masters.Instance]
	others    wait.Memos[Key, any]
}

// View returns a view that has read nothing yet.
func (c *Cluster) View() *View { return &View{c, new(facts)} }

// ViewOf returns target if it is a View, and otherwise a new view of it.
func ViewOf(target volumes.Target) *View {
	if view, isView := target.(*View); isView {
		return view
	}
	return New(target).View()
}

// Quiet returns the same view, but reports no progress and no warnings.
func (v *View) Quiet() *View {
	quiet := *v.Cluster
	quiet.Progress = nil
	return &View{&quiet, v.facts}
}

// WithSpec returns a new view that takes the spec as read, for a loop that need not read it at every round.
func (c *Cluster) WithSpec(ctx context.Context, spec *kops.State) *View {
	view := c.View()
	_, _ = view.spec.Get(ctx, func() (*kops.State, error) { return spec, nil })
	return view
}

// Spec returns the cluster in the kops state store.
func (v *View) Spec(ctx context.Context) (*kops.State, error) {
	return v.spec.Get(ctx, func() (*kops.State, error) {
		state, err := kops.Read(ctx, v.State, v.Name, v.AWS)
		if err == nil {
			state.Cache = &v.Files
		}
		return state, err
	})
}

// Backups returns etcd-manager's backups of an etcd cluster, oldest first.
func (v *View) Backups(ctx context.Context, etcd string) ([]kops.Backup, error) {
	return Remember(ctx, v, Key("backups of "+etcd), func() ([]kops.Backup, error) {
		state, err := v.Spec(ctx)
		if err != nil {
			return nil, err
		}
		return state.ListBackups(ctx, etcd)
	})
}

// Volumes returns the etcd volumes, and needs no store.
func (v *View) Volumes(ctx context.Context) ([]volumes.Volume, error) {
	found, err := v.volumes.Get(ctx, func() ([]volumes.Volume, error) { return volumes.Search(ctx, v.Address()) })
	return slices.Clone(found), err
}

// Inventory is volumes.List.
func (v *View) Inventory(ctx context.Context) (*volumes.Inventory, error) {
	search := func() ([]volumes.Volume, error) { return v.Volumes(ctx) }
	spec := func() (*kops.State, error) { return v.Spec(ctx) }
	return volumes.NewInventory(v.Address(), search, spec)
}

// Require is volumes.Require.
func (v *View) Require(ctx context.Context) (*volumes.Inventory, error) {
	inventory, err := v.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	return inventory, inventory.Refusal(ctx, v.AWS)
}

// Groups returns the groups of every role.
func (v *View) Groups(ctx context.Context) ([]masters.Group, error) {
	found, err := v.groups.Get(ctx, func() ([]masters.Group, error) { return v.Fleet.AllGroups(ctx) })
	return slices.Clone(found), err
}

// Instances returns the instances of every role.
func (v *View) Instances(ctx context.Context) ([]masters.Instance, error) {
	found, err := v.instances.Get(ctx, func() ([]masters.Instance, error) { return v.Fleet.AllInstances(ctx) })
	return slices.Clone(found), err
}

// Journals returns the recent journals. Each caller gets copies of its own, since a run changes its journal.
func (v *View) Journals(ctx context.Context) (journal.List, error) {
	own, err := v.OwnStore()
	if err != nil {
		return nil, err
	}
	return journal.Reader{Store: own, Cache: &v.Files}.Recent(ctx)
}

// JournalsSince is Journals, and goes back to a time. With the zero time it returns all.
func (v *View) JournalsSince(ctx context.Context, since time.Time) (journal.List, error) {
	own, err := v.OwnStore()
	if err != nil {
		return nil, err
	}
	return journal.Reader{Store: own, Cache: &v.Files}.Since(ctx, since)
}

// Key names a fact that a package above this one reads, such as the sets. Each key has one type of value.
type Key string

// Remember returns what read returned for key in this view, and calls it the first time.
func Remember[T any](ctx context.Context, v *View, key Key, read func() (T, error)) (T, error) {
	stored, err := v.others.Get(ctx, key, func() (any, error) { return read() })
	value, _ := stored.(T) // nil if ctx ended first
	return value, err
}

// Forget makes the view read key again. It is for whoever changes the fact.
func (v *View) Forget(key Key) { v.others.Forget(key) }
