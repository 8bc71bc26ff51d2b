package fakeaws

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"slices"
	"strings"
)

// PutObject stores an object. The S3 API serves it once its bucket is in Buckets.
func (a *Account) PutObject(bucket, key string, body []byte) {
	a.lock()
	defer a.unlock()
	a.putObject(bucket, Object{Key: key, Body: bytes.Clone(body)})
}

// Object returns a copy of an object, and whether it exists.
func (a *Account) Object(bucket, key string) (Object, bool) {
	a.lock()
	defer a.unlock()
	o, ok := a.objects[bucket][key]
	o.Body = bytes.Clone(o.Body)
	return o, ok
}

// Objects returns copies of the objects whose keys start with prefix, in order of key.
func (a *Account) Objects(bucket, prefix string) []Object {
	a.lock()
	defer a.unlock()
	objects := a.objectsUnder(bucket, prefix)
	for i := range objects {
		objects[i].Body = bytes.Clone(objects[i].Body)
	}
	return objects
}

// DeleteObject removes an object with all its versions, locked or not.
func (a *Account) DeleteObject(bucket, key string) {
	a.lock()
	defer a.unlock()
	a.setVersions(objectName{bucket, key}, nil)
}

func (a *Account) putObject(bucket string, o Object) Object {
	o.ETag = etagOf(o.Body)
	return a.addVersion(bucket, o)
}

func etagOf(body []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(body)) }

func (a *Account) objectsUnder(bucket, prefix string) []Object {
	var objects []Object
	for key, o := range a.objects[bucket] {
		if strings.HasPrefix(key, prefix) {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	return objects
}
