package inspect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// FieldChange is a field that differs. Before is nil if it was added, and After if it was removed.
type FieldChange struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// CompareFields returns the fields in which two objects differ, but for the bookkeeping, which it removes from both.
func CompareFields(before, after *object.Object) []FieldChange {
	return compareFields(before, after, false)
}

// compareFields ignores the bookkeeping that changes with every write. With
// hide, it finds a Secret's changes in the real values and shows redacted ones.
func compareFields(before, after *object.Object, hide bool) (changes []FieldChange) {
	old, current := leaves(before), leaves(after)
	shownOld, shownCurrent := old, current
	if hide {
		redact(before)
		redact(after)
		shownOld, shownCurrent = leaves(before), leaves(after)
	}
	all := maps.Clone(old)
	maps.Copy(all, current)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if !bytes.Equal(old[path], current[path]) {
			changes = append(changes, FieldChange{Path: path, Before: shownOld[path], After: shownCurrent[path]})
		}
	}
	return changes
}

// leaves returns the JSON of each of an object's scalars, by path.
func leaves(o *object.Object) map[string]json.RawMessage {
	object.Remove(object.Child(o.Object, "metadata"), "resourceVersion", "managedFields", "generation")
	found := map[string]json.RawMessage{}
	flatten("", o.Object, found)
	return found
}

var plainName = regexp.MustCompile(`^[\w-]+$`)

func flatten(path string, value any, into map[string]json.RawMessage) {
	switch value := value.(type) {
	case nil:
	case object.Fields:
		for name, nested := range value {
			if plainName.MatchString(name) {
				flatten(path+"."+name, nested, into)
			} else {
				flatten(fmt.Sprintf("%s[%q]", path, name), nested, into)
			}
		}
		if len(value) == 0 {
			into[strings.TrimPrefix(path, ".")] = json.RawMessage("{}")
		}
	case []any:
		for i, item := range value {
			flatten(fmt.Sprintf("%s[%d]", path, i), item, into)
		}
	default:
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // It came from JSON.
		into[strings.TrimPrefix(path, ".")] = bytes.TrimSpace(text.Bytes())
	}
}
