package rebuild

import (
	"cmp"
	"context"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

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

// describeEtcds fills in i.etcds.
func (i *Import) describeEtcds(ctx context.Context) error {
	if i.KopsErr != nil {
		return i.KopsErr
	}
	if region := i.Kops.Spec.Region(); region != "" && region != i.Cluster.AWS.Region {
		return failure.Refused("cluster %s is in %s, and this is %s", i.Cluster.Name, region, i.Cluster.AWS.Region).Next("Pass --region %s.", region)
	}
	for _, member := range i.Inventory.Roster {
		if len(i.etcds) == 0 || i.etcds[len(i.etcds)-1].name != member.Etcd {
			i.etcds = append(i.etcds, etcdCluster{name: member.Etcd})
		}
		etcd := &i.etcds[len(i.etcds)-1]
		etcd.members = append(etcd.members, member)
	}
	if len(i.etcds) == 0 || i.etcds[0].name != kops.MainEtcd {
		return failure.Refused("the spec of %s lists no member of etcd cluster %s", i.Cluster.Name, kops.MainEtcd).Next("Fix it with `kops edit cluster`.")
	}
	return wait.Each(i.etcds, func(n int, _ etcdCluster) error { return i.describe(ctx, &i.etcds[n]) })
}

func (i *Import) describe(ctx context.Context, etcd *etcdCluster) error {
	control, err := i.Kops.Control(ctx, etcd.name)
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
	if etcd.quota, err = i.Kops.Spec.Etcd(etcd.name).Quota(); err != nil {
		return failure.Refused("etcd cluster %s cannot start: %w", etcd.name, err).
			Next("Fix etcdClusters[].manager.env with `kops edit cluster`, and run %s.", kops.Update())
	}
	etcd.nodes, err = i.Kops.Nodes(ctx, i.Cluster.Name, etcd.name, etcd.names())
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
