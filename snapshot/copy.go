package snapshot

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// CopyOptions say where a set is copied to.
type CopyOptions struct {
	Region string
	// KMSKey is the id, alias or ARN of a key in Region. Without one, EC2
	// encrypts the copy of an encrypted snapshot with that region's default key.
	KMSKey string
}

var regionName = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`)

// Validate refuses options that no set of the cluster could be copied with.
func (o CopyOptions) Validate(cluster volumes.Cluster) error {
	o = o.trimmed()
	key := strings.Split(o.KMSKey, ":")
	switch {
	case !regionName.MatchString(o.Region):
		return failure.Usage("%q is not a region to copy to", o.Region).Next("Name one such as us-west-2.")
	case o.Region == cluster.AWS.Region:
		return failure.Usage("the sets are in %s already", o.Region).
			Next("Name another region. To copy a set home, give the region that has it as --region.")
	case len(key) > 3 && key[0] == "arn" && key[3] != o.Region:
		return failure.Usage("key %s is in %s, and cannot encrypt a copy in %s", o.KMSKey, key[3], o.Region).Next("Name a key in %s.", o.Region)
	}
	return nil
}

func (o CopyOptions) trimmed() CopyOptions {
	return CopyOptions{strings.ToLower(strings.TrimSpace(o.Region)), strings.TrimSpace(o.KMSKey)}
}

// Copy copies a set to another region, and waits for the copies to complete.
// There the set has the same id, time, label, pin and verdict. Only snapshots
// that the region lacks are copied, so Copy can be repeated after any failure.
//
// Once any snapshot is there the set is returned as it is in that region, with
// an error or without. The copy of a partial set is partial, and no error.
func Copy(ctx context.Context, target volumes.Target, set *Set, options CopyOptions) (*Set, error) {
	cluster := open.ViewOf(target)
	if err := options.Validate(cluster.Address()); err != nil {
		return nil, err
	}
	if err := set.copyable(cluster); err != nil {
		return nil, err
	}
	options = options.trimmed()
	there, step := cluster.In(options.Region), progress.Of(cluster, "copy")
	present, err := copiesOf(ctx, there, set)
	if err != nil {
		return nil, err
	}
	var requests []*request
	for _, one := range set.Snapshots {
		if !slices.ContainsFunc(present, func(other Snapshot) bool { return other.Member == one.Member && !other.failed() && !other.Archived }) {
			requests = append(requests, copyRequest(cloud.EC2(there.AWS), set, one, options.KMSKey))
		}
	}
	step.Say("set %s: %d of %d snapshots to copy to %s", set.ID, len(requests), len(set.Snapshots), options.Region)
	send := func(requests []*request) {
		for _, r := range requests {
			r.send(ctx, step, func() {})
		}
	}
	send(requests)
	settle(ctx, there, step, requests, ids(present), send)
	snapshots := append(present, made(requests)...)
	if len(snapshots) == 0 {
		return nil, copyFailure(set, options, shortfall(nil, requests))
	}
	holdManifest(ctx, cluster.Cluster, step, set.ID, options.Region)
	copied, err := await(ctx, there, step, snapshots)
	if err != nil {
		return copied, err
	}
	return copied, copyFailure(set, options, shortfall(copied, requests))
}

func (s *Set) copyable(cluster *open.View) error {
	if err := s.usable(cluster); err != nil {
		return err
	}
	for _, one := range s.Snapshots {
		switch {
		case one.Archived:
			return failure.Refused("set %s cannot be copied: snapshot %s is archived", s.ID, one.SnapshotID).
				Next("Bring it back with `aws ec2 restore-snapshot-tier`, which takes up to 72 hours, or choose another set.")
		case !one.completed():
			return failure.Refused("set %s cannot be copied: the state of snapshot %s is %s", s.ID, one.SnapshotID, one.State).
				Next("Choose a set that `lifeboat list` shows as complete.")
		}
	}
	return nil
}

// copiesOf returns the snapshots that a set has in there's region.
func copiesOf(ctx context.Context, there *open.Cluster, set *Set) ([]Snapshot, error) {
	found, err := findSets(ctx, there, set.ID)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0].all(), found[0].usable(there)
}

func copyRequest(client *ec2.Client, set *Set, source Snapshot, key string) *request {
	mark := *source.stamp
	mark.CopiedFrom, mark.Started, mark.Pinned, mark.Accepted = set.Region, source.Time, set.Pinned, set.accepted
	r := &request{stamp: &mark}
	_, r.user = snapshottags.Split(source.Tags, set.Cluster)
	r.call = func(ctx context.Context, description *string, tags []types.TagSpecification) (*string, error) {
		input := &ec2.CopySnapshotInput{SourceRegion: &set.Region, SourceSnapshotId: &source.SnapshotID, Description: description, TagSpecifications: tags}
		if key != "" {
			input.Encrypted, input.KmsKeyId = aws.Bool(true), &key
		}
		reply, err := client.CopySnapshot(ctx, input, noRetry)
		if err != nil {
			return nil, err
		}
		return reply.SnapshotId, nil
	}
	return r
}

// holdManifest keeps the manifest from going with the original.
func holdManifest(ctx context.Context, cluster *open.Cluster, step progress.Step, set, region string) {
	if !cluster.HasStore() {
		return
	}
	if err := withStore(ctx, cluster, func(ctx context.Context, s *store.Store) error { return manifest.Hold(ctx, s, set, region) }); err != nil {
		step.Warn("the manifest of set %s does not know of the copy, and will go with the original: %s", set, cloud.Brief(err))
	}
}

func copyFailure(set *Set, options CopyOptions, cause error) error {
	if cause == nil {
		return nil
	}
	return failure.New("set %s was not copied to %s: %w", set.ID, options.Region, cause).
		Next("The set in %s is unharmed. Remove the cause, often a KMS key that cannot be used, and repeat the copy: it adds only what is missing.", set.Region)
}
