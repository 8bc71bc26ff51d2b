package specs

import (
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// Difference is how one spec differs from an earlier one.
type Difference struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Kops is nil unless both versions are known, and differ.
	Kops    *Versions `json:"kopsVersion,omitempty"`
	Changes []Change  `json:"changes"`
	// GroupsCompared is false if either side did not record its instance groups.
	GroupsCompared bool `json:"groupsCompared"`
}

// Versions is a version that changed.
type Versions struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Change is the cluster spec or an instance group that differs.
type Change struct {
	// Change is inspect.Added, inspect.Removed or inspect.Changed.
	Change string `json:"change"`
	// Kind is Cluster or InstanceGroup.
	Kind   string                `json:"kind"`
	Name   string                `json:"name"`
	Fields []inspect.FieldChange `json:"fields,omitempty"`
}

// Compare returns what changed from one spec to another: the cluster first, then the groups by name.
func Compare(from, to *Spec) (*Difference, error) {
	d := &Difference{From: from.Source, To: to.Source, Changes: []Change{}}
	if from.KopsVersion != "" && to.KopsVersion != "" && from.KopsVersion != to.KopsVersion {
		d.Kops = &Versions{Before: from.KopsVersion, After: to.KopsVersion}
	}
	compare := func(kind, name, before, after string) error {
		old, err := from.parse(kind, name, before)
		if err != nil {
			return err
		}
		current, err := to.parse(kind, name, after)
		if err != nil {
			return err
		}
		if fields := inspect.CompareFields(withoutNoise(old), withoutNoise(current)); len(fields) > 0 {
			d.Changes = append(d.Changes, Change{Change: inspect.Changed, Kind: kind, Name: name, Fields: fields})
		}
		return nil
	}
	if err := compare(clusterKind, to.Cluster, from.ClusterSpec, to.ClusterSpec); err != nil {
		return nil, err
	}
	if d.GroupsCompared = len(from.InstanceGroups) > 0 && len(to.InstanceGroups) > 0; !d.GroupsCompared {
		return d, nil
	}
	all := maps.Clone(from.InstanceGroups)
	maps.Copy(all, to.InstanceGroups)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		before, had := from.InstanceGroups[name]
		after, has := to.InstanceGroups[name]
		switch {
		case !had:
			d.Changes = append(d.Changes, Change{Change: inspect.Added, Kind: groupKind, Name: name})
		case !has:
			d.Changes = append(d.Changes, Change{Change: inspect.Removed, Kind: groupKind, Name: name})
		default:
			if err := compare(groupKind, name, before, after); err != nil {
				return nil, err
			}
		}
	}
	return d, nil
}

// withoutNoise drops what kops sets by itself when it writes a file.
func withoutNoise(o *object.Object) *object.Object {
	object.Remove(o.Object, "apiVersion")
	metadata := object.Child(o.Object, "metadata")
	if object.Remove(metadata, "creationTimestamp", "generation"); len(metadata) == 0 {
		object.Remove(o.Object, "metadata")
	}
	return o
}
