package generate

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const keyID = `([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|mrk-[0-9a-f]{32})`

var (
	bareKey = regexp.MustCompile(`^` + keyID + `$`)
	fullKey = regexp.MustCompile(`^arn:([a-z-]+):kms:([a-z0-9-]+|\*):(\d{12}|\*):key/(` + keyID + `|\*)$`)
)

// keyARN reads the ARN or the id of a KMS key.
func keyARN(partition, key string) (string, error) {
	key = strings.TrimSpace(key)
	switch parts := fullKey.FindStringSubmatch(key); {
	case bareKey.MatchString(key):
		return "arn:" + partition + ":kms:*:*:key/" + key, nil
	case parts != nil && parts[1] == partition:
		return key, nil
	case strings.Contains(key, "alias/"):
		return "", failure.Usage("%q is an alias, which a policy cannot name as a resource", key).
			Next("Give --kms-key the key's ARN: `aws kms describe-key --key-id ALIAS --query KeyMetadata.Arn` shows it.")
	}
	return "", failure.Usage("%q is neither the id of a KMS key nor its ARN in the partition %s", key, partition).
		Next("Write --kms-key as arn:%s:kms:REGION:ACCOUNT:key/ID.", partition)
}

// findKeys adds the keys that are in use. Someone who has named keys may be
// writing the policy before they can look, so for them a failure only warns.
// If the cluster may be absent, so does finding none.
func (s *scope) findKeys(ctx context.Context, cluster volumes.Cluster, mayBeAbsent bool) error {
	find := keysOfRegion
	if s.cluster != "" {
		find = s.keysOfCluster
	}
	found, err := find(ctx, cluster)
	switch step := progress.Of(cluster, "generate"); {
	case err == nil:
	case len(s.keys) > 0 && ctx.Err() == nil:
		step.Warn("the policy has only the keys of --kms-key: %s", cloud.Brief(err))
	case mayBeAbsent && errors.Is(err, failure.ErrRefused):
		step.Warn("%s, so the policy names no KMS key; if the spec gives its volumes a key, pass that with --kms-key", cloud.Brief(err))
	default:
		return err
	}
	s.keys = append(s.keys, slices.DeleteFunc(found, func(key string) bool { return !strings.HasPrefix(key, "arn:") })...)
	return nil
}

// keysOfCluster includes the keys of sets: an old set or a copy may have
// another, and after a disaster sets may be all that is left.
func (s *scope) keysOfCluster(ctx context.Context, cluster volumes.Cluster) (keys []string, err error) {
	inventory, refusal := volumes.Require(ctx, cluster)
	if inventory == nil {
		return nil, refusal
	}
	for _, volume := range inventory.Volumes {
		keys = append(keys, volume.KMSKey)
	}
	for _, region := range s.regions {
		cluster.AWS.Region = region
		sets, err := snapshot.List(ctx, cluster)
		if err != nil {
			return nil, err
		}
		for _, set := range sets {
			for _, taken := range set.Snapshots {
				keys = append(keys, taken.SnapshotKMSKey, taken.Shape.KMSKey)
			}
		}
	}
	if len(keys) == 0 { // not even an empty one: there is no volume and no set
		return nil, refusal
	}
	return keys, nil
}

func keysOfRegion(ctx context.Context, cluster volumes.Cluster) (keys []string, err error) {
	found, err := cloud.Volumes(ctx, cloud.EC2(cluster.AWS), cloud.Pattern("tag-key", volumetags.EtcdPrefix+"*"))
	if err != nil {
		return nil, failure.New("cannot find the keys of the etcd volumes in %s: %w", cluster.AWS.Region, err)
	}
	for _, volume := range found {
		keys = append(keys, aws.ToString(volume.KmsKeyId))
	}
	return keys, nil
}
