package generate_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
)

// caller makes single calls under a policy. Those to EC2 are dry runs.
type caller struct {
	ctx context.Context
	cfg aws.Config
	// cluster is the one that the caller claims new resources for.
	cluster string
}

var dry = aws.Bool(true)

func errorOf[T any](_ T, err error) error { return err }

func (c caller) claim(kind types.ResourceType) []types.TagSpecification {
	return []types.TagSpecification{{ResourceType: kind, Tags: cloud.TagList(map[string]string{"lifeboat/cluster": c.cluster})}}
}

func (c caller) snapshot(volume string) error {
	return errorOf(cloud.EC2(c.cfg).CreateSnapshot(c.ctx, &ec2.CreateSnapshotInput{DryRun: dry, VolumeId: &volume, TagSpecifications: c.claim("snapshot")}))
}

func (c caller) copy(snapshot, region string) error {
	cfg := c.cfg.Copy()
	cfg.Region = region
	return errorOf(cloud.EC2(cfg).CopySnapshot(c.ctx, &ec2.CopySnapshotInput{
		DryRun: dry, SourceRegion: &c.cfg.Region, SourceSnapshotId: &snapshot, TagSpecifications: c.claim("snapshot"),
	}))
}

func (c caller) stage(snapshot string) error {
	return errorOf(cloud.EC2(c.cfg).CreateVolume(c.ctx, &ec2.CreateVolumeInput{
		DryRun: dry, SnapshotId: &snapshot, AvailabilityZone: aws.String(sandbox.Region + "a"), TagSpecifications: c.claim("volume"),
	}))
}

func (c caller) tag(id, key, value string) error {
	return errorOf(cloud.EC2(c.cfg).CreateTags(c.ctx, &ec2.CreateTagsInput{DryRun: dry, Resources: []string{id}, Tags: cloud.TagList(map[string]string{key: value})}))
}

func (c caller) untag(id string, keys ...string) error {
	input := &ec2.DeleteTagsInput{DryRun: dry, Resources: []string{id}}
	if len(keys) > 0 {
		input.Tags = cloud.TagKeys(keys)
	}
	return errorOf(cloud.EC2(c.cfg).DeleteTags(c.ctx, input))
}

func (c caller) remove(id string) error {
	if strings.HasPrefix(id, "vol-") {
		return errorOf(cloud.EC2(c.cfg).DeleteVolume(c.ctx, &ec2.DeleteVolumeInput{DryRun: dry, VolumeId: &id}))
	}
	return errorOf(cloud.EC2(c.cfg).DeleteSnapshot(c.ctx, &ec2.DeleteSnapshotInput{DryRun: dry, SnapshotId: &id}))
}

func (c caller) detach(volume string) error {
	return errorOf(cloud.EC2(c.cfg).DetachVolume(c.ctx, &ec2.DetachVolumeInput{DryRun: dry, VolumeId: &volume}))
}

func (c caller) readBlocks(snapshot string) error {
	return errorOf(cloud.EBS(c.cfg).ListSnapshotBlocks(c.ctx, &ebs.ListSnapshotBlocksInput{SnapshotId: &snapshot}))
}

func (c caller) scale(group string) error {
	return masters.Of(c.cluster, c.cfg).Resize(c.ctx, group, masters.Size{Min: 1, Max: 1, Desired: 1})
}

func (c caller) get(key string) error {
	_, _, err := must(store.Open(sandbox.StateStore, c.cfg)).Get(c.ctx, key)
	return err
}

func (c caller) put(key string) error {
	return must(store.Open(sandbox.StateStore, c.cfg)).Put(c.ctx, key, []byte("{}"))
}

// holdings are one of each thing that a cluster has.
type holdings struct {
	name, volume, data, edited, retired, snapshot, foreign, persistent, masters, workers string
}

