package snapshot

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// setPlan says which volumes a new set is taken of, and what its tags and manifest record.
type setPlan struct {
	cluster *open.View
	step    progress.Step
	// sources holds the volume to snapshot for each member that has one, in roster order.
	sources []volumes.Volume
	// common is the part of the stamp that all snapshots share.
	common       snapshottags.Stamp
	etcdVersions map[string]string
	// state is nil if the kops state store cannot be read.
	state *kops.State
	// again is the next step after a snapshot has failed.
	again string
}

func newPlan(cluster *open.View, step progress.Step, again string) *setPlan {
	return &setPlan{cluster: cluster, step: step, common: snapshottags.Stamp{Cluster: cluster.Name}, etcdVersions: map[string]string{}, again: again}
}

// planSet reads everything that goes into the tags, so that no call comes between the requests.
func planSet(ctx context.Context, cluster *open.View, step progress.Step) (*setPlan, error) {
	s := newPlan(cluster, step, "Run `lifeboat snapshot` again for a complete set.")
	var journals journal.List
	var journalsErr error
	var inventory *volumes.Inventory
	var err error
	optional, giveUp := context.WithTimeout(ctx, storeTimeout)
	defer giveUp()
	wait.Together(
		func() { s.readState(optional) },
		func() { journals, journalsErr = loadJournals(optional, cluster, time.Time{}) },
		func() {
			inventory, err = cluster.Require(ctx)
			if inventory != nil && len(inventory.Volumes) > 0 {
				err = nil // a malformed tag costs one member its snapshot, and no more
			}
			if err != nil {
				giveUp()
			}
		},
	)
	if err != nil {
		return nil, err
	}
	for _, warning := range inventory.Warnings {
		step.Warn("%s", warning)
	}
	if journalsErr != nil {
		step.Warn("the journals were not read, so an unfinished restore may go unnoticed: %s", cloud.Brief(journalsErr))
	}
	s.common.Roster, s.common.During = inventory.Roster, unfinished(journals, inventory)
	if s.common.During != "" {
		step.Warn("%s is unfinished, so %s will pass over this set; see `lifeboat status`", s.common.During, Latest)
	}
	return s, s.choose(ctx, inventory)
}

// unfinished returns the id of the run that is changing the volumes, or "". One
// that has not stopped the masters changes none. With no journal to go by, it is
// one that has retired volumes and still has staged ones.
func unfinished(journals journal.List, inventory *volumes.Inventory) string {
	if run := journals.Unfinished(); run != nil && run.Disruptive() && run.StopsMasters() {
		return run.ID
	}
	for _, staged := range inventory.Volumes {
		retiredToo := func(v volumes.Volume) bool { return v.Status == volumes.Retired && v.Run == staged.Run }
		if !journal.IsRepair(staged.Run) && stagedByUnknownRun(staged, journals) && slices.ContainsFunc(inventory.Volumes, retiredToo) {
			return staged.Run
		}
	}
	return ""
}

// readState notes the versions and the keys. If the spec cannot be read, the inventory says so.
func (s *setPlan) readState(ctx context.Context) {
	state, err := s.cluster.Spec(ctx)
	if err != nil {
		return
	}
	s.state = state
	s.common.Kubernetes = versionText(state.Spec.KubernetesVersion)
	wait.Together(
		func() { s.common.Kops = versionText(state.Version(ctx)) },
		func() { s.readIdentity(ctx, state) },
		func() { s.readEtcdVersions(ctx, state) },
	)
}

// readIdentity may fail under a policy that does not grant the nodeup config. The set restores without.
func (s *setPlan) readIdentity(ctx context.Context, state *kops.State) {
	identity, err := state.Identity(ctx, kops.Public)
	if err != nil || len(identity.CAs) == 0 {
		return
	}
	s.common.CA = identity.CAs[0]
	s.common.Keys = snapshottags.Keys{
		ServiceAccounts: identity.ServiceAccountKeys, Signer: identity.SigningKey, EncryptionConfig: identity.EncryptionConfig,
	}
}

func (s *setPlan) readEtcdVersions(ctx context.Context, state *kops.State) {
	versions := wait.Gather(state.Spec.EtcdClusters, func(etcd kops.EtcdCluster) string {
		control, err := state.Control(ctx, etcd.Name)
		if err == nil && control.Managed && !control.Marker {
			s.step.Warn("the marker %s is missing, so etcd-manager may erase etcd cluster %s; do not run `kops update cluster`, and run `lifeboat doctor` now",
				control.Store.URL(kops.MarkerFile), etcd.Name)
		}
		return versionText(cmp.Or(control.Version, etcd.Version))
	})
	for i, etcd := range state.Spec.EtcdClusters {
		s.etcdVersions[etcd.Name] = versions[i]
	}
}

// versionText drops what is too long to be a version, and would crowd out other tags.
func versionText(text string) string {
	if len(text) > 200 {
		return ""
	}
	return text
}

// choose picks each member's volume: its only one, or the one that a master holds.
func (s *setPlan) choose(ctx context.Context, inventory *volumes.Inventory) error {
	for _, member := range inventory.Roster {
		live := inventory.Live(member)
		v, certain := masters.VolumeOf(s.holders(ctx, live), live, "")
		switch {
		case len(live) > 1 && certain:
			s.step.Warn("member %s: taking %s, which instance %s holds", member, v.ID, v.Instance)
		case len(live) > 1:
			s.step.Warn("member %s is left out: masters hold none or several of its volumes, so which has its data is not known", member)
		}
		if certain && v.Problem == "" { // the inventory has warned of a missing or malformed one
			s.sources = append(s.sources, v)
		}
	}
	if len(s.sources) == 0 {
		return failure.Refused("no member of %s has one live volume to snapshot", s.cluster.Name).
			Next("`lifeboat volumes` shows the volumes, and `lifeboat status` whether a restore is unfinished.")
	}
	return nil
}

// holders returns the masters, where a member has several volumes. If they cannot
// be listed, any instance that holds one counts as a master.
func (s *setPlan) holders(ctx context.Context, live []volumes.Volume) []masters.Instance {
	if len(live) < 2 {
		return nil
	}
	instances, err := s.cluster.Fleet.Instances(ctx)
	for _, v := range live {
		if err != nil && v.Instance != "" {
			instances = append(instances, masters.Instance{ID: v.Instance, Role: masters.RoleMaster})
		}
	}
	return instances
}
