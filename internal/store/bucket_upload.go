package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/lifeboat/lifeboat/internal/cloud"
)

const (
	// partSize allows 78 GiB in S3's 10,000 parts.
	partSize = 8 << 20
	// partsInFlight bounds the memory of an upload.
	partsInFlight = 3
	// partIdleTimeout lets those parts through a line of 1 Mbit/s.
	partIdleTimeout = 4 * time.Minute
	abortTimeout    = 20 * time.Second
)

// upload sends what is written to it as one object: in one call if it is small, and else in parts.
type upload struct {
	*bucket
	key       string
	lockMode  types.ObjectLockMode
	lockUntil *time.Time

	// partsCtx ends when a part has failed.
	partsCtx context.Context
	sending  *errgroup.Group
	id       *string
	buffer   []byte
	parts    []*types.CompletedPart
	// sums holds the MD5 of each part, one after the other.
	sums []byte
}

func (b *bucket) create(ctx context.Context, key string, lockUntil time.Time, fill func(io.Writer) error) (etag string, err error) {
	u := &upload{bucket: b, key: key}
	if !lockUntil.IsZero() {
		if lockUntil, err = b.atLeastOwnLock(ctx, lockUntil); err != nil {
			return "", err
		}
		u.lockMode, u.lockUntil = types.ObjectLockModeCompliance, &lockUntil
	}
	ctx = cloud.WithIdleTimeout(ctx, partIdleTimeout)
	u.sending, u.partsCtx = errgroup.WithContext(ctx)
	u.sending.SetLimit(partsInFlight)
	err = fill(u)
	if err == nil && u.id != nil {
		err = u.sendPart()
	}
	if unsent := u.sending.Wait(); err == nil {
		err = unsent
	}
	if err == nil {
		etag, err = u.finish(ctx)
	}
	if err != nil && u.id != nil {
		u.abort(ctx)
	}
	if lacksObjectLock(err) {
		err = b.noObjectLock()
	}
	return etag, err
}

// Write sends a full part only once more follows, so the last part is never empty.
func (u *upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(u.buffer) == partSize {
			if err := u.sendPart(); err != nil {
				return 0, err
			}
			u.buffer = make([]byte, 0, partSize)
		}
		n := min(len(rest), partSize-len(u.buffer))
		u.buffer = append(u.buffer, rest[:n]...)
		rest = rest[n:]
	}
	return len(p), nil
}

func (u *upload) begin(ctx context.Context) error {
	input := &s3.CreateMultipartUploadInput{
		Bucket: &u.name, Key: &u.key, ObjectLockMode: u.lockMode, ObjectLockRetainUntilDate: u.lockUntil,
	}
	return u.call(ctx, func(region func(*s3.Options)) error {
		out, err := u.client.CreateMultipartUpload(ctx, input, region)
		if err == nil {
			u.id = out.UploadId
		}
		return err
	})
}

// sendPart starts to send the buffer, and returns the failure of an earlier part.
func (u *upload) sendPart() error {
	ctx := u.partsCtx
	if u.id == nil {
		if err := u.begin(ctx); err != nil {
			return err
		}
	}
	body, sum := u.buffer, md5.Sum(u.buffer)
	part := &types.CompletedPart{PartNumber: aws.Int32(int32(len(u.parts) + 1))}
	u.parts = append(u.parts, part)
	u.sums = append(u.sums, sum[:]...)
	u.sending.Go(func() error {
		return u.call(ctx, func(region func(*s3.Options)) error {
			out, err := u.client.UploadPart(ctx, &s3.UploadPartInput{
				Bucket: &u.name, Key: &u.key, UploadId: u.id, PartNumber: part.PartNumber,
				Body: bytes.NewReader(body), ContentMD5: contentMD5(sum),
			}, region)
			if err == nil {
				part.ETag = out.ETag
			}
			return err
		})
	})
	return context.Cause(ctx)
}

func contentMD5(sum [md5.Size]byte) *string {
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}

// finish makes the object appear. After a lost reply the retry conflicts with its
// own first attempt, and the ETag tells that from someone else's object.
func (u *upload) finish(ctx context.Context) (etag string, err error) {
	last, expected := u.complete, fmt.Sprintf("%x-%d", md5.Sum(u.sums), len(u.parts))
	if u.id == nil {
		last, expected = u.putWhole, fmt.Sprintf("%x", md5.Sum(u.buffer))
	}
	err = u.call(ctx, func(region func(*s3.Options)) (err error) {
		etag, err = last(ctx, region)
		return err
	})
	if errors.Is(err, ErrConflict) || cloud.Code(err) == "NoSuchUpload" {
		found, _ := u.originals(ctx, "", u.key) // If it cannot be listed, the conflict stands.
		if slices.ContainsFunc(found, func(file Original) bool { return file.Key == u.key && file.ETag == expected }) {
			return expected, nil
		}
	}
	return etag, err
}

func (u *upload) putWhole(ctx context.Context, region func(*s3.Options)) (string, error) {
	out, err := u.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &u.name, Key: &u.key, IfNoneMatch: aws.String("*"),
		Body: bytes.NewReader(u.buffer), ContentMD5: contentMD5(md5.Sum(u.buffer)),
		ObjectLockMode: u.lockMode, ObjectLockRetainUntilDate: u.lockUntil,
	}, region)
	if err != nil {
		return "", err
	}
	return bareETag(out.ETag), nil
}

func (u *upload) complete(ctx context.Context, region func(*s3.Options)) (string, error) {
	list := &types.CompletedMultipartUpload{}
	for _, part := range u.parts {
		list.Parts = append(list.Parts, *part)
	}
	out, err := u.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &u.name, Key: &u.key, UploadId: u.id, MultipartUpload: list, IfNoneMatch: aws.String("*"),
	}, region)
	if err != nil {
		return "", err
	}
	return bareETag(out.ETag), nil
}

// abort frees the parts, also after an interrupt. What it cannot free is invisible, and left to the bucket's lifecycle rule.
func (u *upload) abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = u.call(ctx, func(region func(*s3.Options)) error {
		_, err := u.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.name, Key: &u.key, UploadId: u.id}, region)
		return err
	})
}
