package store

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat/lifeboat/internal/cloud"
)

// atLeastOwnLock returns until, or the end of the bucket's default lock if that is later.
// S3 lets the lock of an upload take the place of the default, even if it is shorter.
func (b *bucket) atLeastOwnLock(ctx context.Context, until time.Time) (time.Time, error) {
	var out *s3.GetObjectLockConfigurationOutput
	err := b.call(ctx, func(region func(*s3.Options)) (err error) {
		out, err = b.client.GetObjectLockConfiguration(ctx, &s3.GetObjectLockConfigurationInput{Bucket: &b.name}, region)
		return err
	})
	switch {
	case cloud.Code(err) == "ObjectLockConfigurationNotFoundError":
		return until, b.noObjectLock()
	case err != nil:
		return until, fmt.Errorf("the bucket's own lock, which must not be shortened, cannot be read: %w", err)
	case out.ObjectLockConfiguration == nil || out.ObjectLockConfiguration.Rule == nil || out.ObjectLockConfiguration.Rule.DefaultRetention == nil:
		return until, nil
	}
	period := out.ObjectLockConfiguration.Rule.DefaultRetention
	own := time.Now().UTC().AddDate(int(aws.ToInt32(period.Years)), 0, int(aws.ToInt32(period.Days))).Truncate(time.Second).Add(time.Second)
	if own.After(until) {
		return own, nil
	}
	return until, nil
}

func (b *bucket) noObjectLock() error {
	return fmt.Errorf("bucket %s has no Object Lock: %w", b.name, ErrNoObjectLock)
}
