// Package archive reads and writes an archive: one file with each etcd cluster's
// snapshot and the cluster's spec and keys. It is tar inside zstd inside age, so
// stock tools open it.
//
// Anyone who knows the public key can make an archive that decrypts. So nothing
// that is read here is trusted: every name, size and field is checked.
package archive

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// Format is the version that is written, and the newest that is read.
const Format = 1

// BreakMeaning says what is known of an archive that is marked as a break.
const BreakMeaning = "most of etcd's data was deleted or reset before it, or the cluster's keys were replaced"

// Header is the first file of an archive, and says what the others are.
type Header struct {
	Format  int    `json:"format"`
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	Set     string `json:"set"`
	// Time is when the set's data was current.
	Time              time.Time `json:"time"`
	KopsVersion       string    `json:"kopsVersion,omitempty"`
	KubernetesVersion string    `json:"kubernetesVersion,omitempty"`
	// CA is the SHA-256 of the cluster CA's certificate when the set was taken.
	CA string `json:"ca,omitempty"`
	// ServiceAccountKeys, SigningKey and EncryptionConfig name the other keys of that time, as the set's tags do.
	ServiceAccountKeys []string `json:"serviceAccountKeys,omitempty"`
	SigningKey         string   `json:"signingKey,omitempty"`
	EncryptionConfig   string   `json:"encryptionConfig,omitempty"`
	// Break marks an archive of which BreakMeaning is true.
	Break bool   `json:"break,omitempty"`
	Etcd  []Etcd `json:"etcd"`
}

// Etcd is one etcd cluster in an archive.
type Etcd struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

var (
	// A name becomes part of paths and commands.
	namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,252}$`)
	// A word is only printed, and may be missing.
	wordPattern = regexp.MustCompile(`^[[:graph:]]{0,256}$`)
)

// EtcdNames returns the names of the etcd clusters, in the archive's order.
func (h *Header) EtcdNames() []string {
	return lists.Map(h.Etcd, func(etcd Etcd) string { return etcd.Name })
}

// Equal reports whether two headers say the same.
func (h *Header) Equal(other *Header) bool {
	return h.Time.Equal(other.Time) && h.Break == other.Break && slices.Equal(h.names(), other.names()) && slices.Equal(h.words(), other.words())
}

func (h *Header) names() []string { return append([]string{h.Cluster, h.Set}, h.EtcdNames()...) }

func (h *Header) words() []string {
	words := []string{h.Region, h.KopsVersion, h.KubernetesVersion, h.CA, h.SigningKey, h.EncryptionConfig}
	words = append(words, h.ServiceAccountKeys...)
	for _, etcd := range h.Etcd {
		words = append(words, etcd.Version)
	}
	return words
}

func (h *Header) validate() error {
	for _, name := range h.names() {
		if !namePattern.MatchString(name) {
			return fmt.Errorf("%.80q is not the name of a cluster, a set or an etcd cluster", name)
		}
	}
	for _, word := range h.words() {
		if !wordPattern.MatchString(word) {
			return fmt.Errorf("%.80q is not a region, a version or a digest", word)
		}
	}
	distinct := lists.Distinct(h.EtcdNames())
	if n := len(h.Etcd); n == 0 || n > maxEtcdClusters || n != len(distinct) {
		return fmt.Errorf("it must name from 1 to %d different etcd clusters", maxEtcdClusters)
	}
	if h.Time.IsZero() {
		return fmt.Errorf("it gives no time for set %s", h.Set)
	}
	return nil
}

// document is a header or an index.
type document interface{ validate() error }

// decode looks at the format first, since a newer one may give other types to the same fields.
func decode(data []byte, into document) error {
	var version struct {
		Format int `json:"format"`
	}
	switch err := json.Unmarshal(data, &version); {
	case err != nil:
		return err
	case version.Format > Format:
		return failure.Refused("%w: it has format %d, and this lifeboat reads up to format %d", ErrNewer, version.Format, Format).
			Next("Upgrade lifeboat.")
	case version.Format < 1:
		return fmt.Errorf("it has format %d, and formats start at 1", version.Format)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return err
	}
	return into.validate()
}

func encode(d document) ([]byte, error) {
	if err := d.validate(); err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(d, "", "  ")
	return append(data, '\n'), err
}
