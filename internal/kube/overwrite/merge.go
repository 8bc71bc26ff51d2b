package overwrite

import (
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// collections holds the maps whose entries do not depend on each other. Any other map comes and goes as a whole.
var collections = []string{"metadata", "labels", "annotations", "data", "binaryData", "nodeSelector", "limits", "requests", "hard"}

// usualKeys holds the merge keys of common lists, for objects whose managedFields do not give them.
var usualKeys = map[string][][]string{
	"containers": {{"name"}}, "initContainers": {{"name"}}, "env": {{"name"}}, "volumes": {{"name"}},
	"imagePullSecrets": {{"name"}}, "webhooks": {{"name"}}, "volumeMounts": {{"mountPath"}},
	"ports": {{"containerPort", "protocol"}, {"port", "protocol"}, {"containerPort"}, {"port"}},
}

// merge is a three-way merge. Its values are decoded JSON, which has no other type than any, and nil is an absent field.
type merge struct {
	// managed holds the fields that any version has a manager for. It tells the keys of lists.
	managed           *fieldpath.Set
	undone, conflicts []fieldpath.Path
}

func newMerge(versions ...*object.Object) *merge {
	m := &merge{managed: fieldpath.NewSet()}
	for _, version := range versions {
		m.managed = m.managed.Union(ownersOf(version).all())
	}
	return m
}

// undo returns now with the change from old to left taken back, wherever now still has what was left. It changes no argument.
func (m *merge) undo(path fieldpath.Path, old, left, now any) any {
	if reflect.DeepEqual(old, left) || reflect.DeepEqual(old, now) {
		return now
	}
	if merged, ok := m.undoMap(path, old, left, now); ok {
		return merged
	}
	if merged, ok := m.undoList(path, old, left, now); ok {
		return merged
	}
	if reflect.DeepEqual(left, now) {
		m.undone = append(m.undone, path)
		return old
	}
	m.conflicts = append(m.conflicts, path)
	return now
}

func (m *merge) undoMap(path fieldpath.Path, oldValue, leftValue, nowValue any) (any, bool) {
	versions, ok := allOf[object.Fields](slices.Contains(collections, lastName(path)), oldValue, leftValue, nowValue)
	if !ok {
		return nil, false
	}
	old, left, now := versions[0], versions[1], versions[2]
	merged := object.Fields{}
	maps.Copy(merged, now)
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(left))
	for _, name := range lists.Distinct(names) {
		merged[name] = m.undo(child(path, fieldpath.PathElement{FieldName: &name}), old[name], left[name], now[name])
		if merged[name] == nil {
			delete(merged, name)
		}
	}
	if len(merged) == 0 && (oldValue == nil || nowValue == nil) {
		return nil, true
	}
	return merged, true
}

// allOf converts values that all have one type, or are absent if that is allowed.
func allOf[T any](mayLack bool, values ...any) (converted []T, ok bool) {
	for _, v := range values {
		typed, ok := v.(T)
		if !ok && (v != nil || !mayLack) {
			return nil, false
		}
		converted = append(converted, typed)
	}
	return converted, true
}

// keyedList is a list whose items are told apart by some of their fields.
type keyedList struct {
	order    []string
	items    map[string]any
	elements map[string]fieldpath.PathElement
}

// index reports false if an item lacks one of the keys, or two have the same.
func index(list []any, keys []string) (keyedList, bool) {
	indexed := keyedList{items: map[string]any{}, elements: map[string]fieldpath.PathElement{}}
	for _, item := range list {
		fields, _ := item.(object.Fields)
		var key value.FieldList
		for _, name := range keys {
			if fields[name] == nil {
				return keyedList{}, false
			}
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(fields[name])})
		}
		key.Sort()
		element := fieldpath.PathElement{Key: &key}
		id := element.String()
		if indexed.items[id] != nil {
			return keyedList{}, false
		}
		indexed.order = append(indexed.order, id)
		indexed.items[id] = item
		indexed.elements[id] = element
	}
	return indexed, true
}

func (m *merge) undoList(path fieldpath.Path, oldValue, leftValue, nowValue any) (any, bool) {
	versions, ok := allOf[[]any](true, oldValue, leftValue, nowValue)
	if !ok {
		return nil, false
	}
	for _, keys := range m.keysOf(path) {
		old, oldFits := index(versions[0], keys)
		left, leftFits := index(versions[1], keys)
		now, nowFits := index(versions[2], keys)
		if !oldFits || !leftFits || !nowFits {
			continue
		}
		merged := m.undoItems(path, old, left, now)
		if len(merged) == 0 && (oldValue == nil || nowValue == nil) {
			return nil, true
		}
		return merged, true
	}
	return nil, false
}

func (m *merge) undoItems(path fieldpath.Path, old, left, now keyedList) []any {
	items, elements := maps.Clone(now.items), maps.Clone(old.elements)
	maps.Copy(elements, left.elements)
	for _, id := range slices.Sorted(maps.Keys(elements)) {
		items[id] = m.undo(child(path, elements[id]), old.items[id], left.items[id], now.items[id])
	}
	order := m.undoOrder(path, old, left, now)
	next := 0 // An item that comes back stands behind the one that it followed.
	for _, id := range old.order {
		if at := slices.Index(order, id); at >= 0 {
			next = at + 1
		} else {
			order = slices.Insert(order, next, id)
			next++
		}
	}
	merged := []any{}
	for _, id := range order {
		if items[id] != nil {
			merged = append(merged, items[id])
		}
	}
	return merged
}

// undoOrder treats the order of the items that all versions have as one field. Init containers run in that order.
func (m *merge) undoOrder(path fieldpath.Path, old, left, now keyedList) []string {
	isRare := func(id string) bool { return old.items[id] == nil || left.items[id] == nil || now.items[id] == nil }
	common := func(list keyedList) []string { return slices.DeleteFunc(append([]string{}, list.order...), isRare) }
	wanted, _ := m.undo(child(path, fieldpath.PathElement{FieldName: new("(order)")}), common(old), common(left), common(now)).([]string)
	order := slices.Clone(now.order)
	for i, id := range order {
		if !isRare(id) {
			order[i], wanted = wanted[0], wanted[1:]
		}
	}
	return order
}

// keysOf returns the sets of fields that may tell a list's items apart, the best first.
func (m *merge) keysOf(path fieldpath.Path) [][]string {
	var keys []string
	under(m.managed, path).Iterate(func(below fieldpath.Path) {
		if keys == nil && below[0].Key != nil {
			for _, field := range *below[0].Key {
				keys = append(keys, field.Name)
			}
		}
	})
	if keys != nil {
		return [][]string{keys}
	}
	return usualKeys[lastName(path)]
}

func child(path fieldpath.Path, element fieldpath.PathElement) fieldpath.Path {
	return append(slices.Clip(path), element)
}

func lastName(path fieldpath.Path) string {
	if len(path) == 0 || path[len(path)-1].FieldName == nil {
		return ""
	}
	return *path[len(path)-1].FieldName
}
