package volumetags

import (
	"maps"
	"slices"
)

// Change is one EC2 call: it sets tags or deletes keys, never both or neither.
type Change struct {
	Set    map[string]string
	Delete []string
}

// Transition returns the calls that leave a volume with exactly want, given
// the tag sets that it has or may have had. They work from any of those sets,
// and from wherever an earlier attempt stopped, so a stale read does no harm.
//
// Throughout, the volume has at most Limit tags and one that names its cluster.
// New tags are written before old ones go, if there is room for both.
func Transition(want map[string]string, had ...map[string]string) []Change {
	doomed := map[string]bool{}
	for _, tags := range had {
		for key := range Settable(tags) {
			if _, wanted := want[key]; !wanted {
				doomed[key] = true
			}
		}
	}
	if len(want)+len(doomed) <= Limit {
		return calls(Change{Set: want}, Change{Delete: slices.Sorted(maps.Keys(doomed))})
	}
	var anchors []string
	if key := anchor(want, had); doomed[key] {
		delete(doomed, key)
		anchors = []string{key}
	}
	first, last := maps.Clone(want), map[string]string{}
	if len(want)+len(anchors) > Limit {
		key := lastKey(want)
		last[key] = want[key]
		delete(first, key)
		doomed[key] = true
	}
	return calls(Change{Delete: slices.Sorted(maps.Keys(doomed))}, Change{Set: first}, Change{Delete: anchors}, Change{Set: last})
}

// anchor returns the key that names the volume's cluster until want does.
func anchor(want map[string]string, had []map[string]string) string {
	cluster, inert := want[InertCluster]
	switch {
	case !inert:
		return InertCluster
	case slices.ContainsFunc(had, func(tags map[string]string) bool { return tags[Cluster] == cluster }):
		return Cluster
	}
	return OwnerPrefix + cluster // KubernetesCluster was edited by hand
}

// lastKey picks the tag that waits for the anchor's place: one that the volume
// is being given, so that no user tag is ever off it.
func lastKey(want map[string]string) string {
	for _, key := range append(EtcdKeys(want), RetiredKey, Name) {
		if _, ok := want[key]; ok {
			return key
		}
	}
	return slices.Max(slices.Collect(maps.Keys(Only(want, func(key string) bool { return key != Cluster && key != InertCluster }))))
}

func calls(changes ...Change) []Change {
	return slices.DeleteFunc(changes, func(c Change) bool { return len(c.Set)+len(c.Delete) == 0 })
}
