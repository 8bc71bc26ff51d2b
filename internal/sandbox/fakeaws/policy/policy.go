// Package policy evaluates IAM identity policies. What it does not implement,
// such as policy variables, it refuses to parse.
package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/wildcard"
)

// Policy is a parsed policy document.
type Policy struct{ statements []statement }

type statement struct {
	allow              bool
	actions, resources selector
	conditions         []condition
}

// selector is an Action or Resource element, or its Not form.
type selector struct {
	patterns wildcard.Set
	not      bool
}

func (s selector) match(text string) bool { return s.patterns.Match(text) != s.not }

// Context holds the condition keys of a request.
type Context map[string][]string

// Set gives a key its values. Keys are compared without regard to case.
func (c Context) Set(key string, values ...string) {
	key = strings.ToLower(key)
	c[key] = append(c[key], values...)
}

// Allows reports whether a statement allows the action on the resource and none denies it.
func (p *Policy) Allows(action, resource string, context Context) bool {
	action = strings.ToLower(action)
	allowed := false
	for _, s := range p.statements {
		if s.applies(action, resource, context) {
			if !s.allow {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

func (s statement) applies(action, resource string, context Context) bool {
	if !s.actions.match(action) || !s.resources.match(resource) {
		return false
	}
	for _, c := range s.conditions {
		if !c.holds(context) {
			return false
		}
	}
	return true
}

type rawStatement struct {
	Sid, Effect                              string
	Action, NotAction, Resource, NotResource list[scalar]
	Condition                                map[string]map[string]list[scalar]
}

// Parse reads a policy document.
func Parse(document []byte) (*Policy, error) {
	var raw struct {
		Version, ID string
		Statement   list[rawStatement]
	}
	if err := decode(document, &raw); err != nil {
		return nil, fmt.Errorf("malformed policy: %w", err)
	}
	if raw.Version != "2012-10-17" {
		return nil, fmt.Errorf("malformed policy: Version is %q, not 2012-10-17", raw.Version)
	}
	if len(raw.Statement) == 0 {
		return nil, errors.New("malformed policy: it has no Statement")
	}
	p := &Policy{}
	for i, r := range raw.Statement {
		s, err := r.compile()
		if err != nil {
			return nil, fmt.Errorf("malformed policy: statement %d: %w", i+1, err)
		}
		p.statements = append(p.statements, s)
	}
	return p, nil
}

func (r rawStatement) compile() (s statement, err error) {
	if r.Effect != "Allow" && r.Effect != "Deny" {
		return s, fmt.Errorf("the Effect is %q, not Allow or Deny", r.Effect)
	}
	s.allow = r.Effect == "Allow"
	lower := func(action string) wildcard.Pattern { return wildcard.Policy(strings.ToLower(action)) }
	if s.actions, err = newSelector("Action", r.Action, r.NotAction, lower); err != nil {
		return s, err
	}
	if s.resources, err = newSelector("Resource", r.Resource, r.NotResource, wildcard.Policy); err != nil {
		return s, err
	}
	for operator, keys := range r.Condition {
		for key, values := range keys {
			c, err := newCondition(operator, key, texts(values))
			if err != nil {
				return s, err
			}
			s.conditions = append(s.conditions, c)
		}
	}
	return s, nil
}

func newSelector(name string, plain, not []scalar, compile func(string) wildcard.Pattern) (selector, error) {
	if (len(plain) == 0) == (len(not) == 0) {
		return selector{}, fmt.Errorf("it needs exactly one of %s and Not%[1]s", name)
	}
	return selector{wildcard.NewSet(compile, texts(append(plain, not...))), len(not) > 0}, nil
}

// list is a JSON array, or one element that stands for an array of one.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return decode(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return decode(data, &(*l)[0])
}

// scalar is a JSON string or boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch text := string(data); {
	case text == "true" || text == "false":
		*s = scalar(text)
		return nil
	case text == "null":
		return errors.New("null is not a value")
	case strings.Contains(text, "${"):
		return fmt.Errorf("policy variables are not supported: %s", text)
	}
	return json.Unmarshal(data, (*string)(s))
}

func texts(scalars []scalar) []string {
	all := make([]string, len(scalars))
	for i, s := range scalars {
		all[i] = string(s)
	}
	return all
}

func decode[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the document")
	}
	return nil
}
