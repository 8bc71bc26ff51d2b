package generate

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// IAM's limits on a policy, in characters other than white space.
const (
	maxManagedPolicy = 6144
	maxInlinePolicy  = 10240
)

// Policy is an IAM policy document.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement is one grant. A generated policy denies nothing, so it takes
// nothing away from the other policies of its role, such as another cluster's.
type Statement struct {
	Sid       string `json:",omitempty"`
	Effect    string
	Action    words
	Resource  words
	Condition condition `json:",omitempty"`
}

// words is a list that is written as a string when it has one element.
type words []string

// unique returns the list sorted and without repeats.
func (w words) unique() []string { return lists.Distinct(w) }

// MarshalJSON writes each word once.
func (w words) MarshalJSON() ([]byte, error) {
	unique := w.unique()
	if len(unique) == 1 {
		return json.Marshal(unique[0])
	}
	return json.Marshal(unique)
}

// condition holds values by operator and key.
type condition map[string]map[string]words

func when(operator, key string, values ...string) condition {
	return condition{operator: {key: values}}
}

// allow returns a grant that holds when all conditions do.
func allow(sid string, actions, resources words, conditions ...condition) Statement {
	all := condition{}
	for _, c := range conditions {
		for operator, keys := range c {
			if all[operator] == nil {
				all[operator] = map[string]words{}
			}
			maps.Copy(all[operator], keys)
		}
	}
	return Statement{sid, "Allow", actions, resources, all}
}

// newPolicy returns a policy of at most limit characters. If a long name keeps the
// statements from fitting, they lose first their names and then their precision
// about what may be described and read. policies.tf does the same.
func newPolicy(limit int, statements []Statement) (*Policy, error) {
	p := &Policy{"2012-10-17", statements}
	for _, shorten := range []func(*Statement){dropName, describeAnything, joinGroupFiles} {
		if p.size() > limit {
			for i := range p.Statement {
				shorten(&p.Statement[i])
			}
		}
	}
	if size := p.size(); size > limit {
		return nil, failure.Refused("the policy would have %d characters, and IAM takes %d", size, limit).
			Next("Name fewer regions and keys in one policy; a role can have several policies.")
	}
	return p, nil
}

func dropName(s *Statement) { s.Sid = "" }

func describeAnything(s *Statement) {
	for i, action := range s.Action {
		if service, _, found := strings.Cut(action, ":Describe"); found && service != "kms" {
			s.Action[i] = service + ":Describe*"
		}
	}
}

// joinGroupFiles names a cluster's igconfig/ and instancegroup/ at once. kops has nothing else there that starts with i.
// It leaves those of all clusters apart: * matches slashes too, so */i*/* would reach into a nested state store.
func joinGroupFiles(s *Statement) {
	for i, resource := range s.Resource {
		dir, found := strings.CutSuffix(resource, "/igconfig/*")
		if other := dir + "/instancegroup/*"; found && !strings.HasSuffix(dir, "*") && slices.Contains(s.Resource, other) {
			s.Resource[i] = dir + "/i*/*"
			s.Resource = slices.DeleteFunc(s.Resource, func(arn string) bool { return arn == other })
			return
		}
	}
}

// String returns the policy as a file holds it.
func (p *Policy) String() string {
	text, _ := json.MarshalIndent(p, "", "  ") // Strings, slices and maps always have a JSON form.
	return string(text) + "\n"
}

func (p *Policy) size() int {
	return utf8.RuneCountInString(strings.Join(strings.FieldsFunc(p.String(), unicode.IsSpace), ""))
}
