package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/failure"
)

// applyOrder puts what other objects need before them. Other built-in kinds follow, then custom ones.
var applyOrder = []string{
	namespaces, definitions, "priorityclasses", "storageclasses", "persistentvolumes", "networkpolicies",
	"resourcequotas", "limitranges", "serviceaccounts", secrets, "configmaps", "persistentvolumeclaims",
	"clusterroles", "clusterrolebindings", "roles", "rolebindings", "services", "endpoints",
}

func (k *apiKind) rank() int {
	if i := slices.Index(applyOrder, k.Resource); i >= 0 {
		return i
	}
	if k.custom() {
		return len(applyOrder) + 1
	}
	return len(applyOrder)
}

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
	slices.SortStableFunc(picks, func(a, b pick) int {
		return cmp.Or(cmp.Compare(a.kind.rank(), b.kind.rank()), cmp.Compare(a.kind.Resource, b.kind.Resource), cmp.Compare(a.name, b.name))
	})
	return merge(picks), nil
}

func impliedPicks(q Query, kinds map[string]*apiKind, clusterScoped bool) (picks []pick) {
	for _, kind := range kinds {
		switch {
		case kind.Count == 0:
		case kind.Resource == namespaces:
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

// findKind prefers a built-in kind to a custom one of the same name, as kubectl does.
func findKind(text string, kinds map[string]*apiKind) (*apiKind, error) {
	var found []string
	for _, resource := range slices.Sorted(maps.Keys(kinds)) {
		if kind := kinds[resource]; kind.answersTo(text) {
			if !kind.custom() {
				return kind, nil
			}
			found = append(found, resource)
		}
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

// each calls visit for the pick's objects, and returns how many there were.
func (c *Cluster) each(ctx context.Context, p pick, visit func(stored) error) (n int, err error) {
	if p.kind.directory == "" {
		return 0, nil
	}
	err = c.store.Each(ctx, p.prefix(), func(key string, value []byte) error {
		parsed, ok := registry.Parse(key)
		if !ok || p.name != "" && parsed.Name != p.name {
			return nil
		}
		n++
		return visit(stored{Ref: Ref{p.kind.Resource, p.kind.Name, parsed.Namespace, parsed.Name}, key: key, value: value, implied: p.implied})
	})
	return n, err
}

// walk calls visit for the objects that a query selects. One that it names must exist.
func (c *Cluster) walk(ctx context.Context, q Query, visit func(stored) error) error {
	picks, err := resolve(q, c.kinds)
	if err != nil {
		return err
	}
	for _, p := range picks {
		n, err := c.each(ctx, p, visit)
		if err != nil {
			return err
		}
		if n == 0 && p.name != "" && !p.implied {
			return p.notFound()
		}
	}
	return nil
}

func (p pick) notFound() error {
	if p.kind.namespaced && p.namespace != "" {
		return failure.New("%s %q not found in namespace %q", p.kind.Resource, p.name, p.namespace).Next("Try another namespace with -n, all of them with -A, or an earlier set.")
	}
	return failure.New("%s %q not found", p.kind.Resource, p.name).Next("Check the name, or try an earlier set.")
}
