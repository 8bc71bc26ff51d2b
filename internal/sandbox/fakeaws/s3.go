package fakeaws

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const bucketRegionHeader = "X-Amz-Bucket-Region"

var s3Operations = map[string]operation{
	"DeleteObject":  changes(deleteObject),
	"PutObject":     changes(putObject),
	"GetObject":     reads(getObject),
	"HeadObject":    reads(getObject),
	"HeadBucket":    reads(func(q *request) error { return q.authorize(q.bucketAccess(nil)) }),
	"ListObjectsV2": reads(listObjects),

	"ListObjectVersions":         reads(listVersions),
	"GetObjectLockConfiguration": reads(getLockConfiguration),
	"GetObjectRetention":         reads(getRetention),
	"PutObjectRetention":         changes(putRetention),
	"CreateMultipartUpload":      changes(createUpload),
	"UploadPart":                 changes(uploadPart),
	"CompleteMultipartUpload":    changes(completeUpload),
	"AbortMultipartUpload":       changes(abortUpload),
}

// objectActions holds the actions on an object, by the method and the sorted names in the query.
var objectActions = map[string]string{
	"GET": "GetObject", "GET versionId": "GetObject",
	"HEAD": "HeadObject", "HEAD versionId": "HeadObject",
	"PUT":    "PutObject",
	"DELETE": "DeleteObject", "DELETE versionId": "DeleteObject",
	"GET retention": "GetObjectRetention", "GET retention versionId": "GetObjectRetention",
	"PUT retention": "PutObjectRetention", "PUT retention versionId": "PutObjectRetention",
	"POST uploads": "CreateMultipartUpload", "PUT partNumber uploadId": "UploadPart",
	"POST uploadId": "CompleteMultipartUpload", "DELETE uploadId": "AbortMultipartUpload",
}

// virtualHost finds the bucket in a host name.
var virtualHost = regexp.MustCompile(`^(.+)\.(?:s3[.-](?:.*\.)?amazonaws\.com|localhost|` + regexp.QuoteMeta(inProcessHost) + `)(?::\d+)?$`)

func (q *request) hostedBucket() string {
	if match := virtualHost.FindStringSubmatch(cmp.Or(q.http.Host, q.http.URL.Host)); match != nil {
		return match[1]
	}
	return ""
}

func routeS3(q *request) error {
	r := q.http
	if err := q.parseParams(r.URL.RawQuery); err != nil {
		return err
	}
	delete(q.Params, "x-id")
	names := slices.Sorted(maps.Keys(q.Params))
	form := strings.Join(append([]string{r.Method}, names...), " ")
	plain := r.Header.Get("X-Amz-Copy-Source") == "" && r.Header.Get("Range") == ""
	bucket, key := q.hostedBucket(), strings.TrimPrefix(r.URL.Path, "/")
	if bucket == "" {
		bucket, key, _ = strings.Cut(key, "/")
	}
	switch {
	case key != "" && plain && objectActions[form] != "":
		q.Action = objectActions[form]
	case key == "" && form == "GET object-lock":
		q.Action = "GetObjectLockConfiguration"
	case key == "" && form == http.MethodHead:
		q.Action = "HeadBucket"
	case key == "" && r.Method == http.MethodGet && slices.Contains(names, "versions"):
		q.Action = "ListObjectVersions"
	case key == "" && r.Method == http.MethodGet && q.Params["list-type"] == "2":
		q.Action = "ListObjectsV2"
	default:
		return errorf("NotImplemented", "The sandbox does not emulate this form of %s %s.", r.Method, r.URL.RequestURI())
	}
	q.Params["Bucket"], q.Params["Key"] = bucket, key
	for _, name := range []string{"If-Match", "If-None-Match"} {
		if value := r.Header.Get(name); value != "" {
			q.Params[name] = value
		}
	}
	return nil
}

// runS3 finds the bucket and checks its region before anything else.
func runS3(q *request) error {
	b := q.account.Buckets.get(q.Params["Bucket"])
	if b == nil {
		return errorf("NoSuchBucket", "The specified bucket does not exist")
	}
	region := cmp.Or(b.Region, "us-east-1")
	q.out.header.Set(bucketRegionHeader, region)
	switch {
	case q.Region == region || q.AccessKey == "":
		return q.op.run(q)
	case q.hostedBucket() != "" && q.http.Method != http.MethodHead:
		return errorf("AuthorizationHeaderMalformed", "The authorization header is malformed; the region '%s' is wrong; expecting '%s'", q.Region, region)
	}
	return errorf("PermanentRedirect", "The bucket you are attempting to access must be addressed using the specified endpoint.")
}

func (q *request) objectAccess(action string) access {
	return access{action: action, arn: "arn:aws:s3:::" + q.Params["Bucket"] + "/" + q.Params["Key"]}
}

func (q *request) bucketAccess(keys map[string]string) access {
	return access{action: "s3:ListBucket", arn: "arn:aws:s3:::" + q.Params["Bucket"], keys: keys}
}

// putAccess is the access of a call that creates an object, or that only prepares to.
func (q *request) putAccess(creates bool) access {
	ask := q.objectAccess("s3:PutObject")
	ask.keys = map[string]string{"s3:ObjectCreationOperation": strconv.FormatBool(creates)}
	if etag := q.Params["If-None-Match"]; etag != "" {
		ask.keys["s3:if-none-match"] = etag
	}
	return ask
}

