package rebuild

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/mkfs"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/snapshot"
)

const (
	// lockFile keeps one import from deleting another's snapshots as leftovers.
	lockFile = "import-lock.json"
	// idleMinutes is how soon EBS gives up a snapshot whose import was killed. It is the least that EBS allows.
	idleMinutes = 10
)

// uploading is one run of Execute.
type uploading struct {
	*Import
	step   progress.Step
	client *ebs.Client
	// started holds the ids of the snapshots, in the order of the stamps.
	started []string
}

// Execute uploads the set, unless an earlier import has, and reads it back. The
// set is complete only after that. Execute deletes what killed imports left
// behind and, if it fails, what it has made itself.
func (i *Import) Execute(ctx context.Context) (*snapshot.Set, error) {
	u := &uploading{Import: i, step: progress.Of(i.cluster, "import"), client: cloud.EBS(i.cluster.AWS)}
	if i.set.ID != i.stamps[0].Set {
		return u.reuse(ctx)
	}
	// This call has no dry run. It comes first so that a role which may not make it changes nothing.
	if err := u.start(ctx, i.stamps[0]); err != nil {
		return nil, explainDenied(err)
	}
	set, err := u.run(ctx)
	if err != nil {
		return nil, u.giveUp(ctx, err)
	}
	return set, nil
}

// reuse takes the set of an earlier import, which may have been killed before it read the set back.
func (u *uploading) reuse(ctx context.Context) (*snapshot.Set, error) {
	u.step.Say("set %s was imported from the same data, so nothing is uploaded", u.set.ID)
	if u.set.State == snapshot.Complete {
		return u.set, u.Close()
	}
	u.started = snapshotIDs(u.set)
	set, err := u.validate(ctx, u.set)
	if err != nil {
		return nil, u.giveUp(ctx, err)
	}
	return set, nil
}

func (u *uploading) run(ctx context.Context) (*snapshot.Set, error) {
	held, err := lock.Acquire(ctx, u.store, lockFile, cloud.Caller(ctx, u.cluster.AWS), "the import of set "+u.set.ID, func(r lock.Record) {
		u.step.Say("%s has the lock for %s; watching for up to %s to see whether that run is alive", r.Holder, r.Purpose, lock.Lease)
	})
	if err != nil {
		return nil, err
	}
	defer held.Release()
	u.removeLeftovers(held.Context())
	if err := u.uploadAll(ctx); err != nil {
		return nil, err
	}
	set, err := u.await(ctx)
	if err != nil {
		return nil, err
	}
	return u.validate(ctx, set)
}

func (u *uploading) uploadAll(ctx context.Context) error {
	next := 0
	for _, etcd := range u.etcds {
		fresh, err := newGeneration(etcd, u.contents[etcd.name].database, u.set.Import.Revision)
		if err != nil {
			return err
		}
		for _, member := range etcd.members {
			if next == len(u.started) {
				if err := u.start(ctx, u.stamps[next]); err != nil {
					return err
				}
			}
			if err := u.upload(ctx, fresh, next); err != nil {
				return fmt.Errorf("upload the volume of %s: %w", member, err)
			}
			next++
		}
	}
	return nil
}

func (u *uploading) start(ctx context.Context, stamp *snapshottags.Stamp) error {
	_, user := snapshottags.Split(u.set.Snapshots[len(u.started)].Tags, stamp.Cluster)
	tags := stamp.NewTags(user)
	input := &ebs.StartSnapshotInput{
		VolumeSize:  aws.Int64(int64(stamp.Shape.SizeGiB)),
		Description: aws.String(stamp.Description()),
		Timeout:     aws.Int32(idleMinutes),
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		input.Tags = append(input.Tags, types.Tag{Key: aws.String(key), Value: aws.String(tags[key])})
	}
	if stamp.Shape.Encrypted {
		input.Encrypted = aws.Bool(true)
	}
	if stamp.Shape.KMSKey != "" {
		input.KmsKeyArn = &stamp.Shape.KMSKey
	}
	reply, err := u.client.StartSnapshot(ctx, input) // the SDK's client token makes its retries safe
	if err != nil {
		return fmt.Errorf("start the snapshot of %s: %w", stamp.Member, err)
	}
	u.started = append(u.started, aws.ToString(reply.SnapshotId))
	return nil
}

// upload builds the volume of the n-th member, and writes it into that member's snapshot.
func (u *uploading) upload(ctx context.Context, fresh generation, n int) (err error) {
	stamp, root := u.stamps[n], u.scratch.Path("volume")
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	name := kops.NodeName(stamp.Member.Etcd, stamp.Member.Name)
	node := fresh.nodes[slices.IndexFunc(fresh.nodes, func(node kops.Node) bool { return node.Name == name })]
	if err := fresh.writeVolume(root, node); err != nil {
		return err
	}
	image, err := mkfs.Build(os.DirFS(root), int64(stamp.Shape.SizeGiB)<<30)
	if err != nil {
		return err
	}
	defer image.Close()
	var sent atomic.Int64
	return blocks.Upload(ctx, u.client, u.started[n], image, func(size, total int64) {
		u.step.Count(int(sent.Add(size)>>20), int(total>>20), "uploading %s, member %d of %d, in MiB", stamp.Member, n+1, len(u.stamps))
	})
}

// giveUp deletes the snapshots of a failed import, even after ctx has ended.
func (u *uploading) giveUp(ctx context.Context, cause error) error {
	left := "nothing was left behind"
	if err := u.deleteSnapshots(context.WithoutCancel(ctx), u.started); err != nil {
		left = "the next import deletes what it left behind"
	}
	switch {
	case outOfSpace(cause):
		return noSpace(cause)
	case failure.Kind(cause) != nil:
		return cause
	}
	return failure.New("the import stopped, and %s: %w", left, cause).Next("The cluster was not touched. Fix the cause, and run the same command again.")
}
