//go:build e2e

package generate_test

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	ebstypes "github.com/aws/aws-sdk-go-v2/service/ebs/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// useSnapshots copies a snapshot and writes another. Only the questions to IAM matter, so the last calls may fail.
func useSnapshots(as caller, source string) {
	away := as.cfg.Copy()
	away.Region = "us-west-2"
	must(cloud.EC2(away).CopySnapshot(as.ctx, &ec2.CopySnapshotInput{SourceRegion: &as.cfg.Region, SourceSnapshotId: &source, TagSpecifications: as.claim("snapshot")}))
	direct, first := cloud.EBS(as.cfg), aws.Int32(0)
	id := must(direct.StartSnapshot(as.ctx, &ebs.StartSnapshotInput{
		VolumeSize: aws.Int64(1), Tags: []ebstypes.Tag{{Key: aws.String("lifeboat/cluster"), Value: &as.cluster}},
	})).SnapshotId
	_, _ = direct.PutSnapshotBlock(as.ctx, &ebs.PutSnapshotBlockInput{
		SnapshotId: id, BlockIndex: first, DataLength: first, BlockData: strings.NewReader(""), Checksum: id, ChecksumAlgorithm: "SHA256",
	})
	_, _ = direct.CompleteSnapshot(as.ctx, &ebs.CompleteSnapshotInput{SnapshotId: id, ChangedBlocksCount: first})
	_, _ = direct.GetSnapshotBlock(as.ctx, &ebs.GetSnapshotBlockInput{SnapshotId: id, BlockIndex: first, BlockToken: id})
}

// useArchives writes a locked file in parts, gives up on another, and reads the first from under a newer version.
func useArchives(as caller, account *fakeaws.Account) {
	vault := must(store.Open("s3://vault/"+as.cluster, as.cfg))
	for _, failure := range []error{nil, io.ErrUnexpectedEOF} {
		_, _ = vault.Create(as.ctx, "a", time.Now().Add(time.Hour), func(w io.Writer) error {
			must(w.Write(make([]byte, 9<<20)))
			return failure
		})
	}
	account.PutObject("vault", as.cluster+"/a", nil)
	file := must(vault.Originals(as.ctx, ""))[0]
	must(vault.LockOf(as.ctx, file))
	_ = vault.Delete(as.ctx, "a") // It is denied.
	must(0, must(vault.StreamOriginal(as.ctx, file)).Close())
}

// useRecycleBin deletes a volume with these tags, and takes it out of the Recycle Bin.
func useRecycleBin(as caller, region *fakeaws.Region, tags fakeaws.Tags) {
	region.BinRules.Add(fakeaws.BinRule{ID: "EtcdVolumes", Days: 1, Tags: []fakeaws.BinTag{{Key: "Name", Value: tags["Name"]}}})
	id := region.Volumes.Add(fakeaws.Volume{Tags: tags}).ID
	region.Volumes.Delete(id)
	must(cloud.EC2(as.cfg).RestoreVolumeFromRecycleBin(as.ctx, &ec2.RestoreVolumeFromRecycleBinInput{VolumeId: &id}))
}

func TestE2ETheSandboxSuppliesOnlyKeysThatAWSLists(t *testing.T) {
	const acl = "bucket-owner-full-control"
	var calls []fakeaws.Call
	var granted *generate.Policy
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1, Workers: -1, KMS: true})
		c.Account.Buckets.Add(fakeaws.Bucket{Name: "vault", Region: sandbox.Region, ObjectLock: true})
		cluster := c.Target
		granted = policyOf(t, cluster, generate.Grant{Role: generate.RoleRestore, CopyRegions: []string{"us-west-2"}, ArchiveTo: "s3://vault", ACL: acl})
		as := assume(t, c, granted)
		cluster.AWS = as.cfg

		set := must(snapshot.Take(t.Context(), cluster, snapshot.TakeOptions{}))
		options := restore.Options{Set: set.ID}
		options.Access.CloudOnly = true
		must(must(restore.Prepare(t.Context(), cluster, options)).Execute(t.Context()))
		must(cloud.EC2(as.cfg).GetConsoleOutput(as.ctx, &ec2.GetConsoleOutputInput{InstanceId: &c.Instances(c.MasterGroups[0])[0].ID}))
		useSnapshots(as, set.Snapshots[0].SnapshotID)
		useArchives(as, c.Account)
		useRecycleBin(as, c.EC2, c.Volumes()[0].Tags)
		t.Setenv(store.ACLVariable, acl)
		attempts(as, holdingsOf(c))
		calls = c.Account.Calls()
	})

	r, asked, faults := newReference(t), map[string]bool{}, map[string]bool{}
	for _, call := range calls {
		for _, question := range call.Questions {
			asked[question.Action] = true
			found, takes := r.target(question.Action, question.Resource)
			if !takes {
				faults[question.Action+" does not take "+question.Resource] = true
			}
			for _, key := range question.Keys {
				if name, _, _ := strings.Cut(key, "/"); !lists(found.supplied, key) {
					faults[question.Action+" has no key "+name] = true
				}
			}
		}
	}
	for fault := range faults {
		t.Error(fault)
	}
	for _, s := range granted.Statement {
		for _, action := range s.Action {
			// The sandbox supplies the same keys for every action of KMS but one.
			if !asked[action] && s.Resource[0] != "*" && (action == "kms:CreateGrant" || !strings.HasPrefix(action, "kms:")) {
				t.Errorf("this test never asks for %s", action)
			}
		}
	}
}
