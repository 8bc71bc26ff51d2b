package specs

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// harmless are the fields whose values may go into a diagnosis. Any other could hold a secret.
var harmless = []string{".kubernetesVersion", ".version", ".image", ".machineType", ".minSize", ".maxSize"}

// Phrases names each change in a few words. A change that several groups share is named once.
func (d *Difference) Phrases() []string {
	var phrases, order []string
	if d.Kops != nil {
		phrases = append(phrases, fmt.Sprintf("kops %s is now %s", d.Kops.Before, d.Kops.After))
	}
	groups := map[string][]string{}
	for _, change := range d.Changes {
		if change.Change != inspect.Changed {
			phrases = append(phrases, "group "+change.Name+" was "+change.Change)
		}
		// The fields with values come first, since a long list is cut short.
		others := slices.DeleteFunc(slices.Clone(change.Fields), isHarmless)
		for _, field := range append(lists.Filter(change.Fields, isHarmless), others...) {
			phrase := phraseOf(field)
			if change.Kind == clusterKind {
				phrases = append(phrases, phrase)
				continue
			}
			if groups[phrase] == nil {
				order = append(order, phrase)
			}
			groups[phrase] = append(groups[phrase], change.Name)
		}
	}
	for _, phrase := range order {
		where := groups[phrase][0]
		if n := len(groups[phrase]); n > 1 {
			where = fmt.Sprintf("%d groups", n)
		}
		phrases = append(phrases, phrase+" in "+where)
	}
	return phrases
}

func isHarmless(field inspect.FieldChange) bool {
	return slices.Contains(harmless, path.Ext(field.Path))
}

func phraseOf(field inspect.FieldChange) string {
	name := strings.TrimPrefix(field.Path, "spec.")
	if !isHarmless(field) {
		return name + " changed"
	}
	value := func(json []byte) string { return cmp.Or(strings.Trim(string(json), `"`), "none") }
	return fmt.Sprintf("%s %s is now %s", name, value(field.Before), value(field.After))
}

// NeedsReplace reports whether `kops replace` of the earlier spec would change anything. It removes no group.
func (d *Difference) NeedsReplace() bool {
	return slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Change != inspect.Added })
}

// LostGroups reports whether the later spec lacks a group, which `kops replace` creates only with --force.
func (d *Difference) LostGroups() bool {
	return slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Change == inspect.Removed })
}

// InClusterSpec reports whether the cluster spec itself differs.
func (d *Difference) InClusterSpec() bool {
	return slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Kind == clusterKind })
}
