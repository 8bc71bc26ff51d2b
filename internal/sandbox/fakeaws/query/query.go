// Package query decodes the form bodies of AWS's query protocols, in which
// Filter.1.Value.2=x stands for nested lists and structures.
package query

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Node is a parameter with whatever is nested in it. A nil Node is an absent
// parameter, and all methods accept one.
type Node struct {
	value    string
	children map[string]*Node
}

// Parse returns the parameters of a form body by their full names.
func Parse(form string) (map[string]string, error) {
	values, err := url.ParseQuery(form)
	if err != nil {
		return nil, fmt.Errorf("malformed parameters: %w", err)
	}
	params := make(map[string]string, len(values))
	for name, all := range values {
		if len(all) > 1 {
			return nil, fmt.Errorf("the parameter %s is given %d times", name, len(all))
		}
		params[name] = all[0]
	}
	return params, nil
}

// Nest arranges parameters by the dotted parts of their names.
func Nest(params map[string]string) *Node {
	root := &Node{}
	for name, value := range params {
		n := root
		for part := range strings.SplitSeq(name, ".") {
			if n.children == nil {
				n.children = map[string]*Node{}
			}
			if n.children[part] == nil {
				n.children[part] = &Node{}
			}
			n = n.children[part]
		}
		n.value = value
	}
	return root
}

// Get returns the parameter at a dotted path below n, or nil.
func (n *Node) Get(path string) *Node {
	for part := range strings.SplitSeq(path, ".") {
		if n == nil {
			return nil
		}
		n = n.children[part]
	}
	return n
}

// Text returns the value at a path, or "".
func (n *Node) Text(path string) string {
	if found := n.Get(path); found != nil {
		return found.value
	}
	return ""
}

// Bool reports whether the value at a path is true.
func (n *Node) Bool(path string) bool { return strings.EqualFold(n.Text(path), "true") }

// Int returns the number at a path, or fallback if it is absent.
func (n *Node) Int(path string, fallback int32) (int32, error) {
	if n.Get(path) == nil {
		return fallback, nil
	}
	number, err := strconv.ParseInt(n.Text(path), 10, 32)
	if err != nil {
		return 0, fmt.Errorf("the parameter %s is not a 32-bit integer: %w", path, err)
	}
	return int32(number), nil
}

// List returns the numbered parameters at a path, in order.
func (n *Node) List(path string) []*Node {
	list := n.Get(path)
	if list == nil {
		return nil
	}
	var numbers []string
	for name := range list.children {
		if name != "" && strings.Trim(name, "0123456789") == "" {
			numbers = append(numbers, name)
		}
	}
	slices.SortFunc(numbers, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	items := make([]*Node, len(numbers))
	for i, number := range numbers {
		items[i] = list.children[number]
	}
	return items
}

// Texts returns the values of the list at a path.
func (n *Node) Texts(path string) []string {
	var values []string
	for _, item := range n.List(path) {
		values = append(values, item.value)
	}
	return values
}
