package overwrite

import (
	"bytes"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// notContent holds the managed fields that are never set back, so their managers stay too.
var notContent = fieldpath.NewSet(
	fieldpath.MakePathOrDie("status"),
	fieldpath.MakePathOrDie("metadata", "finalizers"),
	fieldpath.MakePathOrDie("metadata", "ownerReferences"),
)

// owner is an entry of managedFields.
type owner struct {
	metav1.ManagedFieldsEntry
	fields *fieldpath.Set
}

func (o owner) time() time.Time {
	if o.Time == nil {
		return time.Time{}
	}
	return o.Time.Time
}

// owns reports whether it manages a field, or a part of it.
func (o owner) owns(path fieldpath.Path) bool {
	return o.fields.Has(path) || !under(o.fields, path).Empty()
}

type owners []owner

// ownersOf returns the managers of an object, which may be nil.
func ownersOf(o *object.Object) (all owners) {
	if o == nil {
		return nil
	}
	for _, entry := range o.GetManagedFields() {
		fields := fieldpath.NewSet()
		if entry.FieldsV1 != nil && fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
			fields = fieldpath.NewSet() // The API server makes nothing of such an entry either.
		}
		all = append(all, owner{entry, fields})
	}
	return all
}

// find returns the entry that the API server takes for the same manager, or nil.
func (all owners) find(wanted owner) *owner {
	for i, o := range all {
		sameVersion := o.APIVersion == wanted.APIVersion || o.Operation == metav1.ManagedFieldsOperationApply
		if o.Manager == wanted.Manager && o.Operation == wanted.Operation && o.Subresource == wanted.Subresource && sameVersion {
			return &all[i]
		}
	}
	return nil
}

func (all owners) self() *owner {
	if i := slices.IndexFunc(all, func(o owner) bool { return o.Manager == Self && o.Subresource == "" }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (all owners) fieldsOf(wanted owner) *fieldpath.Set {
	if found := all.find(wanted); found != nil {
		return found.fields
	}
	return fieldpath.NewSet()
}

func (all owners) all() *fieldpath.Set {
	union := fieldpath.NewSet()
	for _, o := range all {
		union = union.Union(o.fields)
	}
	return union
}

// under returns the fields below a path.
func under(set *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	for _, element := range path {
		set = set.WithPrefix(element)
	}
	return set
}

// HandBack gives the fields that lifeboat set back to their old managers, and takes from the writers what they came to
// share. Otherwise the next server-side apply would conflict with either. It reports whether that changed live.
// It needs an update of its own: the API server gives a field to whoever changes its value.
func HandBack(writes []Write, live *object.Object) (changed bool, err error) {
	was, now := ownersOf(live), ownersOf(live)
	taken := fieldpath.NewSet()
	if own := now.self(); own != nil {
		taken = own.fields
		own.fields = fieldpath.NewSet()
	}
	last := ownersOf(writes[len(writes)-1].After)
	for _, write := range slices.Backward(writes) {
		before, after := ownersOf(write.Before), ownersOf(write.After)
		for i, o := range now {
			gained := after.fieldsOf(o).Difference(before.fieldsOf(o)).RecursiveDifference(notContent)
			if then := last.find(o); then == nil || !then.Time.Equal(o.Time) {
				gained = gained.Intersection(taken) // It has written since, so it may mean to have the rest.
			}
			taken = taken.Union(o.fields.Intersection(gained))
			now[i].fields = o.fields.Difference(gained)
		}
		now = now.give(taken.Difference(now.all()), before)
	}
	if !slices.ContainsFunc(now, func(o owner) bool { return !o.fields.Equals(was.fieldsOf(o)) }) {
		return false, nil
	}
	return true, now.store(live)
}

// give adds fields to those who had them before.
func (all owners) give(fields *fieldpath.Set, before owners) owners {
	for _, old := range before {
		share := old.fields.Intersection(fields)
		if o := all.find(old); o != nil {
			o.fields = o.fields.Union(share)
		} else {
			all = append(all, owner{old.ManagedFieldsEntry, share})
		}
	}
	return all
}

func (all owners) store(o *object.Object) error {
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range all {
		if entry.fields.Empty() {
			continue
		}
		raw, err := entry.fields.ToJSON()
		if err != nil {
			return err
		}
		entry.FieldsV1 = metav1.NewFieldsV1(string(raw))
		entries = append(entries, entry.ManagedFieldsEntry)
	}
	if len(entries) == 0 {
		entries = []metav1.ManagedFieldsEntry{{}} // The API server takes an empty list for no change.
	}
	o.SetManagedFields(entries)
	return nil
}
