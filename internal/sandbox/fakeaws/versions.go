package fakeaws

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// nullVersion is the id of the one version that a bucket without Object Lock keeps.
const nullVersion = "null"

const versionHeader = "X-Amz-Version-Id"

// objectName is a key in a bucket.
type objectName struct{ bucket, key string }

func (q *request) objectName() objectName { return objectName{q.Params["Bucket"], q.Params["Key"]} }

func (a *Account) versioned(bucket string) bool {
	b := a.Buckets.get(bucket)
	return b != nil && b.ObjectLock
}

// versionsOf returns the versions and delete markers of a key, oldest first.
func (a *Account) versionsOf(name objectName) []Object {
	if current, ok := a.objects[name.bucket][name.key]; ok && !a.versioned(name.bucket) {
		return []Object{current}
	}
	return a.versions[name]
}

// setVersions stores a key's versions, and makes the last one the current object.
func (a *Account) setVersions(name objectName, versions []Object) {
	if a.objects[name.bucket] == nil {
		a.objects[name.bucket] = map[string]Object{}
	}
	delete(a.objects[name.bucket], name.key)
	delete(a.versions, name)
	if len(versions) == 0 {
		return
	}
	if last := versions[len(versions)-1]; !last.deleteMarker {
		a.objects[name.bucket][name.key] = last
	}
	if a.versioned(name.bucket) {
		a.versions[name] = versions
	}
}

// addVersion makes o the newest version of its key. Only a versioned bucket keeps the others.
func (a *Account) addVersion(bucket string, o Object) Object {
	name := objectName{bucket, o.Key}
	o.Modified, o.versionID = time.Now(), nullVersion
	var older []Object
	if a.versioned(bucket) {
		o.versionID, older = a.newID("v"), a.versions[name]
	}
	a.setVersions(name, append(older, o))
	return o
}

// version returns the version that the request names.
func (q *request) version() (Object, bool) {
	for _, o := range q.account.versionsOf(q.objectName()) {
		if o.versionID == q.Params["versionId"] {
			return o, true
		}
	}
	return Object{}, false
}

// deleteVersion removes a version for good, unless it is locked.
func deleteVersion(q *request) error {
	if err := q.authorize(q.objectAccess("s3:DeleteObjectVersion")); err != nil {
		return err
	}
	if o, ok := q.version(); ok && q.protected(o) {
		return errorf("AccessDenied", "Access Denied because object protected by object lock.")
	}
	versions := slices.Clone(q.account.versionsOf(q.objectName()))
	q.account.setVersions(q.objectName(), slices.DeleteFunc(versions, func(o Object) bool { return o.versionID == q.Params["versionId"] }))
	q.out.status = http.StatusNoContent
	return nil
}

// listVersions lists by key, and within a key newest first.
func listVersions(q *request) error {
	ask := q.bucketAccess(map[string]string{"s3:prefix": q.Params["prefix"]})
	ask.action = "s3:ListBucketVersions"
	if err := q.authorize(ask); err != nil {
		return err
	}
	size, err := q.bounded("max-keys", maxKeys, 1, unpaged)
	if err != nil {
		return err
	}
	all := q.account.versionsUnder(q.Params["Bucket"], q.Params["prefix"])
	start := 1 + slices.IndexFunc(all, func(o Object) bool {
		return o.Key == q.Params["key-marker"] && o.versionID == q.Params["version-id-marker"]
	})
	end := min(start+int(min(size, maxKeys)), len(all))
	w := q.out
	w.element("ListVersionsResult", func() {
		w.boolean("IsTruncated", end < len(all))
		if end < len(all) {
			w.text("NextKeyMarker", all[end-1].Key)
			w.text("NextVersionIdMarker", all[end-1].versionID)
		}
		for i := start; i < end; i++ {
			all[i].writeVersion(w, i == 0 || all[i-1].Key != all[i].Key)
		}
	})
	return nil
}

func (a *Account) versionsUnder(bucket, prefix string) (all []Object) {
	keys := slices.Collect(maps.Keys(a.objects[bucket]))
	for name := range a.versions {
		if name.bucket == bucket {
			keys = append(keys, name.key)
		}
	}
	slices.SortFunc(keys, cmp.Compare)
	for _, key := range slices.Compact(keys) {
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		for _, o := range slices.Backward(a.versionsOf(objectName{bucket, key})) {
			all = append(all, o)
		}
	}
	return all
}

func (o Object) writeVersion(w *reply, latest bool) {
	kind := "Version"
	if o.deleteMarker {
		kind = "DeleteMarker"
	}
	w.element(kind, func() {
		w.text("Key", o.Key)
		w.text("VersionId", o.versionID)
		w.boolean("IsLatest", latest)
		w.time("LastModified", o.Modified)
		if !o.deleteMarker {
			w.text("ETag", o.ETag)
			w.number("Size", int32(len(o.Body)))
		}
	})
}
