package fakeaws

import (
	"iter"
	"slices"
	"time"
)

// resource is a value that can be copied without sharing maps or slices.
type resource[T any] interface{ clone() T }

// Table holds the resources of one kind, by id or name, in order of creation.
// Its methods take the account's lock and deal in copies of the true state.
type Table[T resource[T]] struct {
	account *Account
	key     func(*T) *string
	prefix  string
	rows    []*row[T]
	byKey   map[string]*row[T]
	// fill gives a new resource its defaults.
	fill func(*T)
	// changed is told of each change; before or after is nil on creation or deletion.
	changed func(before, after *T)
}

// row is one resource's recent history, oldest first, for stale reads.
type row[T any] struct{ versions []version[T] }

// version is never modified once stored. A nil value marks a deletion.
type version[T any] struct {
	since time.Time
	value *T
}

// at returns the resource as it was at a time; the zero time means now.
func (r *row[T]) at(when time.Time) *T {
	for _, v := range slices.Backward(r.versions) {
		if when.IsZero() || !v.since.After(when) {
			return v.value
		}
	}
	return nil
}

func newTable[T resource[T]](a *Account, key func(*T) *string, prefix string) *Table[T] {
	return &Table[T]{account: a, key: key, prefix: prefix, byKey: map[string]*row[T]{}}
}

// Add stores a resource, replacing any with the same id, and returns it with
// its id and other defaults filled in. It appears to have always existed, even
// to stale reads.
func (t *Table[T]) Add(value T) T {
	t.account.lock()
	defer t.account.unlock()
	stored := t.add(value.clone())
	r := t.byKey[*t.key(stored)]
	r.versions = []version[T]{{value: r.at(time.Time{})}}
	return (*stored).clone()
}

// Get returns the resource with an id, and whether it exists.
func (t *Table[T]) Get(id string) (value T, ok bool) {
	t.account.lock()
	defer t.account.unlock()
	if v := t.get(id); v != nil {
		return (*v).clone(), true
	}
	return value, false
}

// All returns every resource, oldest first.
func (t *Table[T]) All() []T {
	t.account.lock()
	defer t.account.unlock()
	var all []T
	for v := range t.all() {
		all = append(all, (*v).clone())
	}
	return all
}

// Edit changes a resource and reports whether it exists. change runs under
// the account's lock, so it must not call the account.
func (t *Table[T]) Edit(id string, change func(*T)) bool {
	t.account.lock()
	defer t.account.unlock()
	return t.edit(id, change) != nil
}

// Delete removes a resource at once and reports whether it existed.
func (t *Table[T]) Delete(id string) bool {
	t.account.lock()
	defer t.account.unlock()
	return t.remove(id)
}

func (t *Table[T]) add(value T) *T {
	if id := t.key(&value); *id == "" {
		*id = t.account.newID(t.prefix)
	}
	if t.fill != nil {
		t.fill(&value)
	}
	t.store(*t.key(&value), &value)
	return &value
}

func (t *Table[T]) get(id string) *T { return t.getAt(id, time.Time{}) }

func (t *Table[T]) getAt(id string, when time.Time) *T {
	if r := t.byKey[id]; r != nil {
		return r.at(when)
	}
	return nil
}

func (t *Table[T]) all() iter.Seq[*T] { return t.allAt(time.Time{}) }

func (t *Table[T]) allAt(when time.Time) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, r := range t.rows {
			if v := r.at(when); v != nil && !yield(v) {
				return
			}
		}
	}
}

func (t *Table[T]) edit(id string, change func(*T)) *T {
	old := t.get(id)
	if old == nil {
		return nil
	}
	value := (*old).clone()
	change(&value)
	t.store(id, &value)
	return &value
}

func (t *Table[T]) remove(id string) bool {
	found := t.get(id) != nil
	if found {
		t.store(id, nil)
	}
	return found
}

func (t *Table[T]) store(id string, value *T) {
	r := t.byKey[id]
	if r == nil {
		r = &row[T]{}
		t.byKey[id], t.rows = r, append(t.rows, r)
	}
	before, now := r.at(time.Time{}), time.Now()
	r.versions = append(r.versions, version[T]{now, value})
	horizon := now.Add(-t.account.settings.Unkindness.staleBound())
	for len(r.versions) > 1 && r.versions[1].since.Before(horizon) {
		r.versions = r.versions[1:]
	}
	r.forgetBefore(horizon)
	if t.changed != nil {
		t.changed(before, value)
	}
}

// forgetBefore makes a version older than any stale read the beginning of
// time, so that raising the bound later cannot make the resource vanish.
func (r *row[T]) forgetBefore(horizon time.Time) {
	if r.versions[0].since.Before(horizon) {
		r.versions[0].since = time.Time{}
	}
}
