package inspect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// The ways in which an object can differ.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// Change is an object that differs between two clusters.
type Change struct {
	Change string `json:"change"`
	Ref
	// Fields is set for a changed object if it was asked for.
	Fields []FieldChange `json:"fields,omitempty"`
	// Unreadable says why the object could only be compared as bytes.
	Unreadable string `json:"unreadable,omitempty"`
}

// DiffOptions say how much of a difference is shown.
type DiffOptions struct{ Fields, ShowSecrets bool }

// volatile holds the resources that change every few seconds, which are compared only when named.
var volatile = []string{"events", "leases"}

// Diff returns the objects of a query that differ, by resource, namespace and name.
func Diff(ctx context.Context, before, after *Cluster, q Query, options DiffOptions) ([]Change, error) {
	kinds := maps.Clone(before.kinds)
	for resource, kind := range after.kinds {
		if kinds[resource] == nil || kind.Count > 0 {
			kinds[resource] = kind
		}
	}
	picks, err := resolve(q, kinds)
	if err != nil {
		return nil, err
	}
	d := &differ{before: before, after: after, options: options}
	for _, p := range picks {
		if p.implied && slices.Contains(volatile, p.kind.Resource) {
			continue
		}
		if err := d.compareKind(ctx, p); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(d.changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return d.changes, nil
}

type differ struct {
	before, after *Cluster
	options       DiffOptions
	changes       []Change
}

// compareKind holds only hashes in memory, and decodes only the objects whose bytes differ.
func (d *differ) compareKind(ctx context.Context, p pick) error {
	old := map[Ref][sha256.Size]byte{}
	had, err := d.before.each(ctx, p, func(s stored) error {
		old[s.Ref] = sha256.Sum256(s.value)
		return nil
	})
	if err != nil {
		return err
	}
	has, err := d.after.each(ctx, p, func(s stored) error {
		sum, existed := old[s.Ref]
		delete(old, s.Ref)
		if !existed {
			d.changes = append(d.changes, Change{Change: Added, Ref: s.Ref})
		} else if sum != sha256.Sum256(s.value) {
			return d.compareObject(ctx, s)
		}
		return nil
	})
	if err == nil && had+has == 0 && p.name != "" && !p.implied {
		return p.notFound()
	}
	for ref := range old {
		d.changes = append(d.changes, Change{Change: Removed, Ref: ref})
	}
	return err
}

func (d *differ) compareObject(ctx context.Context, s stored) error {
	key := d.before.Key(s.ID())
	value, _, err := d.before.store.Get(ctx, key)
	if err != nil {
		return err
	}
	change := Change{Change: Changed, Ref: s.Ref}
	before, badBefore := d.before.Decode(key, value)
	after, badAfter := d.after.Decode(s.key, s.value)
	if unreadable := cmp.Or(badAfter, badBefore); unreadable != nil {
		change.Unreadable = unreadable.Error()
	} else if found := compareFields(before, after, s.Resource == object.Secrets && !d.options.ShowSecrets); len(found) == 0 {
		return nil
	} else if d.options.Fields {
		change.Fields = found
	}
	d.changes = append(d.changes, change)
	return nil
}
