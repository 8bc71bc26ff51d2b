package fakeaws

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/xml"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The modes of Object Lock.
const (
	// Compliance lets nobody delete a version or shorten its lock.
	Compliance = "COMPLIANCE"
	// Governance lets those do so who have s3:BypassGovernanceRetention and ask for it.
	Governance = "GOVERNANCE"
)

// Lock is the retention of an object's version. The zero value is none.
type Lock struct {
	Mode  string    `xml:"Mode"`
	Until time.Time `xml:"RetainUntilDate"`
}

var errNoObjectLock = errorf("InvalidRequest", "Bucket is missing Object Lock Configuration")

// protected reports whether the caller must leave a version and its lock alone.
func (q *request) protected(o Object) bool {
	bypass := o.Lock.Mode == Governance && strings.EqualFold(q.http.Header.Get("X-Amz-Bypass-Governance-Retention"), "true")
	return o.Lock.Until.After(time.Now()) && (!bypass || q.authorize(q.objectAccess("s3:BypassGovernanceRetention")) != nil)
}

// requestedLock returns the lock that a new object gets: the request's, or else the bucket's default.
func (q *request) requestedLock() (Lock, error) {
	header := q.http.Header
	mode, date := header.Get("X-Amz-Object-Lock-Mode"), header.Get("X-Amz-Object-Lock-Retain-Until-Date")
	if mode == "" && date == "" {
		if b := q.account.Buckets.get(q.Params["Bucket"]); b.ObjectLock && b.DefaultRetention > 0 {
			return Lock{Compliance, time.Now().Add(b.DefaultRetention)}, nil
		}
		return Lock{}, nil
	}
	until, _ := time.Parse(time.RFC3339, date) // The zero time is refused below.
	lock := Lock{mode, until}
	return lock, q.checkLock(lock)
}

func (q *request) checkLock(lock Lock) error {
	switch {
	case !q.account.versioned(q.Params["Bucket"]):
		return errNoObjectLock
	case !slices.Contains([]string{Compliance, Governance}, lock.Mode):
		return errorf("InvalidArgument", "Unknown wormMode directive.")
	case !lock.Until.After(time.Now()):
		return errorf("InvalidArgument", "The retain until date must be in the future!")
	}
	return q.authorize(q.objectAccess("s3:PutObjectRetention"))
}

// checkDigest verifies Content-MD5. A body that will be locked must come with some checksum.
func (q *request) checkDigest(body []byte, lock Lock) error {
	header := q.http.Header
	sum := md5.Sum(body)
	switch given := header.Get("Content-Md5"); {
	case given != "" && given != base64.StdEncoding.EncodeToString(sum[:]):
		return errorf("BadDigest", "The Content-MD5 you specified did not match what we received.")
	case given == "" && lock.Mode != "" && header.Get(checksumHeader) == "" && header.Get("X-Amz-Trailer") == "":
		return errorf("InvalidRequest", "Content-MD5 OR x-amz-checksum- HTTP header is required for Put Object requests with Object Lock parameters")
	}
	return nil
}

// lockable returns the version whose retention the request is about.
func (q *request) lockable() (Object, error) {
	o, ok := q.object()
	switch {
	case !q.account.versioned(q.Params["Bucket"]):
		return o, errNoObjectLock
	case !ok:
		return o, errNoSuchKey
	}
	return o, nil
}

func getRetention(q *request) error {
	if err := q.authorize(q.objectAccess("s3:GetObjectRetention")); err != nil {
		return err
	}
	o, err := q.lockable()
	if err != nil {
		return err
	}
	if o.Lock.Mode == "" {
		return &Error{
			Code: "NoSuchObjectLockConfiguration", Status: http.StatusNotFound,
			Message: "The specified object does not have a ObjectLock configuration",
		}
	}
	q.out.element("Retention", func() {
		q.out.text("Mode", o.Lock.Mode)
		q.out.time("RetainUntilDate", o.Lock.Until)
	})
	return nil
}

func putRetention(q *request) error {
	var lock Lock
	if err := xml.Unmarshal(q.body, &lock); err != nil {
		return errorf("MalformedXML", "%v", err)
	}
	if err := q.checkLock(lock); err != nil {
		return err
	}
	o, err := q.lockable()
	if err != nil {
		return err
	}
	if weaker := lock.Until.Before(o.Lock.Until) || lock.Mode != o.Lock.Mode; weaker && q.protected(o) {
		return errorf("AccessDenied", "Access Denied because object protected by object lock.")
	}
	versions := q.account.versionsOf(q.objectName())
	versions[slices.IndexFunc(versions, func(v Object) bool { return v.versionID == o.versionID })].Lock = lock
	q.account.setVersions(q.objectName(), versions)
	return nil
}

func getLockConfiguration(q *request) error {
	ask := q.bucketAccess(nil)
	ask.action = "s3:GetBucketObjectLockConfiguration"
	if err := q.authorize(ask); err != nil {
		return err
	}
	b := q.account.Buckets.get(q.Params["Bucket"])
	if !b.ObjectLock {
		return &Error{Code: "ObjectLockConfigurationNotFoundError", Status: http.StatusNotFound, Message: "Object Lock configuration does not exist for this bucket"}
	}
	const day = 24 * time.Hour
	defaultRetention := func() {
		q.out.text("Mode", Compliance)
		q.out.text("Days", strconv.Itoa(int((b.DefaultRetention+day-1)/day)))
	}
	q.out.element("ObjectLockConfiguration", func() {
		q.out.text("ObjectLockEnabled", "Enabled")
		if b.DefaultRetention > 0 {
			q.out.element("Rule", func() { q.out.element("DefaultRetention", defaultRetention) })
		}
	})
	return nil
}
