package fakeaws_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func (c clients) putLocked(key string, mode types.ObjectLockMode, d time.Duration) (*s3.PutObjectOutput, error) {
	return c.s3.PutObject(ctx, &s3.PutObjectInput{
		Bucket: bucket, Key: &key, Body: strings.NewReader("kept"), ChecksumAlgorithm: types.ChecksumAlgorithmCrc32,
		ObjectLockMode: mode, ObjectLockRetainUntilDate: new(time.Now().Add(d)),
	})
}

func (c clients) removeVersion(version *string, bypass bool) (*s3.DeleteObjectOutput, error) {
	return c.s3.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: new("a"), VersionId: version, BypassGovernanceRetention: &bypass})
}

func TestALockedVersionOutlastsEveryDeleteUntilItsDate(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.account.Buckets.Add(fakeaws.Bucket{Name: *bucket, Region: home, ObjectLock: true})
		version := must(w.putLocked("a", types.ObjectLockModeCompliance, time.Hour)).VersionId
		w.equal(code(w.removeVersion(version, true)), "AccessDenied")
		shorter := &types.ObjectLockRetention{Mode: types.ObjectLockRetentionModeCompliance, RetainUntilDate: new(time.Now().Add(time.Minute))}
		w.equal(code(w.s3.PutObjectRetention(ctx, &s3.PutObjectRetentionInput{Bucket: bucket, Key: new("a"), Retention: shorter})), "AccessDenied")

		must(w.put("a", "other", nil, nil))
		must(w.remove("a", nil))
		w.equal(code(w.get("a")), "NoSuchKey")
		var sizes []int64
		markers := 0
		for pages := s3.NewListObjectVersionsPaginator(w.s3, &s3.ListObjectVersionsInput{Bucket: bucket, MaxKeys: new(int32(1))}); pages.HasMorePages(); {
			page := must(pages.NextPage(ctx))
			markers += len(page.DeleteMarkers)
			for _, v := range page.Versions {
				sizes = append(sizes, *v.Size)
			}
		}
		w.equal(markers, 1)
		w.equal(sizes, []int64{5, 4})

		pass(time.Hour)
		must(w.removeVersion(version, false))
		w.equal(code(w.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: new("a"), VersionId: version})), "NoSuchKey")
	})
}

func TestGovernanceYieldsOnlyToThoseWhoMayBypassIt(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.account.Buckets.Add(fakeaws.Bucket{Name: *bucket, Region: home, ObjectLock: true})
		version := must(w.putLocked("a", types.ObjectLockModeGovernance, time.Hour)).VersionId
		w.equal(code(w.removeVersion(version, false)), "AccessDenied")
		w.account.Deny("", "s3:BypassGovernanceRetention")
		w.equal(code(w.removeVersion(version, true)), "AccessDenied")
		w.account.Deny("")
		must(w.removeVersion(version, true))
	})
}

func TestALockNeedsABucketWithObjectLock(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.addBucket()
		w.equal(code(w.putLocked("a", types.ObjectLockModeCompliance, time.Hour)), "InvalidRequest")
	})
}

func TestAMultipartUploadAppearsOnlyWhenComplete(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.addBucket()
		id := must(w.s3.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: bucket, Key: new("big")})).UploadId
		part := func(number int32, size int) types.CompletedPart {
			in := &s3.UploadPartInput{Bucket: bucket, Key: new("big"), UploadId: id, PartNumber: &number, Body: bytes.NewReader(make([]byte, size))}
			return types.CompletedPart{PartNumber: &number, ETag: must(w.s3.UploadPart(ctx, in)).ETag}
		}
		complete := func(parts ...types.CompletedPart) string {
			return code(w.s3.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
				Bucket: bucket, Key: new("big"), UploadId: id, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
			}))
		}
		first, second, third := part(1, 5<<20), part(2, 1), part(3, 1)
		w.equal(code(w.get("big")), "NoSuchKey")
		w.equal(complete(first, second, third), "EntityTooSmall")
		w.equal(complete(first, first), "InvalidPartOrder")
		w.equal(complete(first, third), "")
		w.equal(len(must(w.get("big"))), 5<<20+1)
		w.equal(complete(first, third), "NoSuchUpload")
	})
}
