package fakeaws

import (
	"crypto/md5"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
)

// S3's limits on a multipart upload. The last part may be smaller.
const (
	minPart  = 5 << 20
	maxParts = 10000
)

// multipart is a multipart upload that is neither completed nor aborted.
type multipart struct {
	name  objectName
	lock  Lock
	parts map[int32]Object
}

// Uploads counts the multipart uploads that are neither completed nor aborted.
func (a *Account) Uploads() int {
	a.lock()
	defer a.unlock()
	return len(a.uploads)
}

func createUpload(q *request) error {
	if err := q.authorize(q.putAccess(false)); err != nil {
		return err
	}
	lock, err := q.requestedLock()
	if err != nil {
		return err
	}
	id := q.account.newID("upload-")
	q.account.uploads[id] = &multipart{q.objectName(), lock, map[int32]Object{}}
	q.out.element("InitiateMultipartUploadResult", func() { q.out.text("UploadId", id) })
	return nil
}

func (q *request) upload(ask access) (*multipart, error) {
	if err := q.authorize(ask); err != nil {
		return nil, err
	}
	if u := q.account.uploads[q.Params["uploadId"]]; u != nil && u.name == q.objectName() {
		return u, nil
	}
	return nil, &Error{Code: "NoSuchUpload", Message: "The specified upload does not exist.", Status: http.StatusNotFound}
}

func uploadPart(q *request) error {
	u, err := q.upload(q.putAccess(false))
	if err != nil {
		return err
	}
	number, err := q.bounded("partNumber", 0, 1, maxParts)
	if err != nil {
		return err
	}
	body, err := q.content(u.lock)
	if err != nil {
		return err
	}
	u.parts[number] = Object{Body: body, ETag: etagOf(body)}
	q.out.header.Set("ETag", u.parts[number].ETag)
	return nil
}

func completeUpload(q *request) error {
	u, err := q.upload(q.putAccess(true))
	if err != nil {
		return err
	}
	o, err := u.join(q.body)
	if err != nil {
		return err
	}
	if err := q.checkWrite(q.putAccess(true)); err != nil {
		return err
	}
	delete(q.account.uploads, q.Params["uploadId"])
	q.out.header.Set(versionHeader, q.account.addVersion(u.name.bucket, o).versionID)
	q.out.element("CompleteMultipartUploadResult", func() { q.out.text("ETag", o.ETag) })
	return nil
}

// join returns the object that the parts listed in a request's body make.
func (u *multipart) join(body []byte) (Object, error) {
	var list struct {
		Part []struct {
			PartNumber int32
			ETag       string
		}
	}
	if err := xml.Unmarshal(body, &list); err != nil || len(list.Part) == 0 {
		return Object{}, errorf("MalformedXML", "The XML you provided was not well-formed or lists no part.")
	}
	o := Object{Key: u.name.key, Lock: u.lock}
	var sums []byte
	for i, listed := range list.Part {
		part, ok := u.parts[listed.PartNumber]
		switch {
		case i > 0 && listed.PartNumber <= list.Part[i-1].PartNumber:
			return o, errorf("InvalidPartOrder", "The list of parts was not in ascending order.")
		case !ok || strings.Trim(listed.ETag, `"`) != strings.Trim(part.ETag, `"`):
			return o, errorf("InvalidPart", "One or more of the specified parts could not be found.")
		case i < len(list.Part)-1 && len(part.Body) < minPart:
			return o, errorf("EntityTooSmall", "Your proposed upload is smaller than the minimum allowed size")
		}
		sum := md5.Sum(part.Body)
		sums = append(sums, sum[:]...)
		o.Body = append(o.Body, part.Body...)
	}
	o.ETag = fmt.Sprintf(`"%x-%d"`, md5.Sum(sums), len(list.Part))
	return o, nil
}

func abortUpload(q *request) error {
	if _, err := q.upload(q.objectAccess("s3:AbortMultipartUpload")); err != nil {
		return err
	}
	delete(q.account.uploads, q.Params["uploadId"])
	q.out.status = http.StatusNoContent
	return nil
}
