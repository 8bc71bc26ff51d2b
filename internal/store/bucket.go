package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// bucket is a store in S3, in whichever region the bucket is.
type bucket struct {
	name   string
	client *s3.Client
	region atomic.Pointer[string]
	// demandsEncryption is set once a write has succeeded only with the encryption header.
	demandsEncryption atomic.Bool
}

func newBucket(name string, cfg aws.Config) *bucket {
	b := &bucket{name: name, client: newClient(cfg)}
	region := b.client.Options().Region
	if region == "" {
		region = "us-east-1" // any region will name the right one
	}
	b.region.Store(&region)
	return b
}

// call runs request, and once more in the bucket's own region if S3 names another.
func (b *bucket) call(ctx context.Context, request func(func(*s3.Options)) error) error {
	asked := *b.region.Load()
	err := request(func(o *s3.Options) { o.Region = asked })
	if status := cloud.Status(err); status == http.StatusMovedPermanently || status == http.StatusBadRequest {
		if region := b.homeRegion(ctx, asked, err); region != "" && region != asked {
			b.region.Store(&region)
			err = request(func(o *s3.Options) { o.Region = region })
		}
	}
	switch cloud.Code(err) {
	case "NoSuchBucket":
		return fmt.Errorf("bucket %s %w", b.name, ErrNoStore)
	case "NoSuchKey":
		return ErrNotFound
	case "PreconditionFailed":
		return ErrConflict
	}
	return err
}

func (b *bucket) homeRegion(ctx context.Context, asked string, err error) string {
	if region := regionHeader(err); region != "" {
		return region
	}
	head, err := b.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.name}, func(o *s3.Options) { o.Region = asked })
	if err != nil {
		return regionHeader(err)
	}
	return aws.ToString(head.BucketRegion)
}

func regionHeader(err error) string {
	var response *smithyhttp.ResponseError
	if cloud.Status(err) != 0 && errors.As(err, &response) {
		return response.Response.Header.Get("X-Amz-Bucket-Region")
	}
	return ""
}

func (b *bucket) open(ctx context.Context, key string) (body io.ReadCloser, version Version, err error) {
	err = b.call(ctx, func(region func(*s3.Options)) error {
		object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key}, region)
		if err == nil {
			body, version = object.Body, Version(aws.ToString(object.ETag))
		}
		return err
	})
	return body, version, err
}

// write sends no encryption header unless one is asked for, so that the bucket's
// default applies. If that is denied it sends AES256, as kops does.
func (b *bucket) write(ctx context.Context, key string, body []byte, over Version) (Version, error) {
	headers := Headers()
	if b.demandsEncryption.Load() {
		headers.Encryption = types.ServerSideEncryptionAes256
	}
	version, err := b.put(ctx, key, body, over, headers)
	if !headers.mayNeedEncryption(err) {
		return version, err
	}
	headers.Encryption = types.ServerSideEncryptionAes256
	version, err = b.put(ctx, key, body, over, headers)
	switch {
	case err == nil:
		b.demandsEncryption.Store(true)
	case cloud.Denied(err):
		err = fmt.Errorf("%w (if the bucket's policy demands a KMS key or an ACL, set %s or %s)", err, EncryptionVariable, ACLVariable)
	}
	return version, err
}

func (b *bucket) put(ctx context.Context, key string, body []byte, over Version, headers WriteHeaders) (version Version, err error) {
	err = b.call(ctx, func(region func(*s3.Options)) error {
		sum := md5.Sum(body) // a bucket with Object Lock takes no write without a checksum
		input := &s3.PutObjectInput{
			Bucket: &b.name, Key: &key, Body: bytes.NewReader(body), ContentMD5: aws.String(base64.StdEncoding.EncodeToString(sum[:])),
			ACL: headers.ACL, ServerSideEncryption: headers.Encryption, SSEKMSKeyId: headers.KMSKey,
		}
		switch over {
		case anyVersion:
		case Absent:
			input.IfNoneMatch = aws.String("*")
		default:
			input.IfMatch = aws.String(string(over))
		}
		object, err := b.client.PutObject(ctx, input, region)
		if err == nil {
			version = Version(aws.ToString(object.ETag))
		}
		return err
	})
	if errors.Is(err, ErrNotFound) { // S3's answer to If-Match on a deleted file
		err = ErrConflict
	}
	return version, err
}

func (b *bucket) list(ctx context.Context, dir string) (entries []Entry, err error) {
	prefix := strings.TrimPrefix(dir+"/", "/")
	err = b.call(ctx, func(region func(*s3.Options)) error {
		files, err := b.currentVersions(ctx, prefix, region)
		entries = lists.Map(files, func(file Original) Entry { return file.Entry })
		return err
	})
	return entries, err
}

func (b *bucket) remove(ctx context.Context, key string) error {
	return b.call(ctx, func(region func(*s3.Options)) error {
		_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key}, region)
		return err
	})
}
