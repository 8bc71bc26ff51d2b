package snapshot

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// lag is how long EC2 is given to show a snapshot that it has made.
const lag = time.Minute

func tag(ctx context.Context, client *ec2.Client, snapshots []string, tags map[string]string) error {
	if len(snapshots) == 0 {
		return nil
	}
	return onceVisible(ctx, func() error {
		_, err := client.CreateTags(ctx, &ec2.CreateTagsInput{Resources: snapshots, Tags: cloud.TagList(tags)})
		return err
	})
}

// onceVisible repeats a call while EC2 denies knowing a snapshot, which it may
// do for a new one even after it has listed it.
func onceVisible(ctx context.Context, call func() error) (err error) {
	waitErr := wait.Poll(ctx, lag/4, 2*time.Second, func() (bool, error) {
		err = call()
		return !cloud.NotFound(err), nil
	})
	if waitErr != nil && !errors.Is(waitErr, wait.ErrTimeout) {
		return waitErr
	}
	return err
}
