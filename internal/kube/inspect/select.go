package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// pick is the part of a query that concerns one kind.
type pick struct {
	kind      *apiKind
	namespace string
	name      string
	// implied says that the kind was not named, but is part of "all" or of an empty query.
	implied bool
}

// resolve returns the query's picks in an order in which their objects can be applied.
func resolve(q Query, kinds map[string]*apiKind) ([]pick, error) {
	var picks []pick
	if len(q.terms) == 0 {
		picks = impliedPicks(q, kinds, q.namespace == "")
	}
	for _, t := range q.terms {
		if t.kind == everything {
			picks = append(picks, impliedPicks(q, kinds, false)...)
			continue
		}
		kind, err := findKind(t.kind, kinds)
		if err != nil {
			return nil, err
		}
		picks = append(picks, pick{kind: kind, namespace: q.namespace, name: t.name})
	}
	return sortPicks(picks), nil
}

func sortPicks(picks []pick) []pick {
	slices.SortStableFunc(picks, func(a, b pick) int {
		return cmp.Or(
			cmp.Compare(object.Rank(a.kind.Resource), object.Rank(b.kind.Resource)),
			cmp.Compare(a.kind.Resource, b.kind.Resource),
			cmp.Compare(a.name, b.name),
		)
	})
	return merge(picks)
}

func impliedPicks(q Query, kinds map[string]*apiKind, clusterScoped bool) (picks []pick) {
	for _, kind := range kinds {
		switch {
		case kind.Count == 0:
		case kind.Resource == object.Namespaces:
			picks = append(picks, pick{kind: kind, name: q.namespace, implied: true})
		case kind.namespaced || clusterScoped:
			picks = append(picks, pick{kind: kind, namespace: q.namespace, implied: true})
		}
	}
	return picks
}

// merge drops the sorted picks that an earlier one covers.
func merge(picks []pick) (merged []pick) {
	for _, p := range picks {
		if n := len(merged) - 1; n >= 0 && merged[n].kind == p.kind && (merged[n].name == "" || merged[n].name == p.name) {
			merged[n].implied = merged[n].implied && p.implied
		} else {
			merged = append(merged, p)
		}
	}
	return merged
}

// findKind prefers a built-in kind to a custom one of the same name, as kubectl does,
// unless the built-in one is experimental and unused.
func findKind(text string, kinds map[string]*apiKind) (*apiKind, error) {
	var found, unused []string
	for _, resource := range slices.Sorted(maps.Keys(kinds)) {
		switch kind := kinds[resource]; {
		case !kind.answersTo(text):
		case kind.custom():
			found = append(found, resource)
		case kind.apiVersion != "" || kind.Count > 0:
			return kind, nil
		default:
			unused = append(unused, resource)
		}
	}
	if len(found) == 0 {
		found = unused
	}
	switch len(found) {
	case 0:
		return nil, failure.Usage("there is no kind %q", text).Next("`lifeboat ls SET` lists the kinds that a set holds.")
	case 1:
		return kinds[found[0]], nil
	}
	return nil, failure.Usage("%q could be any of %q", text, found).Next("Name one of them in full.")
}

// prefix returns what the keys of the pick's objects start with.
func (p pick) prefix() string {
	if p.kind.namespaced && p.namespace != "" {
		return p.kind.directory + p.namespace + "/" + p.name
	}
	if p.kind.namespaced {
		return p.kind.directory
	}
	return p.kind.directory + p.name
}

// includes reports whether a key under the pick's prefix is that of one of its objects.
func (c *Cluster) includes(p pick, key string) (Ref, bool) {
	ref, ok := c.Identify(key)
	return ref, ok && (p.name == "" || ref.Name == p.name)
}

// each calls visit for the pick's objects, and returns how many there were.
func (c *Cluster) each(ctx context.Context, p pick, visit func(stored) error) (n int, err error) {
	if p.kind.directory == "" {
		return 0, nil
	}
	err = c.store.Each(ctx, p.prefix(), func(key string, value []byte) error {
		ref, ok := c.includes(p, key)
		if !ok {
			return nil
		}
		n++
		return visit(stored{Ref: ref, key: key, value: value, implied: p.implied})
	})
	return n, err
}

// count returns how many objects a pick has, without reading their values.
func (c *Cluster) count(ctx context.Context, p pick) (n int, err error) {
	if p.kind.directory == "" {
		return 0, nil
	}
	err = c.store.Keys(ctx, p.prefix(), func(key string) error {
		if _, ok := c.includes(p, key); ok {
			n++
		}
		return nil
	})
	return n, err
}

// picks resolves a query. An object that it names must exist.
func (c *Cluster) picks(ctx context.Context, q Query) ([]pick, error) {
	picks, err := resolve(q, c.kinds)
	if err != nil {
		return nil, err
	}
	for _, p := range picks {
		if p.name == "" || p.implied {
			continue
		}
		if n, err := c.count(ctx, p); n == 0 || err != nil {
			return nil, cmp.Or(err, p.notFound())
		}
	}
	return picks, nil
}

// walk calls visit for the objects of the picks.
func (c *Cluster) walk(ctx context.Context, picks []pick, visit func(stored) error) error {
	for _, p := range picks {
		if _, err := c.each(ctx, p, visit); err != nil {
			return err
		}
	}
	return nil
}

func (p pick) notFound() error {
	if p.kind.namespaced && p.namespace != "" {
		return failure.New("%s %q not found in namespace %q", p.kind.Resource, p.name, p.namespace).
			Next("Try another namespace with -n, all of them with -A, or an earlier set.")
	}
	return failure.New("%s %q not found", p.kind.Resource, p.name).Next("Check the name, or try an earlier set.")
}
