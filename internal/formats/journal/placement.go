package journal

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/volumes"
)

// Placement is the volume that a member gets.
type Placement struct {
	volumes.Member
	// Snapshot is what a new volume is made from. A blank one has none.
	Snapshot string `json:"snapshot,omitempty"`
	// Existing marks a volume that the run does not make.
	Existing bool          `json:"existing,omitempty"`
	Shape    volumes.Shape `json:"shape"`
	// Tags are exactly those that the volume ends with.
	Tags map[string]string `json:"tags"`
	// Late marks a member outside the first quorum, and Joined one that is no
	// longer held back.
	Late   bool `json:"late,omitempty"`
	Joined bool `json:"joined,omitempty"`

	// Attempt goes into the client token, which a deleted volume burns.
	Attempt int `json:"attempt"`
	// Rate is the initialization rate that this attempt asks for.
	Rate int32 `json:"rate,omitempty"`
	// Volume is empty until EC2 has named it.
	Volume string `json:"volume,omitempty"`
}

// Replaced is a volume that a run retires.
type Replaced struct {
	Volume string `json:"volume"`
	volumes.Member
	Shape volumes.Shape     `json:"shape"`
	Tags  map[string]string `json:"tags"`
	// Serving marks the volume that the member had when the run began: the one
	// that a rollback gives back.
	Serving bool `json:"serving,omitempty"`
	// Blank marks a volume that is known to have never held etcd's data.
	Blank bool `json:"blank,omitempty"`
}

// Expected returns the volume that each member should have after the run.
func (j *Journal) Expected() map[volumes.Member]string {
	expected := make(map[volumes.Member]string, len(j.Placements))
	for _, p := range j.Placements {
		expected[p.Member] = p.Volume
	}
	return expected
}

// Placed reports whether a volume is one that the run gives to a member.
func (j *Journal) Placed(volume string) bool {
	return slices.ContainsFunc(j.Placements, func(p Placement) bool { return p.Volume == volume })
}

// Replaces reports whether a volume is one that the run retires.
func (j *Journal) Replaces(volume string) bool {
	return slices.ContainsFunc(j.Replaced, func(old Replaced) bool { return old.Volume == volume })
}

// Etcds returns the names of the etcd clusters that the run places.
func (j *Journal) Etcds() []string {
	var names []string
	for _, p := range j.Placements {
		if !slices.Contains(names, p.Etcd) {
			names = append(names, p.Etcd)
		}
	}
	return names
}

// Replace adds a volume to those that the run retires. The first record of a
// volume stands, since a later look may find it half retired.
func (j *Journal) Replace(r Replaced) bool {
	if r.Volume == "" || j.Placed(r.Volume) || j.Replaces(r.Volume) {
		return false
	}
	j.Replaced = append(j.Replaced, r)
	return true
}

// Found returns the record of a live volume as it is.
func Found(v volumes.Volume) Replaced {
	return Replaced{Volume: v.ID, Member: v.Member, Shape: v.Shape, Tags: volumetags.Plain(v.Tags)}
}

// Displaced returns the record of p's volume, for when it has to go in its turn.
func (p Placement) Displaced() Replaced {
	return Replaced{Volume: p.Volume, Member: p.Member, Shape: p.Shape, Tags: p.Tags}
}
