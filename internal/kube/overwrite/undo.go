package overwrite

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// lastApplied changes with every kubectl apply, so a later one is no conflict of its own.
var lastApplied = fieldpath.MakePathOrDie("metadata", "annotations", object.LastApplied)

// Result names the fields that Undo set back, and those that it left because they were changed again.
type Result struct{ Fields, Conflicts []string }

// Undo takes writes back in live. They are oldest first, and what others wrote between and after them stays.
// A field that has its old value already is in neither list of the result.
func Undo(writes []Write, live *object.Object) Result {
	last := writes[len(writes)-1]
	managed := newMerge(writes[0].Before, last.After, live).managed
	undo := func(old, left, now object.Fields) (object.Fields, *merge) {
		m := &merge{managed: managed}
		merged, _ := m.undo(nil, old, left, now).(object.Fields)
		return merged, m
	}
	old, left, now := content(last.Before), content(last.After), content(live)
	var overtaken []fieldpath.Path
	for _, write := range slices.Backward(writes[:len(writes)-1]) {
		before, after := content(write.Before), content(write.After)
		var between *merge
		old, between = undo(before, after, old)
		_, since := undo(before, after, now)
		overtaken = append(overtaken, slices.DeleteFunc(between.conflicts, func(path fieldpath.Path) bool { return !overlaps(since.conflicts, path) })...)
	}
	merged, m := undo(old, left, now)
	_, net := undo(old, left, left)
	overtaken = slices.DeleteFunc(overtaken, func(path fieldpath.Path) bool { return overlaps(net.undone, path) })
	if len(m.undone) > 0 {
		setContent(live, merged)
	}
	return Result{names(m.undone), names(slices.DeleteFunc(append(m.conflicts, overtaken...), lastApplied.Equals))}
}

// overlaps reports whether one of paths is another path, lies below it or leads to it.
func overlaps(paths []fieldpath.Path, other fieldpath.Path) bool {
	return slices.ContainsFunc(paths, func(path fieldpath.Path) bool {
		n := min(len(path), len(other))
		return path[:n].Equals(other[:n])
	})
}

// setContent replaces what content returns.
func setContent(live *object.Object, fields object.Fields) {
	merged := &object.Object{Object: fields}
	for name, value := range live.GetAnnotations() {
		if slices.Contains(bookkeeping, name) {
			object.Annotate(merged, name, value)
		}
	}
	live.SetAnnotations(merged.GetAnnotations())
	live.SetLabels(merged.GetLabels())
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		if value, ok := live.Object[name]; ok {
			fields[name] = value
		}
	}
	live.Object = fields
}

func names(paths []fieldpath.Path) []string {
	return lists.Distinct(lists.Map(paths, func(path fieldpath.Path) string { return strings.TrimPrefix(path.String(), ".") }))
}
