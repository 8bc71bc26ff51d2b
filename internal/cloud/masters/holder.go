package masters

import (
	"cmp"
	"slices"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/volumes"
)

// Holder returns the master among instances that holds a volume. It may be stopped, or on its way down.
func Holder(instances []Instance, v volumes.Volume) (Instance, bool) {
	return lists.Find(instances, func(i Instance) bool { return i.ID == v.Instance && i.Role == RoleMaster })
}

// VolumeOf says which of a member's live volumes has its data: the one that a
// master holds, else the mountable one with the id hint, else the newest mountable
// one. That is certain if it is the only one, or the only one that a master holds.
// With no live volume the result has no ID.
func VolumeOf(instances []Instance, live []volumes.Volume, hint string) (v volumes.Volume, certain bool) {
	held := slices.DeleteFunc(slices.Clone(live), func(v volumes.Volume) bool {
		_, ok := Holder(instances, v)
		return !ok
	})
	if len(held) > 0 {
		live = held
	}
	if len(live) == 0 {
		return volumes.Volume{}, false
	}
	rank := func(v volumes.Volume) int {
		switch {
		case !v.Mountable:
			return 0
		case v.ID != hint:
			return 1
		}
		return 2
	}
	return slices.MaxFunc(live, func(a, b volumes.Volume) int { return cmp.Or(rank(a)-rank(b), a.Created.Compare(b.Created)) }), len(live) == 1
}
