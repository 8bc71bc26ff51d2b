package snapshottags

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
)

// Proof is what a deep read found in one snapshot.
type Proof struct {
	// Damage is the kind of the first problem, and empty for a sound snapshot.
	Damage string
	// Token is the Digest of etcd-manager's cluster token.
	Token       string
	SystemUID   string
	EtcdVersion string
	Revision    int64
	Objects     int
	// Follows is the time of the set that this one was compared with.
	Follows time.Time
	// SecretKeys names the encryption keys that the Secrets need. A tag has all of them or none.
	SecretKeys []string
}

// Digest shortens a token to what it takes to tell two apart.
func Digest(token string) string {
	if token == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(token))
	return fmt.Sprintf("%x", sum[:6])
}

// Sound reports whether no damage was found.
func (p *Proof) Sound() bool { return p.Damage == "" }

// String returns the value of ProofKey. The text fields come from a disk, so
// any that is too long to be what it claims is left out.
func (p *Proof) String() string {
	f := fields{"verdict": "sound", "damage": p.Damage, "token": p.Token}
	if !p.Sound() {
		f["verdict"] = "unsound"
	}
	for key, value := range map[string]string{"uid": p.SystemUID, "etcd": p.EtcdVersion} {
		if len(escaper.Replace(value)) <= 36 {
			f[key] = value
		}
	}
	f.putNumber("revision", p.Revision)
	f.putNumber("objects", int64(p.Objects))
	if !p.Follows.IsZero() {
		f["follows"] = formatTime(p.Follows)
	}
	f["secrets"] = strings.Join(p.SecretKeys, ",")
	if len(f.given().String()) >= volumetags.MaxValue || !slices.Equal(f.list("secrets"), p.SecretKeys) {
		delete(f, "secrets")
	}
	return f.String()
}

// parseProof returns nil for a value that it cannot read: such a snapshot is
// as good as any that was never read.
func parseProof(value string) *Proof {
	f, _ := parseFields(value)
	revision, revisionErr := f.number("revision", 64)
	objects, objectsErr := f.number("objects", 32)
	sound, unsound := f["verdict"] == "sound" && f["damage"] == "", f["verdict"] == "unsound" && f["damage"] != ""
	if revisionErr != nil || objectsErr != nil || !sound && !unsound {
		return nil
	}
	follows, _ := parseTime(f["follows"])
	return &Proof{f["damage"], f["token"], f["uid"], f["etcd"], revision, int(objects), follows, f.list("secrets")}
}