func holdingsOf(c *fixture.Cluster) holdings {
	volume := func(tags fakeaws.Tags) string { return c.EC2.Volumes.Add(fakeaws.Volume{Tags: tags}).ID }
	snapshot := func(tags fakeaws.Tags) string { return c.EC2.Snapshots.Add(fakeaws.Snapshot{Tags: tags}).ID }
	return holdings{
		name: c.Name, volume: c.Volumes()[0].ID, masters: c.MasterGroups[0].Name, workers: c.WorkerGroup.Name,
		edited:     volume(fakeaws.Tags{"KubernetesCluster": "old", "kubernetes.io/cluster/" + c.Name: "owned", "k8s.io/role/master": "1"}),
		data:       volume(fakeaws.Tags{"KubernetesCluster": c.Name, "kubernetes.io/cluster/" + c.Name: "owned"}),
		retired:    volume(fakeaws.Tags{"lifeboat/cluster": c.Name}),
		snapshot:   snapshot(fakeaws.Tags{"lifeboat/cluster": c.Name}),
		foreign:    snapshot(fakeaws.Tags{"KubernetesCluster": c.Name, "k8s.io/role/master": "1"}),
		persistent: snapshot(fakeaws.Tags{"KubernetesCluster": c.Name, "kubernetes.io/cluster/" + c.Name: "owned"}),
	}
}

// attempt is the outcome of one call on a cluster's holdings, and the roles of that cluster that may make it.
type attempt struct {
	what, roles string
	err         error
}

func attempts(c caller, h holdings) []attempt {
	const all, writers, restore, nobody = "read backup restore", "backup restore", "restore", ""
	return []attempt{
		{"read blocks", all, c.readBlocks(h.snapshot)},
		{"read the spec", all, c.get(h.name + "/config")},
		{"read a control file", all, c.get(h.name + "/backups/etcd/main/control/etcd-cluster-created")},
		{"read a journal", all, c.get("lifeboat/" + h.name + "/journals/000001.json")},
		{"read an etcd-manager backup", "read restore", c.get(h.name + "/backups/etcd/main/x/etcd.backup.gz")},
		{"snapshot a volume", writers, c.snapshot(h.volume)},
		{"snapshot an edited volume", writers, c.snapshot(h.edited)},
		{"snapshot a persistent volume", restore, c.snapshot(h.data)},
		{"pin", writers, c.tag(h.snapshot, "lifeboat/pinned", "true")},
		{"unpin", writers, c.untag(h.snapshot, "lifeboat/pinned")},
		{"delete a snapshot", writers, c.remove(h.snapshot)},
		{"write a manifest", writers, c.put("lifeboat/" + h.name + "/manifests/x.json")},
		{"read the CA's key", restore, c.get(h.name + "/pki/private/kubernetes-ca/keyset.yaml")},
		{"take the lock", restore, c.put("lifeboat/" + h.name + "/lock.json")},
		{"write a control file", restore, c.put(h.name + "/backups/etcd/main/control/x")},
		{"stage", restore, c.stage(h.snapshot)},
		{"retire", restore, c.tag(h.volume, "lifeboat/cluster", c.cluster)},
		{"finish retiring", restore, c.untag(h.retired, "KubernetesCluster")},
		{"retire an edited volume", restore, c.untag(h.edited, "Name")},
		{"release", restore, c.tag(h.retired, "KubernetesCluster", c.cluster)},
		{"detach", restore, c.detach(h.volume)},
		{"snapshot a retired volume", restore, c.snapshot(h.retired)},
		{"delete a retired volume", restore, c.remove(h.retired)},
		{"adopt", restore, c.tag(h.foreign, "lifeboat/cluster", c.cluster)},
		{"claim a snapshot", restore, c.tag(h.snapshot, "lifeboat/cluster", c.cluster)},
		{"strip a snapshot", restore, c.untag(h.snapshot)},
		{"scale the masters", restore, c.scale(h.masters)},
		{"scale the workers", nobody, c.scale(h.workers)},
		{"delete a live volume", nobody, c.remove(h.volume)},
		{"delete another tool's snapshot", nobody, c.remove(h.foreign)},
		{"adopt the snapshot of a persistent volume", nobody, c.tag(h.persistent, "lifeboat/cluster", c.cluster)},
		{"remove a tag of another tool's snapshot", nobody, c.untag(h.foreign, "recycle")},
		{"copy to another region", nobody, c.copy(h.snapshot, "eu-west-1")},
		{"give a volume away", nobody, c.tag(h.volume, "KubernetesCluster", "third")},
		{"give a retired volume away", nobody, c.tag(h.retired, "KubernetesCluster", "third")},
		{"give a snapshot away", nobody, c.tag(h.snapshot, "lifeboat/cluster", "third")},
		{"read a kops secret", nobody, c.get(h.name + "/secrets/admin")},
		{"read the encryption config", restore, c.get(h.name + "/secrets/encryptionconfig")},
		{"read the service accounts' key", restore, c.get(h.name + "/pki/private/service-account/keyset.yaml")},
		{"write the spec", nobody, c.put(h.name + "/kops-version.txt")},
	}
}

