package rebuild

import (
	"github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
)

// keysOf returns the keys that an archive's data depends on, so that the preflight can compare them with the cluster's.
func keysOf(header *archive.Header) snapshottags.Keys {
	return snapshottags.Keys{ServiceAccounts: header.ServiceAccountKeys, Signer: header.SigningKey, EncryptionConfig: header.EncryptionConfig}
}
