package rebuild

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/mkfs"
	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
)

const (
	// idleMinutes is how soon EBS gives up a snapshot whose import was killed. It is the least that EBS allows.
	idleMinutes = 10
	// cleanUpLimit is how long an import that failed, or was interrupted, tries to delete its snapshots.
	cleanUpLimit = 30 * time.Second
)

// uploading is one run of Execute.
type uploading struct {
	*Import
	step   progress.Step
	client *ebs.Client
	// started holds the ids of the snapshots, in the order of the stamps. It has "" for one that did not start.
	started []string
}

// Execute uploads the set, unless an earlier import has, and reads it back. The
// set is complete only after that. Execute deletes what killed imports left
// behind and, if it fails, what it has made itself. The caller holds the cluster's lock.
func (i *Import) Execute(ctx context.Context) (*snapshot.Set, error) {
	u := &uploading{Import: i, step: progress.Of(i.Cluster, "import"), client: cloud.EBS(i.Cluster.AWS)}
	if i.Earlier != nil {
		return u.reuse(ctx)
	}
	u.removeLeftovers(ctx)
	set, err := u.run(ctx)
	if err != nil {
		return nil, u.giveUp(ctx, err)
	}
	return set, nil
}

// reuse takes the set of an earlier import, which may have been killed before it read the set back.
func (u *uploading) reuse(ctx context.Context) (*snapshot.Set, error) {
	u.step.Say("set %s was imported from the same data, so nothing is uploaded", u.Stamp.Set)
	if u.Earlier.State == snapshot.Complete {
		return u.Earlier, u.Close()
	}
	u.started = snapshotIDs(u.Earlier)
	set, err := u.validate(ctx, u.Earlier)
	if err != nil {
		return nil, u.giveUp(ctx, err)
	}
	return set, nil
}

func (u *uploading) run(ctx context.Context) (*snapshot.Set, error) {
	if err := u.upload(ctx); err != nil {
		return nil, err
	}
	set, err := u.await(ctx)
	if err != nil {
		return nil, err
	}
	return u.validate(ctx, set)
}

// upload builds the members' volumes, and writes each into a snapshot, all at once.
func (u *uploading) upload(ctx context.Context) error {
	images, err := u.build(ctx)
	defer images.close()
	if err != nil {
		return err
	}
	u.started = make([]string, len(u.members))
	if err := wait.Each(u.members, func(n int, _ memberVolume) error { return u.start(ctx, n) }); err != nil {
		return explainDenied(err) // the call has no dry run, so the preflight could not try it
	}
	var total int64
	for _, image := range images {
		total += blocks.UploadSize(image)
	}
	var counting sync.Mutex
	var sent int64
	uploader := blocks.NewUploader(u.client, func(size int64) {
		counting.Lock()
		defer counting.Unlock()
		sent += size
		u.step.Count(int(sent>>20), int(total>>20), "uploading %s, in MiB", text.Count(len(images), "volume"))
	})
	return wait.Limited(ctx, len(images), images, func(ctx context.Context, n int, image *mkfs.Image) error {
		if err := uploader.Upload(ctx, u.started[n], image); err != nil {
			return fmt.Errorf("upload the volume of %s: %w", u.members[n].Member, err)
		}
		return nil
	})
}

// start begins the snapshot of the n-th member.
func (u *uploading) start(ctx context.Context, n int) error {
	stamp := u.members[n]
	tags := stamp.NewTags(stamp.userTags)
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
	if arn.IsARN(stamp.Shape.KMSKey) { // With a key in any other form, the volume is encrypted again when it is made.
		input.KmsKeyArn = &stamp.Shape.KMSKey
	}
	reply, err := u.client.StartSnapshot(ctx, input) // the SDK's client token makes its retries safe
	if err != nil {
		return fmt.Errorf("start the snapshot of %s: %w", stamp.Member, err)
	}
	u.started[n] = aws.ToString(reply.SnapshotId)
	return nil
}

// giveUp deletes the snapshots of a failed import, even after ctx has ended.
func (u *uploading) giveUp(ctx context.Context, cause error) error {
	left := "nothing was left behind"
	made := slices.DeleteFunc(u.started, func(id string) bool { return id == "" })
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
	defer cancel()
	if err := u.deleteSnapshots(cloud.WithNewSnapshots(ctx, made...), made); err != nil || ctx.Err() != nil {
		left = "the next import deletes what it left behind"
	}
	switch {
	case scratch.IsFull(cause):
		return noSpace(cause)
	case failure.Kind(cause) != nil:
		return cause
	}
	return failure.New("the import stopped, and %s: %w", left, cause).Next("The cluster was not touched. Fix the cause, and run the same command again.")
}
