package store

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
)

func (b *bucket) originals(ctx context.Context, dir, prefix string) (files []Original, err error) {
	prefix = strings.TrimPrefix(dir+"/", "/") + prefix
	err = b.call(ctx, func(region func(*s3.Options)) error {
		files, err = b.firstVersions(ctx, prefix, region)
		if cloud.Denied(err) || cloud.Status(err) == http.StatusNotImplemented {
			files, err = b.currentVersions(ctx, prefix, region)
		}
		return err
	})
	return files, err
}

func (b *bucket) firstVersions(ctx context.Context, prefix string, region func(*s3.Options)) ([]Original, error) {
	first, deleted := map[string]Original{}, map[string]bool{}
	pages := s3.NewListObjectVersionsPaginator(b.client, &s3.ListObjectVersionsInput{Bucket: &b.name, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx, region)
		if err != nil {
			return nil, err
		}
		for _, marker := range page.DeleteMarkers {
			if aws.ToBool(marker.IsLatest) {
				deleted[aws.ToString(marker.Key)] = true
			}
		}
		for _, version := range page.Versions { // S3 lists a key's versions newest first.
			file := originalOf(version)
			_, file.Replaced = first[file.Key]
			first[file.Key] = file
		}
	}
	var files []Original
	for _, key := range slices.Sorted(maps.Keys(first)) {
		file := first[key]
		file.Deleted = deleted[key]
		files = append(files, file)
	}
	return files, nil
}

func originalOf(version types.ObjectVersion) Original {
	return Original{
		Entry:     Entry{aws.ToString(version.Key), aws.ToInt64(version.Size), aws.ToTime(version.LastModified)},
		ETag:      bareETag(version.ETag),
		versionID: aws.ToString(version.VersionId),
	}
}

func bareETag(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func (b *bucket) currentVersions(ctx context.Context, prefix string, region func(*s3.Options)) (files []Original, err error) {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx, region)
		if err != nil {
			return nil, err
		}
		for _, o := range page.Contents {
			files = append(files, originalOf(types.ObjectVersion{Key: o.Key, Size: o.Size, LastModified: o.LastModified, ETag: o.ETag}))
		}
	}
	return files, nil
}

// hiddenVersion names the version only where it is not the current one, since that takes a further permission.
func (o Original) hiddenVersion() *string {
	if o.Replaced || o.Deleted {
		return &o.versionID
	}
	return nil
}

func (b *bucket) openOriginal(ctx context.Context, key string, file Original) (body io.ReadCloser, err error) {
	input := &s3.GetObjectInput{Bucket: &b.name, Key: &key, VersionId: file.hiddenVersion()}
	if file.ETag != "" {
		input.IfMatch = aws.String(`"` + file.ETag + `"`)
	}
	err = b.call(ctx, func(region func(*s3.Options)) error {
		object, err := b.client.GetObject(ctx, input, region)
		if err == nil {
			body = object.Body
		}
		return err
	})
	return body, err
}

func (b *bucket) lockOf(ctx context.Context, key string, file Original) (lock Lock, err error) {
	input := &s3.GetObjectRetentionInput{Bucket: &b.name, Key: &key, VersionId: file.hiddenVersion()}
	err = b.call(ctx, func(region func(*s3.Options)) error {
		out, err := b.client.GetObjectRetention(ctx, input, region)
		switch {
		case lacksObjectLock(err) || cloud.Code(err) == "NoSuchObjectLockConfiguration":
			return nil
		case err == nil && out.Retention != nil:
			lock = Lock{strings.ToLower(string(out.Retention.Mode)), aws.ToTime(out.Retention.RetainUntilDate)}
		}
		return err
	})
	return lock, err
}

// lacksObjectLock goes by the text, because S3 gives this failure no code of its own.
func lacksObjectLock(err error) bool {
	return cloud.Code(err) == "InvalidRequest" && strings.Contains(strings.ReplaceAll(err.Error(), " ", ""), "missingObjectLock")
}
