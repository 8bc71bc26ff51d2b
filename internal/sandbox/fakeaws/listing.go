package fakeaws

import (
	"encoding/base64"
	"strings"
)

const maxKeys = 1000

// entry is a line of a bucket's listing: an object, or with none a common prefix.
type entry struct {
	name   string
	object *Object
}

func listObjects(q *request) error {
	keys := map[string]string{}
	for _, name := range []string{"prefix", "delimiter", "max-keys"} {
		if value, ok := q.Params[name]; ok {
			keys["s3:"+name] = value
		}
	}
	if err := q.authorize(q.bucketAccess(keys)); err != nil {
		return err
	}
	size, err := q.bounded("max-keys", maxKeys, 0, unpaged)
	if err != nil {
		return err
	}
	token, wasEmpty := strings.CutSuffix(q.Params["continuation-token"], afterEmpty)
	from, err := base64.URLEncoding.DecodeString(token)
	if err != nil {
		return errorf("InvalidArgument", "The continuation token provided is incorrect")
	}
	entries, next := q.entriesFrom(string(from)), ""
	switch size = min(size, maxKeys); {
	case q.account.emptyPage(cursor{afterEmpty: wasEmpty}):
		entries, next = nil, token+afterEmpty
	case len(entries) > int(size):
		entries, next = entries[:size], base64.URLEncoding.EncodeToString([]byte(entries[size].name))
	}
	w := q.out
	w.element("ListBucketResult", func() {
		w.text("Name", q.Params["Bucket"])
		w.text("Prefix", q.Params["prefix"])
		w.number("KeyCount", int32(len(entries)))
		w.number("MaxKeys", size)
		w.boolean("IsTruncated", next != "")
		w.optional("NextContinuationToken", next)
		for _, e := range entries {
			e.write(w)
		}
	})
	return nil
}

func (q *request) entriesFrom(from string) []entry {
	prefix, delimiter := q.Params["prefix"], q.Params["delimiter"]
	var entries []entry
	for _, o := range q.account.objectsUnder(q.Params["Bucket"], prefix) {
		e := entry{o.Key, &o}
		if folder, _, ok := strings.Cut(o.Key[len(prefix):], delimiter); ok && delimiter != "" {
			e = entry{name: prefix + folder + delimiter}
		}
		repeated := len(entries) > 0 && entries[len(entries)-1].name == e.name
		if e.name >= from && o.Key > q.Params["start-after"] && !repeated {
			entries = append(entries, e)
		}
	}
	return entries
}

func (e entry) write(w *reply) {
	if e.object == nil {
		w.element("CommonPrefixes", func() { w.text("Prefix", e.name) })
		return
	}
	w.element("Contents", func() {
		w.text("Key", e.name)
		w.text("ETag", e.object.ETag)
		w.time("LastModified", e.object.Modified)
		w.number("Size", int32(len(e.object.Body)))
		w.text("StorageClass", "STANDARD")
	})
}