// object returns the version that the request names, or else the current one.
func (q *request) object() (Object, bool) {
	if q.Params["versionId"] != "" {
		o, ok := q.version()
		return o, ok && !o.deleteMarker
	}
	o, ok := q.account.objects[q.Params["Bucket"]][q.Params["Key"]]
	return o, ok
}

func (o Object) matches(etag string) bool {
	return etag == "*" || strings.Trim(etag, `"`) == strings.Trim(o.ETag, `"`)
}

var (
	errNoSuchKey    = errorf("NoSuchKey", "The specified key does not exist.")
	errPrecondition = errorf("PreconditionFailed", "At least one of the pre-conditions you specified did not hold")
)

func getObject(q *request) error {
	action := "s3:GetObject"
	if q.Params["versionId"] != "" {
		action = "s3:GetObjectVersion"
	}
	if err := q.authorize(q.objectAccess(action)); err != nil {
		return err
	}
	o, ok := q.object()
	if !ok {
		// Only a caller who may list the key is told that it is absent.
		if err := q.authorize(q.bucketAccess(map[string]string{"s3:prefix": q.Params["Key"]})); err != nil {
			return err
		}
		return errNoSuchKey
	}
	if etag := q.Params["If-Match"]; etag != "" && !o.matches(etag) {
		return errPrecondition
	}
	header := q.out.header
	header.Set("ETag", o.ETag)
	if o.matches(q.Params["If-None-Match"]) {
		q.out.status = http.StatusNotModified
		return nil
	}
	header.Set("Last-Modified", o.Modified.UTC().Format(http.TimeFormat))
	header.Set("Content-Type", cmp.Or(o.contentType, "binary/octet-stream"))
	header.Set("Content-Length", strconv.Itoa(len(o.Body)))
	if o.Lock.Mode != "" && q.authorize(q.objectAccess("s3:GetObjectRetention")) == nil {
		header.Set("X-Amz-Object-Lock-Mode", o.Lock.Mode)
		header.Set("X-Amz-Object-Lock-Retain-Until-Date", o.Lock.Until.UTC().Format(time.RFC3339))
	}
	if o.checksum != "" && q.http.Header.Get("X-Amz-Checksum-Mode") == "ENABLED" {
		header.Set(checksumHeader, o.checksum)
	}
	q.out.Write(o.Body)
	return nil
}

const checksumHeader = "X-Amz-Checksum-Crc32"

func putObject(q *request) error {
	if etag := q.Params["If-None-Match"]; etag != "" && etag != "*" {
		return errorf("NotImplemented", "If-None-Match takes only * on a write.")
	}
	if err := q.checkWrite(q.putAccess(true)); err != nil {
		return err
	}
	if err := q.checkHeaders(); err != nil {
		return err
	}
	lock, err := q.requestedLock()
	if err != nil {
		return err
	}
	body, err := q.content(lock)
	if err != nil {
		return err
	}
	header := q.http.Header
	o := Object{Key: q.Params["Key"], Body: body, Lock: lock, contentType: header.Get("Content-Type"), checksum: header.Get(checksumHeader)}
	o = q.account.putObject(q.Params["Bucket"], o)
	q.out.header.Set("ETag", o.ETag)
	q.out.header.Set(versionHeader, o.versionID)
	return nil
}

// content returns the bytes that the request uploads, which are to be kept under lock.
func (q *request) content(lock Lock) (body []byte, err error) {
	body = q.body
	if strings.Contains(q.http.Header.Get("Content-Encoding"), "aws-chunked") {
		if body, err = io.ReadAll(httputil.NewChunkedReader(bytes.NewReader(body))); err != nil {
			return nil, errorf("IncompleteBody", "The chunked body is malformed: %v", err)
		}
	}
	return body, q.checkDigest(body, lock)
}

func deleteObject(q *request) error {
	if q.Params["versionId"] != "" {
		return deleteVersion(q)
	}
	if err := q.checkWrite(q.objectAccess("s3:DeleteObject")); err != nil {
		return err
	}
	q.account.addVersion(q.Params["Bucket"], Object{Key: q.Params["Key"], deleteMarker: true})
	q.out.status = http.StatusNoContent
	return nil
}

// checkWrite applies the permissions and the conditions of a put or a delete.
func (q *request) checkWrite(ask access) error {
	a, match, create := q.account, q.Params["If-Match"], q.Params["If-None-Match"] != ""
	accesses := []access{ask}
	if match != "" && match != "*" {
		accesses = append(accesses, q.objectAccess("s3:GetObject"))
	}
	if err := q.authorize(accesses...); err != nil {
		return err
	}
	switch o, exists := q.object(); {
	case match == "" && !create || a.Buckets.get(q.Params["Bucket"]).IgnoreConditions:
	case q.unlucky(a.settings.Unkindness.S3Conflict):
		return errorf("ConditionalRequestConflict", "A conflicting operation occurred. Retry the request.")
	case match != "" && !exists:
		return errNoSuchKey
	case match != "" && !o.matches(match), create && exists:
		return errPrecondition
	}
	return nil
}