// judge holds attempts to what role may do; "none" may do nothing.
func judge(t *testing.T, whose, role string, made []attempt) {
	t.Helper()
	for _, a := range made {
		allowed := a.err == nil || cloud.Code(a.err) == "DryRunOperation" || strings.Contains(a.err.Error(), store.ErrNotFound.Error())
		if want := slices.Contains(strings.Fields(a.roles), role); allowed != want || !allowed && !cloud.Denied(a.err) {
			t.Errorf("%s, of %s: %v; want it allowed: %t", a.what, whose, a.err, want)
		}
	}
}

func assume(t *testing.T, c *fixture.Cluster, policy *generate.Policy) caller {
	t.Helper()
	if err := c.Account.SetPolicy("AKIDROLE", []byte(policy.String())); err != nil {
		t.Fatal(err)
	}
	return caller{t.Context(), c.Account.Config("AKIDROLE", sandbox.Region), c.Name}
}

func TestRoleReachesItsOwnClusterAndNoOther(t *testing.T) {
	for _, role := range generate.Roles {
		t.Run(role, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
				as := assume(t, c, policyOf(t, c.Target, generate.Grant{Role: role, CopyRegions: []string{"us-west-2"}}))
				own := holdingsOf(c)
				judge(t, "its cluster", role, attempts(as, own))
				// IAM does not see whose the source of a copy is, only its account.
				shared := c.EC2.Snapshots.Add(fakeaws.Snapshot{Owner: "999999999999"}).ID
				judge(t, "the account", role, []attempt{
					{"copy", "backup restore", as.copy(own.snapshot, "us-west-2")},
					{"copy another account's snapshot", "", as.copy(shared, "us-west-2")},
				})
				for _, name := range []string{"x." + c.Name, c.Name + ".x"} {
					judge(t, name, "none", attempts(as, holdingsOf(c.Neighbour(sandbox.Spec{Name: name, Masters: 1}))))
				}
				untagged := c.EC2.Snapshots.Add(fakeaws.Snapshot{}).ID
				claimed := c.EC2.Snapshots.Add(fakeaws.Snapshot{Tags: fakeaws.Tags{"KubernetesCluster": c.Name, "k8s.io/role/master": "1", "lifeboat/cluster": "third"}}).ID
				forger := caller{as.ctx, as.cfg, "third"}
				judge(t, "a third party", "none", []attempt{
					{what: "adopt a snapshot with no tags", err: as.tag(untagged, "lifeboat/cluster", c.Name)},
					{what: "adopt an adopted snapshot", err: as.tag(claimed, "lifeboat/cluster", c.Name)},
					{what: "make a snapshot for it", err: forger.snapshot(own.volume)},
					{what: "make a snapshot of a retired volume for it", err: forger.snapshot(own.retired)},
					{what: "make a copy for it", err: forger.copy(own.snapshot, "us-west-2")},
					{what: "stage a volume for it", err: forger.stage(own.snapshot)},
				})
			})
		})
	}
}

func TestRoleForAllClustersReachesEachAlike(t *testing.T) {
	for _, role := range []string{generate.RoleBackup, generate.RoleRead} {
		synctest.Test(t, func(t *testing.T) {
			c := fixture.Unreadable(t, sandbox.Spec{Masters: 1, KMS: true})
			region := c.Target
			region.Name = ""
			policy := policyOf(t, region, generate.Grant{Role: role, CopyRegions: []string{"us-west-2"}})
			wantText(t, policy.String(), true, c.KMSKey)
			later := c.Neighbour(sandbox.Spec{Name: "later.example.com", Masters: 1})
			as := assume(t, later, policy)
			judge(t, "a cluster made later, as "+role, role, attempts(as, holdingsOf(later)))
			judge(t, "a cluster made later, as "+role, role, []attempt{{"copy", "backup", as.copy(holdingsOf(later).snapshot, "us-west-2")}})
		})
	}
}

func TestReadRoleWithoutSecretsReachesNoData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		as := assume(t, c, policyOf(t, c.Target, generate.Grant{Role: generate.RoleRead, NoSecrets: true}))
		made := attempts(as, holdingsOf(c))
		for i, a := range made {
			if a.what == "read blocks" || a.what == "read an etcd-manager backup" {
				made[i].roles = ""
			}
		}
		judge(t, "its cluster", generate.RoleRead, made)
	})
}
