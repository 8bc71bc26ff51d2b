package fakeaws_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

var bucket = new("state")

func (w world) addBucket() { w.account.Buckets.Add(fakeaws.Bucket{Name: *bucket, Region: home}) }

func (c clients) put(key, body string, ifMatch, ifNoneMatch *string) (*s3.PutObjectOutput, error) {
	return c.s3.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: &key, Body: strings.NewReader(body), IfMatch: ifMatch, IfNoneMatch: ifNoneMatch})
}

func (c clients) get(key string) (string, error) {
	out, err := c.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: &key})
	if err != nil {
		return "", err
	}
	defer out.Body.Close()
	body, err := io.ReadAll(out.Body)
	return string(body), err
}

func (c clients) remove(key string, ifMatch *string) (*s3.DeleteObjectOutput, error) {
	return c.s3.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: &key, IfMatch: ifMatch})
}

// list returns the keys and common prefixes of every page.
func (c clients) list(in s3.ListObjectsV2Input) (names []string) {
	in.Bucket = bucket
	for pages := s3.NewListObjectsV2Paginator(c.s3, &in); pages.HasMorePages(); {
		page := must(pages.NextPage(ctx))
		for _, o := range page.Contents {
			names = append(names, *o.Key)
		}
		for _, p := range page.CommonPrefixes {
			names = append(names, *p.Prefix)
		}
	}
	return names
}

func TestObjectsRoundTripInEveryStyle(t *testing.T) {
	for name, style := range map[string]func(*s3.Options){
		"virtual host":        func(*s3.Options) {},
		"path":                func(o *s3.Options) { o.UsePathStyle = true },
		"AWS's host, chunked": func(o *s3.Options) { o.BaseEndpoint = nil }, // still in process
	} {
		inWorld(t, fakeaws.Settings{}, func(w world) {
			cfg := w.account.Config(user, home)
			cfg.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenSupported
			cfg.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenSupported
			w.s3 = s3.NewFromConfig(cfg, style)
			const key = "a b/+é//?&%.json"
			w.equal(code(w.get(key)), "NoSuchBucket")
			w.addBucket()
			etag := must(w.put(key, name, nil, nil)).ETag
			stored, _ := w.account.Object(*bucket, key)
			w.equal([]string{must(w.get(key)), string(stored.Body)}, []string{name, name})
			head := must(w.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: new(key)}))
			w.equal([]any{*head.ETag, *head.ContentLength}, []any{*etag, int64(len(name))})
			must(w.remove(key, nil))
			w.equal(code(w.get(key)), "NoSuchKey")
			w.equal(code(w.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: new(key)})), "NotFound")
		})
	}
}

func TestConditionalWrites(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.addBucket()
		star := new("*")
		first := must(w.put("lock", "1", nil, star)).ETag
		w.equal(code(w.put("lock", "2", nil, star)), "PreconditionFailed")
		second := must(w.put("lock", "2", first, nil)).ETag
		w.equal(code(w.put("lock", "3", first, nil)), "PreconditionFailed")
		w.equal(code(w.remove("lock", first)), "PreconditionFailed")
		w.equal(code(w.remove("lock", second)), "")
		w.equal(code(w.put("lock", "3", second, nil)), "NoSuchKey")
		w.equal(code(w.remove("lock", star)), "NoSuchKey")
		w.equal(code(w.remove("lock", nil)), "")

		w.account.Configure(func(s *fakeaws.Settings) { s.Unkindness.S3Conflict = 1 })
		w.equal(code(w.put("lock", "4", nil, star)), "ConditionalRequestConflict")
		w.equal(code(w.put("lock", "4", nil, nil)), "")
		w.account.Buckets.Edit(*bucket, func(b *fakeaws.Bucket) { b.IgnoreConditions = true })
		w.equal(code(w.put("lock", "5", nil, star)), "")
	})
}

func TestListObjectsThroughEmptyPages(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{EmptyPage: 1}), func(w world) {
		w.addBucket()
		for _, key := range []string{"p/z", "p/d/2", "p/a", "p/d/1", "q", "p/gone"} {
			w.account.PutObject(*bucket, key, nil)
		}
		w.account.DeleteObject(*bucket, "p/gone")
		w.equal(len(w.account.Objects(*bucket, "p/")), 4)
		w.equal(*must(w.s3.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: bucket})).KeyCount, int32(0))
		w.equal(w.list(s3.ListObjectsV2Input{Prefix: new("p/"), MaxKeys: n(3)}), []string{"p/a", "p/d/1", "p/d/2", "p/z"})
		w.equal(w.list(s3.ListObjectsV2Input{Prefix: new("p/"), Delimiter: new("/"), MaxKeys: n(1)}), []string{"p/a", "p/d/", "p/z"})
		w.equal(w.list(s3.ListObjectsV2Input{StartAfter: new("p/d/2")}), []string{"p/z", "q"})
	})
}

func TestBucketOfAnotherRegionSaysWhereItIs(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.addBucket()
		answer := func(_ any, err error) []any {
			response, _ := errors.AsType[*awshttp.ResponseError](err)
			return []any{response.HTTPStatusCode(), response.Response.Header.Get("X-Amz-Bucket-Region")}
		}
		head := &s3.HeadBucketInput{Bucket: bucket}
		w.equal(answer(w.away().s3.HeadBucket(ctx, head)), []any{301, home})
		w.equal(answer(w.away().get("key")), []any{400, home})
		w.equal(answer(w.s3.HeadBucket(ctx, head, func(o *s3.Options) { o.Credentials = nil })), []any{403, home})
		w.equal(*must(w.s3.HeadBucket(ctx, head)).BucketRegion, home)
	})
}
