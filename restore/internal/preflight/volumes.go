package preflight

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/volumes"
)

// store makes sure that no other run is under way with its journal elsewhere,
// where this one would see neither it nor its lock.
func (s Subject) store(ctx context.Context) []check.Result {
	switch err := s.readStore(ctx); {
	case errors.Is(err, store.ErrNoStore):
		return []check.Result{check.Failed(check.Store, "%s", cloud.Brief(err)).WithFix("A restore needs a store for its journal. Check --state and --store.")}
	case cloud.Denied(err), errors.Is(err, failure.ErrUsage):
		return []check.Result{notChecked(check.Store, "lifeboat's store", err)}
	case err != nil:
		fix := cmp.Or(strings.Join(failure.Steps(err), " "), "Try again, or name another store with --store.")
		return []check.Result{check.Failed(check.Store, "no restore can start: %s", cloud.Brief(err)).WithFix("%s", fix)}
	}
	for _, v := range s.Inventory.Volumes {
		if other := v.Tags[volumetags.StoreKey]; v.Status == volumes.Staged && !journal.IsDrill(v.Run) && other != volumetags.StoreValue(s.StoreURL()) {
			return []check.Result{check.Failed(check.Store, "volume %s was staged by %s, whose journal is in %s and not in %s", v.ID, v.Run, other, s.StoreURL()).On(v.Run).
				WithFix("Pass --store %s to resume that run or roll it back. If that store is lost and the run is dead, pass --skip-check store.", other)}
		}
	}
	return []check.Result{check.Passed(check.Store, "the journal goes to %s", s.StoreURL())}
}

// readStore returns what keeps the journals or the lock from being read.
func (s Subject) readStore(ctx context.Context) error {
	if s.StoreErr != nil {
		return s.StoreErr
	}
	dir, err := s.Cluster.OwnStore()
	if err == nil {
		_, err = lock.Peek(ctx, dir, lock.Cluster)
	}
	return err
}

func (s Subject) oldVolumes(ctx context.Context) []check.Result {
	var found []check.Result
	live := 0
	for _, v := range s.Inventory.Volumes {
		if v.Status != volumes.Live && !s.Journal.Placed(v.ID) {
			continue
		}
		if v.Status == volumes.Live {
			live++
		}
		switch {
		case v.Instance != "" && !s.Held(v) && s.Interrupted() == nil && !s.terminated(ctx, v.Instance):
			found = append(found, check.Failed(check.OldVolumes, "volume %s of %s is attached to %s, which is not a master", v.ID, v.Member, v.Instance).On(v.ID).
				WithFix("Unmount it there, then run `aws ec2 detach-volume --volume-id %s`.", v.ID))
		case v.DeleteOnTermination:
			found = append(found, check.Failed(check.OldVolumes, "volume %s of %s would be deleted with master %s, and there would be no way back", v.ID, v.Member, v.Instance).On(v.ID).
				WithFix("As an administrator (the restore role may not), set DeleteOnTermination to false with `aws ec2 modify-instance-attribute --instance-id %s --block-device-mappings`.", v.Instance))
		}
	}
	if s.Journal.Kind == journal.Rollback && s.Source == nil && s.Rebuild == nil {
		for _, p := range s.Journal.Placements {
			if !p.Existing {
				found = append(found, s.blankMember(check.OldVolumes, p.Member))
			}
		}
	}
	if live == 0 {
		return check.Or(found, check.Skip(check.OldVolumes, "the cluster has no live volume"))
	}
	return check.Or(found, check.Passed(check.OldVolumes, "%d live volumes will outlast their masters", live))
}

// terminated reports whether an instance is no more, though a volume still names it.
func (s Subject) terminated(ctx context.Context, id string) bool {
	found, err := cloud.Instances(ctx, cloud.EC2(s.Cluster.AWS), cloud.Filter("instance-id", id))
	return err == nil && (len(found) == 0 || found[0].State != nil && found[0].State.Name == types.InstanceStateNameTerminated)
}

func (s Subject) encryption(ctx context.Context) []check.Result {
	const fix = "kops would fail on it, and Terraform would replace it with a blank. Set encryptedVolume: true for the member in the cluster spec, then pass --skip-check encryption."
	var found, plain []check.Result
	for _, p := range s.Journal.Placements {
		if p.Existing || p.Shape.Encrypted {
			continue
		}
		if p.Snapshot != "" && s.snapshotEncrypted(p.Member) {
			found = append(found, check.Failed(check.Encryption, "the volume of %s is not encrypted and its snapshot is, so the new one would be", p.Member).On(p.String()).WithFix(fix))
		} else {
			plain = append(plain, check.Failed(check.Encryption, "the volume of %s is not encrypted, and this account now encrypts every new one", p.Member).On(p.String()).WithFix(fix))
		}
	}
	if len(plain) > 0 {
		answer, err := cloud.EC2(s.Cluster.AWS).GetEbsEncryptionByDefault(ctx, &ec2.GetEbsEncryptionByDefaultInput{})
		if err != nil {
			found = append(found, notChecked(check.Encryption, "the account's default encryption (the staged volumes will show it)", err))
		} else if aws.ToBool(answer.EbsEncryptionByDefault) {
			found = append(found, plain...)
		}
	}
	return check.Or(found, check.Passed(check.Encryption, "each new volume will be encrypted as the old one is"))
}

// snapshotEncrypted reports whether a member's snapshot is. An imported one is made like the volume.
func (s Subject) snapshotEncrypted(member volumes.Member) bool {
	if s.Rebuild != nil {
		return false
	}
	snap, _ := s.Source.Snapshot(member)
	return snap.SnapshotEncrypted
}
