// Package snapshot takes, lists, validates, copies and prunes sets of EBS
// snapshots of a kops cluster's etcd volumes. A set has one snapshot for each
// member, and its tags say everything that a restore needs.
//
// Every function works in the region of the Cluster that it is given.
package snapshot

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/volumes"
)

// State says whether a set has all its snapshots.
type State string

const (
	// Complete sets have a completed snapshot of every member.
	Complete State = "complete"
	// Pending sets have a snapshot of every member, and some are still uploading.
	Pending State = "pending"
	// Partial sets lack the snapshot of a member.
	Partial State = "partial"
	// Failed sets have a snapshot that EC2 gave up on, or tags that cannot be read.
	Failed State = "failed"
)

// The verdicts of a deep read.
const (
	// Sound means that etcd would start from the data.
	Sound = "sound"
	// Unsound means that damage was found.
	Unsound = "unsound"
	// Unread means that nothing is known.
	Unread = "unread"
)

// Set is the snapshots that were taken together, at most one for each member.
type Set struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	// Time is when the data was current, by EC2's clock. A copy has its original's.
	Time   time.Time `json:"time"`
	State  State     `json:"state"`
	Label  string    `json:"label,omitempty"`
	Pinned bool      `json:"pinned"`
	// Unfit says why the set is no backup that can be restored as it is, as in "is still pending".
	// Such a set is never Latest, and takes no other set's place in retention.
	Unfit string `json:"unfit,omitempty"`
	// Roster holds every member that the cluster had, with a snapshot or without.
	Roster    []volumes.Member `json:"roster"`
	Snapshots []Snapshot       `json:"snapshots"`

	KopsVersion       string `json:"kopsVersion,omitempty"`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// CA is the SHA-256 of the cluster CA's certificate, if it could be read.
	CA string `json:"ca,omitempty"`
	// ServiceAccountKeys holds a digest of each key that tokens were checked with,
	// and SigningKey is kops's id of the one that signed them.
	ServiceAccountKeys []string `json:"serviceAccountKeys,omitempty"`
	SigningKey         string   `json:"signingKey,omitempty"`
	// EncryptionConfig is a digest of the cluster's encryption config, or "none".
	EncryptionConfig string `json:"encryptionConfig,omitempty"`
	// SecretKeys names the encryption keys that the set's Secrets need, if that was recorded.
	SecretKeys []string `json:"secretKeys,omitempty"`

	// Verdict is the recorded one: Unsound if any snapshot is, Sound if all are.
	Verdict string `json:"verdict"`
	// SystemUID is the UID of the namespace kube-system, if it was recorded.
	SystemUID string `json:"systemUID,omitempty"`
	// Break says how the data fails to follow from that of the set BeforeBreak.
	// Both are empty if it does follow, if that is unknown, or if the break was accepted.
	Break       string `json:"break,omitempty"`
	BeforeBreak string `json:"beforeBreak,omitempty"`

	// During names the run that had stopped the masters, and was unfinished, when the set was taken.
	During string `json:"during,omitempty"`
	// CopiedFrom is the region that a copy came from.
	CopiedFrom string `json:"copiedFrom,omitempty"`
	// Import is nil for a set that was taken of the cluster's volumes.
	Import *Import `json:"import,omitempty"`
	// RetiredBy names the run that had retired the volumes, for a set of TakeRetired.
	RetiredBy string `json:"retiredBy,omitempty"`
	// Adopted marks a set with snapshots that lifeboat did not make, and never deletes.
	Adopted bool `json:"adopted,omitempty"`
	// Problem says why the set's tags cannot be read. Such a set is never used or deleted.
	Problem string `json:"problem,omitempty"`

	// spares are further snapshots of members that have one in Snapshots.
	spares   []Snapshot
	accepted bool
	problem  error
}

