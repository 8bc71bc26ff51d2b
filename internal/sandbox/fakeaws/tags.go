package fakeaws

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/query"
)

// EC2's limits on tags.
const (
	maxTags        = 50
	maxKeyLength   = 128
	maxValueLength = 256
	maxTagTargets  = 1000
)

func length(text string) int { return utf8.RuneCountInString(text) }

func reserved(key string) bool { return len(key) >= 4 && strings.EqualFold(key[:4], "aws:") }

func (t Tags) keys() []string { return slices.Sorted(maps.Keys(t)) }

func (t Tags) checkCount() error {
	count := 0
	for key := range t {
		if !reserved(key) {
			count++
		}
	}
	if count > maxTags {
		return errorf("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
	}
	return nil
}

func (q *request) writeTags(tags Tags) {
	if len(tags) == 0 {
		return
	}
	keys := tags.keys()
	shuffle(q.account, keys)
	writeList(q.out, "tagSet", "item", keys, func(key string) {
		q.out.text("key", key)
		q.out.text("value", tags[key])
	})
}

func parseTags(list []*query.Node) (Tags, error) {
	tags := Tags{}
	for _, tag := range list {
		key, value := tag.Text("Key"), tag.Text("Value")
		_, repeated := tags[key]
		switch {
		case key == "":
			return nil, errorf("InvalidParameterValue", "Tag key cannot be empty.")
		case reserved(key):
			return nil, errorf("InvalidParameterValue", "Tag keys starting with 'aws:' are reserved for internal use")
		case length(key) > maxKeyLength:
			return nil, errorf("InvalidParameterValue", "Tag key exceeds the maximum length of %d characters", maxKeyLength)
		case length(value) > maxValueLength:
			return nil, errorf("InvalidParameterValue", "Tag value exceeds the maximum length of %d characters", maxValueLength)
		case repeated:
			return nil, errorf("InvalidParameterValue", "Duplicate tag key '%s' specified.", key)
		}
		tags[key] = value
	}
	return tags, nil
}

// tagsOnCreate returns the tags that a call gives the resource it creates.
func (q *request) tagsOnCreate(resourceType string) (Tags, error) {
	var list []*query.Node
	for _, spec := range q.in.List("TagSpecification") {
		if given := spec.Text("ResourceType"); given != resourceType {
			return nil, errorf("InvalidParameterValue", "'%s' is not a valid taggable resource type for this operation.", given)
		}
		if len(spec.List("Tag")) == 0 {
			return nil, errorf("InvalidParameterValue", "Tag specification must have at least one tag")
		}
		list = append(list, spec.List("Tag")...)
	}
	tags, err := parseTags(list)
	if err != nil {
		return nil, err
	}
	return tags, tags.checkCount()
}

// tagged is a resource whose tags a call changes.
type tagged struct {
	access
	replace func(Tags)
}

func taggedOf[T resource[T]](q *request, k *kind[T], id string, accessOf func(*T) access) (tagged, error) {
	v, err := k.find(q, q.region, id)
	if err != nil {
		return tagged{}, err
	}
	return tagged{accessOf(v), func(tags Tags) {
		k.table(q.region).edit(id, func(v *T) {
			clear(k.tags(v))
			maps.Copy(k.tags(v), tags)
		})
	}}, nil
}

func (q *request) tagged(id string) (tagged, error) {
	switch prefix, _, _ := strings.Cut(id, "-"); prefix {
	case "vol":
		if q.region.Bin.get(id) != nil {
			return taggedOf(q, binKind, id, q.region.binAccess)
		}
		return taggedOf(q, volumeKind, id, q.region.volumeAccess)
	case "snap":
		return taggedOf(q, snapshotKind, id, q.region.snapshotAccess)
	case "i":
		return taggedOf(q, instanceKind, id, q.region.instanceAccess)
	}
	return tagged{}, errorf("InvalidID", "The ID '%s' is not valid", id)
}

// retag applies change to the tags of every resource that a call names, or of none.
func (q *request) retag(change func(have, requested Tags)) error {
	ids := q.in.Texts("ResourceId")
	if len(ids) == 0 || len(ids) > maxTagTargets {
		return errorf("InvalidParameterValue", "The request must name from 1 to %d resources.", maxTagTargets)
	}
	requested, err := parseTags(q.in.List("Tag"))
	if err != nil {
		return err
	}
	targets, accesses := make([]tagged, len(ids)), make([]access, len(ids))
	for i, id := range ids {
		if targets[i], err = q.tagged(id); err != nil {
			return err
		}
		targets[i].requested = q.seenByIAM(requested)
		accesses[i] = targets[i].access
	}
	if err := q.permit(accesses...); err != nil {
		return err
	}
	if q.unlucky(q.account.settings.Unkindness.TagConflict) {
		return errorf("ConcurrentTagAccess", "The tags of this resource are being changed by another request.")
	}
	results := make([]Tags, len(targets))
	for i, target := range targets {
		results[i] = target.tags.clone()
		change(results[i], requested)
		if err := results[i].checkCount(); err != nil {
			return err
		}
	}
	for i, target := range targets {
		target.replace(results[i])
	}
	q.out.boolean("return", true)
	return nil
}

// seenByIAM returns the tags of a call as a policy's conditions see them.
func (q *request) seenByIAM(requested Tags) Tags {
	if !q.account.settings.Unkindness.OpaqueTagValues {
		return requested
	}
	seen := requested.clone()
	for _, tag := range q.in.List("Tag") {
		if tag.Get("Value") == nil {
			seen[tag.Text("Key")] = "\x00"
		}
	}
	return seen
}

func createTags(q *request) error {
	if len(q.in.List("Tag")) == 0 {
		return errorf("MissingParameter", "The request must contain the parameter tagSet")
	}
	return q.retag(func(have, requested Tags) { maps.Copy(have, requested) })
}

// deleteTags removes a key that comes with no value whatever it holds, and
// every user tag if the call names none.
func deleteTags(q *request) error {
	list := q.in.List("Tag")
	return q.retag(func(have, _ Tags) {
		if len(list) == 0 {
			maps.DeleteFunc(have, func(key, _ string) bool { return !reserved(key) })
		}
		for _, tag := range list {
			if key := tag.Text("Key"); tag.Get("Value") == nil || have[key] == tag.Text("Value") {
				delete(have, key)
			}
		}
	})
}
