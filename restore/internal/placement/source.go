package placement

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Source is the set that a restore starts from.
type Source struct {
	Set *snapshot.Set
	// Manifest and Proof are nil where there is none.
	Manifest *manifest.Manifest
	Proof    *snapshot.Proof
	// LeaveOut holds the members whose snapshots the operator does not want used.
	LeaveOut []volumes.Member
}

// Snapshot returns a member's snapshot, in whatever state.
func (s Source) Snapshot(member volumes.Member) (snapshot.Snapshot, bool) {
	return lists.Find(s.Set.Snapshots, func(snap snapshot.Snapshot) bool { return snap.Member == member })
}

// Usable reports whether a volume can, and may, be made from a snapshot.
func (s Source) Usable(snap snapshot.Snapshot) bool {
	return snap.State == string(types.SnapshotStateCompleted) && !snap.Archived && !slices.Contains(s.LeaveOut, snap.Member)
}

// Reading returns what was read from a member's snapshot, or the zero value.
func (s Source) Reading(member volumes.Member) snapshot.MemberProof {
	if s.Proof != nil {
		for _, proof := range s.Proof.Members {
			if proof.Member == member {
				return proof
			}
		}
	}
	return snapshot.MemberProof{}
}

// Resources counts the objects of the most advanced member of main that was read.
func (s Source) Resources() map[string]int {
	var best snapshot.MemberProof
	for _, snap := range s.Set.Snapshots {
		reading := s.Reading(snap.Member)
		if snap.Etcd == kops.MainEtcd && s.Usable(snap) && reading.Revision > best.Revision {
			best = reading
		}
	}
	return best.Resources
}
