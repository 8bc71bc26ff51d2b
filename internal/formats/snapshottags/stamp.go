// Package snapshottags writes and reads the tags by which a snapshot describes itself
// and its set. docs/formats.md gives the format.
package snapshottags

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/volumes"
)

// Format is the version of the tags that this lifeboat writes. It reads all earlier ones.
const Format = 3

// The keys that a snapshot is searched by.
const (
	ClusterKey = volumetags.InertCluster
	SetKey     = volumetags.Prefix + "set"
)

// The keys that may be added to a snapshot after it is made.
const (
	PinnedKey   = volumetags.Prefix + "pinned"
	ProofKey    = volumetags.Prefix + "proof"
	AcceptedKey = volumetags.Prefix + "accepted"
	// Yes is the value of PinnedKey and AcceptedKey.
	Yes = "true"
)

const (
	formatKey   = volumetags.Prefix + "format"
	timeKey     = volumetags.Prefix + "time"
	rosterKey   = volumetags.Prefix + "roster"
	memberKey   = volumetags.Prefix + "member"
	orderKey    = volumetags.Prefix + "order"
	volumeKey   = volumetags.Prefix + "volume"
	identityKey = volumetags.Prefix + "identity"
	versionsKey = volumetags.Prefix + "versions"
	labelKey    = volumetags.Prefix + "label"
	duringKey   = volumetags.Prefix + "during"
	copyKey     = volumetags.Prefix + "copy"
	importKey   = volumetags.Prefix + "import"
	retiredKey  = volumetags.Prefix + "retired-by"
)

// Room is how many tags a new snapshot may have. The rest of EC2's limit is
// left for the later keys and for the mark of a copy.
const Room = volumetags.Limit - 4

// timeLayout has the precision of EC2's own times.
const timeLayout = "2006-01-02T15:04:05.000Z"

// Stamp is what a snapshot says about itself.
type Stamp struct {
	Cluster, Set string
	// Time is when the set's data was current.
	Time   time.Time
	Roster []volumes.Member
	Label  string
	// During names the restore that was unfinished when the set was taken.
	During string

	Member volumes.Member
	// Order is larger for a later snapshot of the same etcd cluster.
	Order  int
	Volume string
	Shape  volumes.Shape
	// Identity holds the volume's identity tags, which a snapshot must not carry as they are.
	Identity map[string]string

	Kops, Kubernetes, Etcd, CA string
	Keys                       Keys

	// CopiedFrom is the region that a copy came from, and Started is when its
	// original was begun.
	CopiedFrom string
	Started    time.Time

	// Import is nil for a snapshot that was taken of a volume.
	Import *Import
	// RetiredBy names the run that had retired the volume. It is empty for a live one.
	RetiredBy string

	Pinned, Accepted bool
	// Proof is nil until the snapshot has been read.
	Proof *Proof
}

var setID = regexp.MustCompile(`^\d{8}-\d{6}-[0-9a-f]{6}$`)

// NewID returns the id of a set with this time. Equal seeds give equal ids.
func NewID(at time.Time, seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return fmt.Sprintf("%s-%x", at.UTC().Format("20060102-150405"), sum[:3])
}

// Description returns the description of a snapshot that lifeboat makes. Tags
// can be inherited and edited and a description cannot, so it is the mark of
// what lifeboat may delete.
func (s *Stamp) Description() string {
	return clip(fmt.Sprintf("lifeboat set %s, member %s of %s", s.Set, s.Member, s.Cluster), volumetags.MaxValue-1)
}

