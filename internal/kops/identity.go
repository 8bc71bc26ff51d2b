package kops

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/store"
)

const encryptionSecret = "encryptionconfig"

// NoEncryption stands for the digest of the encryption config in a cluster that has none.
const NoEncryption = "none"

// Identity names the keys that a cluster's data depends on, and holds none of
// them. What could not be learned is empty.
type Identity struct {
	// CAs holds the SHA-256 of each trusted certificate of the cluster CA, the newest or primary first.
	CAs []string
	// ServiceAccountKeys holds the Digest of each public key that tokens are checked with.
	ServiceAccountKeys []string
	// SigningKey is kops's id of the key that signs new tokens.
	SigningKey string
	// EncryptionConfig is the Digest of the encryption config, or NoEncryption.
	EncryptionConfig string
}

// Digest returns what it takes to tell two keys or files apart.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return shorten(sum[:])
}

func shorten(sum []byte) string { return hex.EncodeToString(sum[:min(len(sum), 8)]) }

// Identity returns the keys that a new master would work with. It takes them from
// a nodeup config, or from the keysets where it can read none. With Private access
// it also leaves out the service-account keys that are gone from their keyset.
func (s *State) Identity(ctx context.Context, access Access) (Identity, error) {
	if s.legacy {
		return s.identityInKeysets(ctx, "issued")
	}
	config, err := s.masterConfig(ctx)
	if err != nil {
		identity, keysetErr := s.identityInKeysets(ctx, "private")
		if keysetErr != nil && !errors.Is(err, store.ErrNotFound) {
			return identity, err
		}
		return identity, keysetErr
	}
	identity := config.identity()
	if access == Public {
		return identity, nil
	}
	keys, err := s.keyset(ctx, "private", serviceAccountKeyset)
	if err == nil || errors.Is(err, store.ErrNotFound) {
		held := publicKeys(keys)
		identity.ServiceAccountKeys = slices.DeleteFunc(identity.ServiceAccountKeys, func(key string) bool {
			return !slices.Contains(held, key)
		})
	}
	return identity, nil
}

func (c *nodeupConfig) identity() Identity {
	identity := Identity{SigningKey: c.KeypairIDs[serviceAccountKeyset], EncryptionConfig: NoEncryption}
	// The file does not say which certificate is the primary. In a rotation it is soon the newest.
	for _, certificate := range slices.Backward(pemBlocks(c.CAs[clusterKeyset])) {
		identity.CAs = append(identity.CAs, fingerprint(certificate))
	}
	for _, key := range slices.Backward(pemBlocks(c.APIServerConfig.ServiceAccountPublicKeys)) {
		identity.ServiceAccountKeys = append(identity.ServiceAccountKeys, Digest(key))
	}
	if hash := c.APIServerConfig.EncryptionConfigSecretHash; hash != "" {
		sum, _ := base64.URLEncoding.DecodeString(hash) // one that does not decode stays unknown
		identity.EncryptionConfig = shorten(sum)
	}
	return identity
}

func pemBlocks(text string) (blocks [][]byte) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block.Bytes)
	}
	return blocks
}

// identityInKeysets reads the keysets in dir. kops before 1.22 keeps the
// certificates apart from the keys, in "issued".
func (s *State) identityInKeysets(ctx context.Context, dir string) (Identity, error) {
	read := func(name string) ([]keysetKey, error) {
		keys, err := s.keyset(ctx, dir, name)
		if dir == "issued" && errors.Is(err, store.ErrNotFound) {
			keys, err = s.keyset(ctx, "private", name)
		}
		return trusted(keys), err
	}
	authorities, err := read(clusterKeyset)
	if err != nil {
		return Identity{}, err
	}
	identity := Identity{CAs: fingerprints(authorities)}
	if signers, err := read(serviceAccountKeyset); err == nil && len(publicKeys(signers)) > 0 {
		identity.ServiceAccountKeys = publicKeys(signers)
		identity.SigningKey = signers[0].ID
	}
	if !s.Spec.EncryptionConfig {
		identity.EncryptionConfig = NoEncryption
	}
	return identity, nil
}

// HadCA reports whether the keyset of the cluster CA holds the certificate with
// this SHA-256, trusted or not. A rotation leaves it there, and a rebuild does not.
func (s *State) HadCA(ctx context.Context, sum string) bool {
	keys, _ := s.keyset(ctx, "private", clusterKeyset)
	return slices.Contains(fingerprints(keys), sum)
}

// EncryptionConfig returns the EncryptionConfiguration that a new master would be
// given. It holds keys. Without one, the error wraps store.ErrNotFound.
func (s *State) EncryptionConfig(ctx context.Context) ([]byte, error) {
	secrets, err := s.elsewhere(s.Spec.SecretStore, "secrets")
	if err != nil {
		return nil, err
	}
	data, _, err := secrets.Get(ctx, encryptionSecret)
	if err != nil {
		return nil, err
	}
	var secret struct{ Data []byte }
	if json.Unmarshal(data, &secret) != nil { // the parser's message could quote a key
		return nil, fmt.Errorf("%s is not a kops secret", secrets.URL(encryptionSecret))
	}
	return secret.Data, nil
}
