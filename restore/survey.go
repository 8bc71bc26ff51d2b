package restore

import (
	"context"
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// survey is everything that a plan is made from.
type survey struct {
	placement.Site
	cluster volumes.Cluster
	// serves reports that etcd was asked, and a quorum answered.
	serves bool
	// store is nil, and storeErr says why, if its journals cannot be read.
	store    *store.Store
	storeErr error
}

// openStore returns the cluster's store and its recent journals.
func openStore(ctx context.Context, cluster volumes.Cluster) (*store.Store, journal.History, error) {
	s, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return nil, nil, err
	}
	history, err := journal.Recent(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	return s, history, nil
}

// knownInventory is volumes.Require, but takes a cluster whose members are known
// whatever has become of their volumes.
func knownInventory(ctx context.Context, cluster volumes.Cluster) (*volumes.Inventory, error) {
	inventory, err := volumes.Require(ctx, cluster)
	if inventory != nil && len(inventory.Roster) > 0 {
		return inventory, nil
	}
	return inventory, err
}

// takeSurvey reads the journals before the cluster. If another run begins in
// between, Execute then finds the journals changed.
func takeSurvey(ctx context.Context, cluster volumes.Cluster) (*survey, error) {
	cluster.AWS = cloud.Tune(cluster.AWS)
	s, fleet := &survey{cluster: cluster}, masters.Of(cluster.Name, cluster.AWS)
	s.store, s.History, s.storeErr = openStore(ctx, cluster)
	var groups []masters.Group
	err := wait.All(
		func() (err error) { s.Inventory, err = volumes.List(ctx, cluster); return err },
		func() (err error) { groups, err = fleet.AllGroups(ctx); return err },
		func() (err error) { s.Instances, err = fleet.Instances(ctx); return err },
		func() error {
			if s.State, s.StateErr = kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS); s.StateErr == nil {
				s.KopsVersion = s.State.Version(ctx)
			}
			return nil
		},
	)
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		switch g.Role {
		case masters.RoleMaster:
			s.Groups = append(s.Groups, g)
		case masters.RoleAPIServer:
			s.APIServerGroups = append(s.APIServerGroups, g)
		}
	}
	if len(s.Inventory.Volumes)+len(s.Groups) == 0 {
		if _, err := volumes.Require(ctx, cluster); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// surveyForRun is takeSurvey for callers that cannot do without the journals.
func surveyForRun(ctx context.Context, cluster volumes.Cluster) (*survey, error) {
	s, err := takeSurvey(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return s, s.storeErr
}

// unchanged refuses if another run has written a journal since the survey.
func (s *survey) unchanged(ctx context.Context) error {
	changed, err := s.History.Changed(ctx, s.store)
	if err != nil {
		return err
	}
	if changed {
		return failure.Refused("another run has changed the cluster since this plan was made").Next("See `lifeboat status`, then run the command again.")
	}
	return nil
}

// draft returns the journal of a run that has not begun.
func (s *survey) draft(kind string, options Options) (*journal.Journal, error) {
	asked, err := options.journalled(journal.Options{})
	return &journal.Journal{
		ID: journal.NewID(kind), Kind: kind, Cluster: s.cluster.Name, Region: s.cluster.AWS.Region,
		Started: time.Now().UTC(), Options: asked,
	}, err
}

// source gathers what is known of a set. Only a read takes long.
func (s *survey) source(ctx context.Context, set *snapshot.Set, options Options, read bool) (*placement.Source, error) {
	leftOut, err := options.leftOut(set.Roster)
	if err != nil {
		return nil, err
	}
	source := &placement.Source{Set: set, LeaveOut: leftOut}
	if s.store != nil {
		source.Manifest, err = manifest.Load(ctx, s.store, set.ID)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			progress.Of(s.cluster, string(journal.Preflight)).Warn("going by the snapshots' tags alone: %s", cloud.Brief(err))
		}
	}
	if read {
		if source.Proof, err = snapshot.Read(ctx, s.cluster, set); err != nil {
			return nil, err
		}
	}
	return source, nil
}

func (s *survey) subject(j *journal.Journal) preflight.Subject {
	subject := preflight.Subject{Site: &s.Site, Cluster: s.cluster, Journal: j, StoreErr: s.storeErr}
	if s.store != nil {
		subject.StoreURL = s.store.URL("")
	}
	return subject
}