// Snapshot is one member's EBS snapshot.
type Snapshot struct {
	volumes.Member
	SnapshotID string `json:"snapshotId"`
	// State and StateMessage are EC2's.
	State        string `json:"state"`
	StateMessage string `json:"stateMessage,omitempty"`
	Archived     bool   `json:"archived,omitempty"`
	// Time is when the snapshot, or a copy's original, was begun.
	Time time.Time `json:"time"`
	// Order is larger for a later snapshot of the same etcd cluster.
	Order int `json:"order"`

	// VolumeID and Shape are those of the volume that the data was on, also for
	// a copy. An adopted snapshot has as much of them as could be found.
	VolumeID string        `json:"volumeId"`
	Shape    volumes.Shape `json:"shape"`
	// Tags are the volume's identity tags, and those of its user tags that had room.
	Tags map[string]string `json:"tags"`

	// SnapshotEncrypted and SnapshotKMSKey are those of the snapshot itself.
	SnapshotEncrypted bool   `json:"snapshotEncrypted"`
	SnapshotKMSKey    string `json:"snapshotKmsKey,omitempty"`
	EtcdVersion       string `json:"etcdVersion,omitempty"`
	// ImportedFrom says where the data of an imported snapshot came from.
	ImportedFrom string `json:"importedFrom,omitempty"`

	// Verdict, Damage, Revision and Objects are what Record recorded. Damage is
	// a kind, such as "bad-wal".
	Verdict  string `json:"verdict"`
	Damage   string `json:"damage,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	Objects  int    `json:"objects,omitempty"`
	// LogFrom and HistoryFrom are about when the member's WAL and its database's own
	// history begin, as Record recorded them. They say how far back the set reaches.
	LogFrom     time.Time `json:"logFrom,omitzero"`
	HistoryFrom time.Time `json:"historyFrom,omitzero"`

	stamp *snapshottags.Stamp
	// created is when this snapshot was begun, even if it is a copy.
	created time.Time
	// own marks a snapshot that lifeboat made.
	own     bool
	problem error
}

// OfLiveVolumes reports whether the set was taken of live volumes. An imported set and one of
// retired volumes are used only by name: they play no part in Latest, breaks or retention rules.
func (s *Set) OfLiveVolumes() bool { return s.Import == nil && s.RetiredBy == "" }

// Missing returns the members that have no snapshot.
func (s *Set) Missing() []volumes.Member {
	return slices.DeleteFunc(slices.Clone(s.Roster), func(member volumes.Member) bool {
		return slices.ContainsFunc(s.Snapshots, func(one Snapshot) bool { return one.Member == member })
	})
}

// Spread returns the longest time between two snapshots of one etcd cluster.
func (s *Set) Spread() time.Duration {
	var spread time.Duration
	for _, a := range s.Snapshots {
		for _, b := range s.Snapshots {
			if a.Etcd == b.Etcd {
				spread = max(spread, a.Time.Sub(b.Time))
			}
		}
	}
	return spread
}

// all returns every snapshot that carries the set's id, the spares first.
func (s *Set) all() []Snapshot { return slices.Concat(s.spares, s.Snapshots) }

// usable refuses a set that is not the cluster's, in its region, with readable tags.
func (s *Set) usable(target volumes.Target) error {
	cluster := target.Address()
	switch {
	case errors.Is(s.problem, snapshottags.ErrNewer):
		return failure.Refused("set %q cannot be used: %w", s.ID, s.problem).Next("Upgrade lifeboat.")
	case s.problem != nil:
		return failure.Refused("set %q cannot be used: %w", s.ID, s.problem).
			Next("Put the tag back as the set's other snapshots have it, or choose another set from `lifeboat list`.")
	case s.Cluster != cluster.Name || s.Region != cluster.AWS.Region:
		return failure.Refused("set %s is of %s in %s, not of %s in %s", s.ID, s.Cluster, s.Region, cluster.Name, cluster.AWS.Region)
	case slices.ContainsFunc(s.Snapshots, func(one Snapshot) bool { return one.stamp == nil }):
		return failure.Usage("set %s was not returned by this package", s.ID)
	}
	return nil
}

func newestFirst(a, b *Set) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.ID, a.ID)) }

func ids(snapshots []Snapshot) []string {
	return lists.Map(snapshots, func(one Snapshot) string { return one.SnapshotID })
}
