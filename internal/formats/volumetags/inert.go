package volumetags

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// The tags of a volume that no master can mount.
const (
	// Prefix starts every key that lifeboat writes.
	Prefix = "lifeboat/"
	// InertCluster stands in for KubernetesCluster, so that IAM can follow the volume.
	InertCluster = Prefix + "cluster"
	// StagedKey and RetiredKey hold a Mark.
	StagedKey  = Prefix + "staged"
	RetiredKey = Prefix + "retired"
	// StoreKey names the store that holds a staged volume's journal.
	StoreKey = Prefix + "store"
)

// Format is the version of the tags on staged and retired volumes.
const Format = 1

// Mark says which run staged or retired a volume, and for which member.
type Mark struct {
	Format int
	Run    string
	Etcd   string
	Member string
}

// ownedField folds the ownership tag into a retired volume's mark. That keeps
// the number of tags the same, and its key may be too long to take a prefix.
const ownedField = " owned=true"

// String returns the mark as a tag's value.
func (m Mark) String() string {
	return fmt.Sprintf("format=%d run=%s etcd=%s member=%s", Format, Escaper.Replace(m.Run), Escaper.Replace(m.Etcd), Escaper.Replace(m.Member))
}

// ParseMark reads a mark. Of a newer format it returns the Format alone.
func ParseMark(value string) (Mark, error) {
	fields, err := ParseFields(value)
	format, _ := strconv.Atoi(fields["format"])
	if format > Format {
		return Mark{Format: format}, fmt.Errorf("it has format %d, and this lifeboat reads up to format %d", format, Format)
	}
	if err != nil || format < 1 || fields["run"] == "" {
		return Mark{}, fmt.Errorf("%q is not a mark that lifeboat wrote", value)
	}
	return Mark{format, fields["run"], fields["etcd"], fields["member"]}, nil
}

// StoreValue returns what StoreKey holds for a store: its URL, or a digest of
// one that is too long for a tag.
func StoreValue(storeURL string) string {
	if len(storeURL) <= MaxValue {
		return storeURL
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(storeURL)))
}

// Staged returns the tags of a new volume that will end with the tags final.
// User tags are there from the start, since an organisation may demand them.
func Staged(final map[string]string, cluster, storeURL string, mark Mark) map[string]string {
	staged := map[string]string{InertCluster: cluster, StagedKey: mark.String(), StoreKey: StoreValue(storeURL)}
	Fill(staged, User(final, cluster))
	return staged
}

// Retired returns the tags of a retired volume whose tags were live. Identity
// tags move under Prefix with their values; user tags stay.
func Retired(live map[string]string, cluster string, mark Mark) map[string]string {
	retired := User(live, cluster)
	retired[InertCluster], retired[RetiredKey] = cluster, mark.String()
	renamed := map[string]string{}
	for key, value := range Plain(live) {
		switch {
		case key == OwnerPrefix+cluster && value == Owned:
			retired[RetiredKey] += ownedField
		case key == Cluster && value == cluster:
		case IsIdentity(key, cluster) && len(Prefix+key) <= MaxKey:
			renamed[Prefix+key] = value
		}
	}
	// Only a full volume that was edited by hand leaves some out. The journal has them.
	Fill(retired, renamed)
	return retired
}

// Unretired returns the tags that a retired, or half retired, volume had when it was live.
func Unretired(retired map[string]string, cluster string) map[string]string {
	live := Plain(retired)
	live[Cluster] = cluster
	if strings.HasSuffix(retired[RetiredKey], ownedField) {
		live[OwnerPrefix+cluster] = Owned
	}
	for key, value := range retired {
		if original, renamed := strings.CutPrefix(key, Prefix); renamed && IsIdentity(original, cluster) {
			live[original] = value
		}
	}
	return live
}

// Held returns final without the key that lets a master mount the volume.
func Held(final map[string]string) map[string]string {
	held := maps.Clone(final)
	for _, key := range EtcdKeys(final) {
		delete(held, key)
	}
	return held
}
