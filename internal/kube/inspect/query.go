package inspect

import (
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// everything is the kind that stands for all that namespaces hold, and the namespaces themselves.
const everything = "all"

const forms = "Write KIND, KIND NAME or KIND/NAME, and give the namespace with -n."

// Query selects objects. With no terms it selects those of every kind.
type Query struct {
	terms []term
	// namespace is empty for all namespaces.
	namespace string
}

// term is a kind as it was typed, and the name of one object or "".
type term struct{ kind, name string }

// ParseQuery reads words as kubectl get does: KIND[,KIND...] [NAME...], or
// KIND/NAME... An empty namespace means all of them.
func ParseQuery(words []string, namespace string) (Query, error) {
	q := Query{namespace: strings.TrimSpace(namespace)}
	if strings.Contains(q.namespace, "/") {
		return Query{}, failure.Usage("%q is not the name of a namespace", namespace).Next("Pass the name alone to -n.")
	}
	if len(words) == 0 {
		return q, nil
	}
	var err error
	if strings.Contains(words[0], "/") {
		q.terms, err = parsePairs(words)
	} else {
		q.terms, err = parseLists(words[0], words[1:])
	}
	if slices.ContainsFunc(q.terms, func(t term) bool { return t.kind == everything && t.name != "" }) {
		err = failure.Usage("%q takes no name", everything).Next(forms)
	}
	return q, err
}

func parsePairs(words []string) (terms []term, err error) {
	for _, word := range words {
		kind, name, _ := strings.Cut(strings.TrimSpace(word), "/")
		if kind == "" || name == "" || strings.Contains(name, "/") {
			return nil, failure.Usage("%q is not of the form KIND/NAME", word).Next(forms)
		}
		terms = append(terms, term{strings.ToLower(kind), name})
	}
	return terms, nil
}

func parseLists(kinds string, names []string) (terms []term, err error) {
	for kind := range strings.SplitSeq(strings.ToLower(kinds), ",") {
		if kind = strings.TrimSpace(kind); kind == "" {
			continue
		}
		if len(names) == 0 {
			terms = append(terms, term{kind: kind})
		}
		for _, name := range names {
			if name = strings.TrimSpace(name); name == "" || strings.Contains(name, "/") {
				return nil, failure.Usage("%q is not a name", name).Next(forms)
			}
			terms = append(terms, term{kind, name})
		}
	}
	if len(terms) == 0 {
		return nil, failure.Usage("%q names no kind", kinds).Next(forms)
	}
	return terms, nil
}

// Single reports whether the query names exactly one object.
func (q Query) Single() bool { return len(q.terms) == 1 && q.terms[0].name != "" && q.namespace != "" }

// Namespace returns the query's namespace, or "" for all of them.
func (q Query) Namespace() string { return q.namespace }

// Whole reports whether the query selects everything in its namespace.
func (q Query) Whole() bool {
	return len(q.terms) == 0 || slices.ContainsFunc(q.terms, func(t term) bool { return t.kind == everything })
}

// Contents turns a query that names one Namespace into one for all that is in it. Any other stays as it is.
func (q Query) Contents() Query {
	if len(q.terms) == 1 && q.terms[0].name != "" && q.Names(object.Namespaces) {
		return Query{namespace: q.terms[0].name}
	}
	return q
}

// Everywhere returns the same query for all namespaces.
func (q Query) Everywhere() Query { return Query{terms: q.terms} }

// Names reports whether the query names a built-in resource, such as "events".
func (q Query) Names(resource string) bool {
	kind := builtinKinds()[resource]
	return slices.ContainsFunc(q.terms, func(t term) bool { return kind.answersTo(t.kind) })
}

// StartsWithBuiltIn reports whether a word such as "deploy", "cm,secret" or "secret/db" begins with a built-in kind.
func StartsWithBuiltIn(word string) bool {
	first := strings.ToLower(strings.TrimSpace(word[:strings.IndexAny(word+",", ",/")]))
	_, err := findKind(first, builtinKinds())
	return err == nil || first == everything
}