// Tags returns the stamp as tags, all under tags.Prefix.
func (s *Stamp) Tags() map[string]string {
	all := map[string]string{
		formatKey:  strconv.Itoa(Format),
		ClusterKey: s.Cluster,
		SetKey:     s.Set,
		timeKey:    formatTime(s.Time),
		memberKey:  s.Member.String(),
		orderKey:   strconv.Itoa(s.Order),
	}
	s.putLong(all, rosterKey, formatRoster(s.Roster))
	s.putLong(all, volumeKey, s.volumeFields().String())
	s.putLong(all, identityKey, fields(s.Identity).String())
	s.putLong(all, versionsKey,
		s.Keys.addTo(fields{"kops": s.Kops, "kubernetes": s.Kubernetes, "etcd": s.Etcd, "ca": s.CA}).given().String())
	s.putLong(all, labelKey, s.Label)
	s.putLong(all, duringKey, s.During)
	s.putLong(all, retiredKey, s.RetiredBy)
	if s.CopiedFrom != "" {
		all[copyKey] = fields{"from": s.CopiedFrom, "started": formatTime(s.Started)}.String()
	}
	if s.Import != nil {
		s.putLong(all, importKey, s.Import.fields().String())
	}
	if s.Pinned {
		all[PinnedKey] = Yes
	}
	if s.Accepted {
		all[AcceptedKey] = Yes
	}
	if s.Proof != nil {
		all[ProofKey] = s.Proof.String()
	}
	return all
}

// NewTags returns all tags of a new snapshot: the stamp, a name for the
// console, and as many of the user's tags, in key order, as there is Room for.
func (s *Stamp) NewTags(user map[string]string) map[string]string {
	all := s.Tags()
	all[volumetags.Name] = clip(fmt.Sprintf("lifeboat %s %s %s", s.Set, s.Member, s.Cluster), s.maxValue())
	room := Room
	for _, key := range []string{PinnedKey, ProofKey, AcceptedKey, copyKey} {
		if _, present := all[key]; present {
			room++
		}
	}
	for _, key := range sortedKeys(user) {
		refused := s.Import != nil && (user[key] == "" || len(user[key]) > s.maxValue())
		if len(all) < room && !refused {
			all[key] = user[key]
		}
	}
	return all
}

// maxIdentity bounds the tags that identity takes up, so that the stamp always fits.
const maxIdentity = 12 * volumetags.MaxValue

// Split divides a resource's tags into those that go into Stamp.Identity and
// those that a snapshot may carry as they are. The tags of AWS, of Data
// Lifecycle Manager and of lifeboat are in neither.
func Split(all map[string]string, cluster string) (identity, user map[string]string) {
	all = volumetags.Only(volumetags.Plain(all), func(key string) bool { return !strings.HasPrefix(key, "dlm:") })
	owning := func(key string) bool {
		return volumetags.IsIdentity(key, cluster) || strings.HasPrefix(key, volumetags.OwnerPrefix)
	}
	identity = volumetags.Only(all, owning)
	if len(fields(identity).String()) > maxIdentity {
		needed := []string{volumetags.Name, volumetags.Cluster, volumetags.OwnerPrefix + cluster, volumetags.RoleMaster,
			volumetags.RoleControlPlane}
		identity = volumetags.Only(all, func(key string) bool { return slices.Contains(needed, key) })
		for _, key := range volumetags.EtcdKeys(all) {
			if _, _, err := volumetags.ParseMembership(all[key]); err == nil && len(identity) <= len(needed) {
				identity[key] = all[key]
			}
		}
	}
	return identity, volumetags.Only(all, func(key string) bool { return !owning(key) })
}

func (s *Stamp) volumeFields() fields {
	f := fields{"id": s.Volume, "zone": s.Shape.Zone, "type": s.Shape.Type, "key": s.Shape.KMSKey}
	f.putNumber("size", int64(s.Shape.SizeGiB))
	f.putNumber("iops", int64(s.Shape.IOPS))
	f.putNumber("throughput", int64(s.Shape.Throughput))
	f["encrypted"] = strconv.FormatBool(s.Shape.Encrypted)
	return f.given()
}

func formatRoster(roster []volumes.Member) string {
	f := fields{}
	for _, member := range roster {
		f[member.Etcd] = strings.TrimPrefix(f[member.Etcd]+","+member.Name, ",")
	}
	return f.String()
}

func formatTime(t time.Time) string { return t.UTC().Format(timeLayout) }
