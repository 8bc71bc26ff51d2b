package rebuild

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// defaultShape is the volume that kops gives a member unless the spec says otherwise.
var defaultShape = volumes.Shape{Type: "gp3", SizeGiB: 20, Encrypted: true}

// target is the cluster that the volumes are built for. Nothing in it comes from the source.
type target struct {
	cluster   *open.View
	state     *kops.State
	store     *store.Store
	journals  journal.List
	inventory *volumes.Inventory
	// sets are newest first.
	sets []*snapshot.Set
	// etcds has main first.
	etcds []etcdCluster
}

// etcdCluster is what etcd-manager expects of one etcd cluster.
type etcdCluster struct {
	name string
	// version is exactly what the control spec says. Any other text would start an upgrade.
	version string
	// quota is the size in bytes at which the database stops taking writes.
	quota   int64
	members []volumes.Member
	nodes   []kops.Node
}

func findTarget(ctx context.Context, cluster *open.View) (t *target, err error) {
	t = &target{cluster: cluster}
	if t.state, err = cluster.Spec(ctx); err != nil {
		return nil, err
	}
	if region := t.state.Spec.Region(); region != "" && region != cluster.AWS.Region {
		return nil, failure.Refused("cluster %s is in %s, and this is %s", cluster.Name, region, cluster.AWS.Region).Next("Pass --region %s.", region)
	}
	if t.store, err = cluster.OwnStore(); err != nil {
		return nil, err
	}
	err = wait.All(
		func() (err error) { t.journals, err = cluster.Journals(ctx); return err },
		func() (err error) { t.inventory, err = cluster.Inventory(ctx); return err },
		func() (err error) { t.sets, err = snapshot.List(ctx, cluster); return err },
	)
	if err != nil {
		return nil, err
	}
	return t, t.inventory.Malformed()
}

// describeEtcds fills in t.etcds.
func (t *target) describeEtcds(ctx context.Context) error {
	for _, member := range t.inventory.Roster {
		if len(t.etcds) == 0 || t.etcds[len(t.etcds)-1].name != member.Etcd {
			t.etcds = append(t.etcds, etcdCluster{name: member.Etcd})
		}
		etcd := &t.etcds[len(t.etcds)-1]
		etcd.members = append(etcd.members, member)
	}
	if len(t.etcds) == 0 || t.etcds[0].name != kops.MainEtcd {
		return failure.Refused("the spec of %s lists no member of etcd cluster %s", t.cluster.Name, kops.MainEtcd).Next("Fix it with `kops edit cluster`.")
	}
	return wait.Each(t.etcds, func(i int, _ etcdCluster) error { return t.describe(ctx, &t.etcds[i]) })
}

func (t *target) describe(ctx context.Context, etcd *etcdCluster) error {
	control, err := t.state.Control(ctx, etcd.name)
	if err != nil {
		return err
	}
	etcd.version = control.Version
	switch version, known := kops.ParseVersion(control.Version); {
	case !control.Managed || known && version.Before(kops.OldestRebuilt):
		return failure.Refused("a rebuild needs etcd-manager and etcd 3.5 or later, and etcd cluster %s runs %s",
			etcd.name, cmp.Or(control.Version, "under protokube")).
			Next("Restore a set as it is, with `lifeboat restore latest --rebuild=false`, and then replace every worker.")
	case !known:
		return failure.Refused("nothing says which version etcd cluster %s runs: %s", etcd.name, cmp.Or(control.SpecProblem, "it has no control spec")).
			Next("`lifeboat doctor` says how to write the control files again.")
	}
	if etcd.quota, err = t.state.Spec.Etcd(etcd.name).Quota(); err != nil {
		return failure.Refused("etcd cluster %s cannot start: %w", etcd.name, err).
			Next("Fix etcdClusters[].manager.env with `kops edit cluster`, and run %s.", kops.Update())
	}
	etcd.nodes, err = t.state.Nodes(ctx, t.cluster.Name, etcd.name, etcd.names())
	return explainDenied(err)
}

func (e etcdCluster) names() []string {
	return lists.Map(e.members, func(member volumes.Member) string { return member.Name })
}

// explainDenied turns a missing permission into a refusal. It is for calls before any change.
func explainDenied(err error) error {
	if !cloud.Denied(err) {
		return err
	}
	return failure.Refused("this role may not rebuild volumes: %s", cloud.Brief(err)).
		Next("Give it the policy that `lifeboat generate iam --role restore` prints, and check that the volumes' KMS key is enabled.")
}

// model returns the shape and the tags of a member's volume: those of the live one, or
// else of the one that a set recorded, or else what kops would make.
func (t *target) model(member volumes.Member, etcd etcdCluster) (volumes.Shape, map[string]string) {
	if live := t.inventory.Live(member); len(live) > 0 {
		smallest := slices.MinFunc(live, func(a, b volumes.Volume) int { return cmp.Compare(a.SizeGiB, b.SizeGiB) })
		return smallest.Shape, smallest.Tags
	}
	shape, tags := defaultShape, volumetags.Identity(t.cluster.Name, member.Etcd, member.Name, etcd.names())
	if recorded, found := t.recorded(member); found {
		shape, tags = recorded.Shape, recorded.Tags
	}
	for _, spec := range t.state.Spec.Etcd(member.Etcd).Members {
		if spec.Name == member.Name && spec.EncryptedVolume != nil {
			shape.Encrypted = *spec.EncryptedVolume
		}
		if spec.Name == member.Name && strings.HasPrefix(spec.KMSKeyID, "arn:") {
			shape.KMSKey = spec.KMSKeyID
		}
	}
	if !shape.Encrypted || !strings.Contains(shape.KMSKey, fmt.Sprintf(":%s:", t.cluster.AWS.Region)) {
		shape.KMSKey = ""
	}
	return shape, tags
}

// recorded returns a member's snapshot in the newest set that was taken here.
func (t *target) recorded(member volumes.Member) (snapshot.Snapshot, bool) {
	for _, set := range t.sets {
		i := slices.IndexFunc(set.Snapshots, func(one snapshot.Snapshot) bool { return one.Member == member })
		if i >= 0 && set.Problem == "" && set.CopiedFrom == "" {
			return set.Snapshots[i], true
		}
	}
	return snapshot.Snapshot{}, false
}
