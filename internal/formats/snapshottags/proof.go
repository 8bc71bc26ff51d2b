package snapshottags

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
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
	// LogFrom and HistoryFrom are about when the WAL and the database's own history begin.
	LogFrom, HistoryFrom time.Time
	Onset                Onset
}

// Onset is the last revision before most objects were deleted, and when the deletions began.
type Onset struct {
	// Revision is the last one before them, or zero if it is not known.
	Revision int64
	Time     time.Time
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
	f.addIfRoom(fields{"before": number(p.Onset.Revision), "deleted": seconds(p.Onset.Time)})
	f.addIfRoom(fields{"log": seconds(p.LogFrom), "history": seconds(p.HistoryFrom)})
	return f.String()
}

// addIfRoom adds all of some fields, or none if the tag would get too long.
func (f fields) addIfRoom(more fields) {
	if len(f.String())+len(more.given().String())+1 < volumetags.MaxValue {
		maps.Copy(f, more.given())
	}
}

func number(n int64) string {
	if n <= 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func seconds(t time.Time) string { return number(t.Unix()) }

// unixTime reads what seconds wrote, and takes anything else for no time.
func (f fields) unixTime(key string) time.Time {
	if unix, err := f.number(key, 35); err == nil && unix > 0 {
		return time.Unix(unix, 0).UTC()
	}
	return time.Time{}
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
	before, _ := f.number("before", 64)
	return &Proof{
		Damage:      f["damage"],
		Token:       f["token"],
		SystemUID:   f["uid"],
		EtcdVersion: f["etcd"],
		Revision:    revision,
		Objects:     int(objects),
		Follows:     follows,
		SecretKeys:  f.list("secrets"),
		LogFrom:     f.unixTime("log"),
		HistoryFrom: f.unixTime("history"),
		Onset:       Onset{max(before, 0), f.unixTime("deleted")},
	}
}
