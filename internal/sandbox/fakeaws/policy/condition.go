package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/wildcard"
)

// condition is one operator applied to one key.
type condition struct {
	key string
	// accepts judges one of the request's values for the key.
	accepts func(string) bool
	// every requires all of those values to be accepted, not just one.
	every bool
	// absent is the verdict when the request lacks the key.
	absent bool
}

func (c condition) holds(context Context) bool {
	values := context[c.key]
	switch {
	case len(values) == 0:
		return c.absent
	case c.every:
		return !slices.ContainsFunc(values, func(v string) bool { return !c.accepts(v) })
	default:
		return slices.ContainsFunc(values, c.accepts)
	}
}

func newCondition(operator, key string, values []string) (condition, error) {
	c := condition{key: strings.ToLower(key)}
	if operator == "Null" {
		c.absent = slices.Contains(values, "true")
		c.accepts = func(string) bool { return slices.Contains(values, "false") }
		return c, nil
	}
	base, forAll := strings.CutPrefix(operator, "ForAllValues:")
	forAny := false
	if !forAll {
		base, forAny = strings.CutPrefix(base, "ForAnyValue:")
	}
	base, ifExists := strings.CutSuffix(base, "IfExists")

	var match func(string) bool
	switch base {
	case "StringEquals", "StringNotEquals":
		match = func(v string) bool { return slices.Contains(values, v) }
	case "StringEqualsIgnoreCase", "StringNotEqualsIgnoreCase", "Bool":
		match = func(v string) bool {
			return slices.ContainsFunc(values, func(want string) bool { return strings.EqualFold(v, want) })
		}
	case "StringLike", "StringNotLike", "ArnLike", "ArnNotLike", "ArnEquals", "ArnNotEquals":
		match = wildcard.NewSet(wildcard.Policy, values).Match
	default:
		return c, fmt.Errorf("the condition operator %q is not supported", operator)
	}
	negated := strings.Contains(base, "Not")
	c.accepts = func(v string) bool { return match(v) != negated }
	c.every = forAll || negated && !forAny
	c.absent = c.every || ifExists
	return c, nil
}
