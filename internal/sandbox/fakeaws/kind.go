package fakeaws

import (
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/wildcard"
)

// EC2's limits on the filters of one call.
const (
	maxFilterValues = 200
	maxFilterLength = 255
)

// kind says how EC2 finds, filters and presents one kind of resource.
type kind[T resource[T]] struct {
	table   func(*Region) *Table[T]
	noun    string
	idParam string
	// prefix is how its ids start, where EC2 checks that.
	prefix             string
	missing, malformed string // error codes
	filters            map[string]field[T]
	tags               func(*T) Tags // nil if it has none
	// listed, if set, hides some resources from its Describe call.
	listed func(*T) bool
	// maxPage is the most that a page holds, whatever MaxResults says.
	maxPage int32
	set     string // the element that holds the list
	write   func(*request, *T)
}

// field gives the values of a resource that a filter looks at.
type field[T any] func(*T) []string

// one is a field with at most one value.
func one[T any](value func(*T) string) field[T] {
	return func(v *T) []string {
		if text := value(v); text != "" {
			return []string{text}
		}
		return nil
	}
}

func (k *kind[T]) notFound(id string) error {
	if k.malformed != "" && !strings.HasPrefix(id, k.prefix) {
		return errorf(k.malformed, "Invalid id: %q (expecting \"%s...\")", id, k.prefix)
	}
	return errorf(k.missing, "The %s '%s' does not exist.", k.noun, id)
}

// find returns the true state of the resource that a call acts on. A stale
// call does not find one that is too new.
func (k *kind[T]) find(q *request, r *Region, id string) (*T, error) {
	if id == "" {
		return nil, errorf("MissingParameter", "The request must contain the id of a %s.", k.noun)
	}
	t := k.table(r)
	if v := t.get(id); v != nil && t.getAt(id, q.asOf) != nil {
		return v, nil
	}
	if err := q.authorizeAbsent(r, id); err != nil {
		return nil, err
	}
	return nil, k.notFound(id)
}

// target is find for the resource that the call's usual parameter names.
func (k *kind[T]) target(q *request) (*T, error) { return k.find(q, q.region, q.in.Text(k.idParam)) }

func (k *kind[T]) describe(q *request) error { return k.describeIf(q, k.listed) }

// describeIf answers a Describe call from the resources that listed accepts.
func (k *kind[T]) describeIf(q *request, listed func(*T) bool) error {
	matches, err := k.compileFilters(q)
	if err != nil {
		return err
	}
	items, next, err := k.list(q, func(v *T) bool { return (listed == nil || listed(v)) && matches(v) })
	if err != nil {
		return err
	}
	writeList(q.out, k.set, "item", items, func(v *T) { k.write(q, v) })
	q.out.optional("nextToken", next)
	return nil
}

func (k *kind[T]) list(q *request, keep func(*T) bool) (items []*T, next string, err error) {
	t, ids := k.table(q.region), q.in.Texts(k.idParam)
	switch {
	case len(ids) > 0 && q.in.Get("MaxResults") != nil:
		return nil, "", errorf("InvalidParameterCombination", "The parameter %s cannot be used with the parameter MaxResults", k.idParam)
	case len(ids) > 0:
		items, err = k.byID(q, ids)
		return slices.DeleteFunc(items, func(v *T) bool { return !keep(v) }), "", err
	case k.maxPage == 0:
		items = slices.Collect(t.allAt(q.asOf))
		return slices.DeleteFunc(items, func(v *T) bool { return !keep(v) }), "", nil
	}
	size, err := q.bounded("MaxResults", unpaged, 5, unpaged)
	if err != nil {
		return nil, "", err
	}
	if size != unpaged {
		size = min(size, k.maxPage)
	}
	return pageOf(q, t, size, keep)
}

func (k *kind[T]) byID(q *request, ids []string) ([]*T, error) {
	var items []*T
	seen := map[string]bool{}
	for _, id := range ids {
		v := k.table(q.region).getAt(id, q.asOf)
		if v == nil {
			return nil, k.notFound(id)
		}
		if !seen[id] {
			seen[id], items = true, append(items, v)
		}
	}
	shuffle(q.account, items)
	return items, nil
}

// compileFilters returns a test for the call's filters: all of them must
// match, each by any of its values.
func (k *kind[T]) compileFilters(q *request) (func(*T) bool, error) {
	var tests []func(*T) bool
	total := 0
	for _, filter := range q.in.List("Filter") {
		name, values := filter.Text("Name"), filter.Texts("Value")
		valuesOf := k.field(name)
		total += len(values)
		switch {
		case valuesOf == nil:
			return nil, errorf("InvalidParameterValue", "The filter '%s' is invalid", name)
		case len(values) == 0:
			return nil, errorf("InvalidParameterValue", "The filter '%s' has no value", name)
		case total > maxFilterValues || slices.ContainsFunc(values, func(v string) bool { return length(v) > maxFilterLength }):
			return nil, errorf("FilterLimitExceeded", "A call takes at most %d filter values of at most %d characters", maxFilterValues, maxFilterLength)
		}
		patterns := wildcard.NewSet(wildcard.Filter, values)
		tests = append(tests, func(v *T) bool { return slices.ContainsFunc(valuesOf(v), patterns.Match) })
	}
	return allOf(tests), nil
}

func allOf[T any](tests []func(*T) bool) func(*T) bool {
	return func(v *T) bool {
		return !slices.ContainsFunc(tests, func(test func(*T) bool) bool { return !test(v) })
	}
}

func (k *kind[T]) field(name string) field[T] {
	if f := k.filters[name]; f != nil || k.tags == nil {
		return f
	}
	return tagField(name, k.tags)
}

// tagField returns the field that a tag filter looks at, or nil for any other filter.
func tagField[T any](name string, tags func(*T) Tags) field[T] {
	switch key, isPair := strings.CutPrefix(name, "tag:"); {
	case isPair:
		return func(v *T) []string {
			if value, ok := tags(v)[key]; ok {
				return []string{value}
			}
			return nil
		}
	case name == "tag-key":
		return func(v *T) []string { return slices.Collect(maps.Keys(tags(v))) }
	case name == "tag-value":
		return func(v *T) []string { return slices.Collect(maps.Values(tags(v))) }
	}
	return nil
}
