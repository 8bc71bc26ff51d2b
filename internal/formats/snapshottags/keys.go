package snapshottags

import "strings"

// Limits on what Keys take of a tag. A keyset has two keys in a rotation, and kops's ids have 28 digits.
const (
	maxServiceAccounts = 4
	maxKeyID           = 50
)

// Keys names the keys that a set's tokens and Secrets depend on, as kops.Identity
// does. What was not recorded is empty.
type Keys struct {
	ServiceAccounts  []string
	Signer           string
	EncryptionConfig string
}

// addTo puts the keys among the fields of the versions tag, and returns those.
func (k Keys) addTo(f fields) fields {
	f["sa"] = strings.Join(k.ServiceAccounts[:min(len(k.ServiceAccounts), maxServiceAccounts)], ",")
	f["encryption"] = k.EncryptionConfig
	if len(escaper.Replace(k.Signer)) <= maxKeyID {
		f["signer"] = k.Signer
	}
	return f
}

func keysIn(f fields) Keys {
	return Keys{ServiceAccounts: f.list("sa"), Signer: f["signer"], EncryptionConfig: f["encryption"]}
}

// list reads a field of words with commas between them.
func (f fields) list(key string) []string {
	if f[key] == "" {
		return nil
	}
	return strings.Split(f[key], ",")
}
