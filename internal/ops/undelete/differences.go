package undelete

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// differences returns the paths of the fields that a manifest sets and a live object has otherwise. It never returns a value.
func differences(manifest, live object.Fields) (paths []string) {
	for _, name := range slices.Sorted(maps.Keys(manifest)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, name) {
			paths = append(paths, differing(name, manifest[name], live[name])...)
		}
	}
	return paths
}

// differing takes values of decoded JSON, which have no other type.
func differing(path string, old, now any) (paths []string) {
	switch old := old.(type) {
	case nil:
	case object.Fields:
		fields, _ := now.(object.Fields)
		for _, name := range slices.Sorted(maps.Keys(old)) {
			if name != "nodePort" && name != "healthCheckNodePort" { // The API server picks them.
				paths = append(paths, differing(path+"."+name, old[name], fields[name])...)
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(old) {
			return []string{path}
		}
		for i := range old {
			paths = append(paths, differing(fmt.Sprintf("%s[%d]", path, i), old[i], items[i])...)
		}
	default:
		if old != now {
			return []string{path}
		}
	}
	return paths
}
