package inspect

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// Selection is a query whose kinds have been looked up. Unlike a listing, it also
// selects objects that the store does not hold, such as deleted ones.
type Selection struct {
	query Query
	// picks holds the terms that name a kind.
	picks []pick
}

// Select looks up the kinds of a query.
func (c *Cluster) Select(q Query) (Selection, error) {
	s := Selection{query: q}
	for _, t := range q.terms {
		if t.kind == everything {
			continue
		}
		kind, err := findKind(t.kind, c.kinds)
		if err != nil {
			return Selection{}, err
		}
		s.picks = append(s.picks, pick{kind: kind, name: t.name})
	}
	return s, nil
}

// Includes reports whether the query selects an object.
func (s Selection) Includes(ref Ref) bool {
	home, wanted := ref.ID().Home(), s.query.namespace
	switch {
	case len(s.query.terms) == 0 && wanted == "":
		return true
	case s.query.Whole() && home != "" && (wanted == "" || home == wanted):
		return true
	}
	return slices.ContainsFunc(s.picks, func(p pick) bool { return s.covers(p, ref) })
}

// Names reports whether the query selects an object by its name.
func (s Selection) Names(ref Ref) bool {
	return slices.ContainsFunc(s.picks, func(p pick) bool { return p.name != "" && s.covers(p, ref) })
}

// Named returns the objects that the query selects by name, without their namespaces.
func (s Selection) Named() (named []object.ID) {
	for _, p := range s.picks {
		if p.name != "" {
			named = append(named, object.ID{Resource: p.kind.Resource, Name: p.name})
		}
	}
	return named
}

func (s Selection) covers(p pick, ref Ref) bool {
	inNamespace := ref.Namespace == "" || s.query.namespace == "" || ref.Namespace == s.query.namespace
	return inNamespace && p.kind.Resource == ref.Resource && (p.name == "" || p.name == ref.Name)
}
