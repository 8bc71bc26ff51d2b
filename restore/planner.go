package restore

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/restore/internal/rebuild"
	"github.com/lifeboat/lifeboat/snapshot"
)

// planner makes plans from a cluster as it was found.
type planner struct {
	placement.Planner
	// serves reports that etcd was asked, and a quorum answered.
	serves bool
	// rebuild is the data of a rebuild, once it has been read, and rebuildStarted when that began.
	rebuild        *rebuild.Import
	rebuildStarted time.Time
	// deleted is the copy in the Recycle Bin, if that is the source and there is one.
	deleted catalogue.Copy
	// applications is known once the notes of a restore have been written.
	applications Applications
	// routine holds the notes that need no attention, and losesLess the command for newer data.
	routine   []string
	losesLess string
}

// requireMembers is volumes.Require, but takes a cluster whose members are known
// whatever has become of their volumes.
func requireMembers(ctx context.Context, cluster *open.View) error {
	inventory, err := cluster.Require(ctx)
	if inventory != nil && len(inventory.Roster) > 0 {
		return nil
	}
	return err
}

// newPlanner reads the cluster. It can do without either store.
func newPlanner(ctx context.Context, cluster *open.View) (*planner, error) {
	found := cluster.Read(ctx, open.Everything)
	if err := cmp.Or(found.InventoryErr, found.GroupsErr, found.InstancesErr); err != nil {
		return nil, err
	}
	if len(found.Inventory.Volumes)+len(found.Groups) == 0 {
		if _, err := cluster.Require(ctx); err != nil {
			return nil, err
		}
	}
	return &planner{Planner: placement.Planner{State: found}}, nil
}

// plannerForRun is newPlanner for callers that cannot do without the journals.
func plannerForRun(ctx context.Context, cluster *open.View) (*planner, error) {
	s, err := newPlanner(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return s, s.StoreErr
}

// health returns the cluster's health, which is looked at once.
func (s *planner) health(ctx context.Context, probe *health.Probe) *health.Report {
	report := probe.Examine(ctx, s.State)
	s.serves = report.Serving[kops.MainEtcd]
	return report
}

// unchanged refuses if another run has written a journal since the cluster was read.
func (s *planner) unchanged(ctx context.Context) error {
	changed, err := s.Journals.Changed(ctx, s.Store)
	if err != nil {
		return err
	}
	if changed {
		return failure.Refused("another run has changed the cluster since this plan was made").Next("See `lifeboat status`, then run the command again.")
	}
	return nil
}

// draft returns the journal of a run that has not begun.
func (s *planner) draft(kind string, options Options) (*journal.Journal, error) {
	asked, err := options.journalled(journal.Options{})
	return &journal.Journal{
		ID: journal.NewID(kind), Kind: kind, Cluster: s.Cluster.Name, Region: s.Cluster.AWS.Region,
		Started: time.Now().UTC(), Options: asked,
	}, err
}

// source gathers what is known of a set. Only a read takes long.
func (s *planner) source(ctx context.Context, set *snapshot.Set, options Options, read bool) (*placement.Source, error) {
	leftOut, err := options.leftOut(set.Roster)
	if err != nil {
		return nil, err
	}
	source := &placement.Source{Set: set, LeaveOut: leftOut}
	if s.Store != nil {
		source.Manifest, err = manifest.Load(ctx, s.Store, set.ID)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			progress.Of(s.Cluster, string(journal.Preflight)).Warn("going by the snapshots' tags alone: %s", cloud.Brief(err))
		}
	}
	if read {
		if source.Proof, err = snapshot.Read(ctx, s.Cluster, set); err != nil {
			return nil, err
		}
	}
	return source, nil
}

func (s *planner) subject(j *journal.Journal) preflight.Subject {
	return preflight.Subject{State: s.State, Journal: j, Rebuild: s.rebuild}
}
