package kops

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"path"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
)

// The keysets that a cluster's data depends on.
const (
	clusterKeyset        = "kubernetes-ca"
	serviceAccountKeyset = "service-account"
)

// oldKeysetNames holds the names that kops falls back to in clusters that older releases made.
var oldKeysetNames = map[string]string{clusterKeyset: "ca", serviceAccountKeyset: "master"}

var errNotKeyset = errors.New("is not a kops keyset")

type keysetKey struct {
	ID         string `json:"id"`
	Public     []byte `json:"publicMaterial"`
	Private    []byte `json:"privateMaterial"`
	Distrusted string `json:"distrustTimestamp"`
}

func keysetFile(name string) string { return path.Join(name, "keyset.yaml") }

// keyset returns all keys of a keyset in dir, which is "private" or "issued".
func (s *State) keyset(ctx context.Context, dir, name string) ([]keysetKey, error) {
	pki, err := s.elsewhere(s.Spec.KeyStore, "pki")
	if err != nil {
		return nil, err
	}
	keys, err := readAllKeys(ctx, s.Cache, pki.Sub(dir), keysetFile(name))
	if old := oldKeysetNames[name]; old != "" && errors.Is(err, store.ErrNotFound) {
		return readAllKeys(ctx, s.Cache, pki.Sub(dir), keysetFile(old))
	}
	return keys, err
}

// readAllKeys returns at least one key, the primary first.
func readAllKeys(ctx context.Context, cache *store.Cache, dir *store.Store, key string) ([]keysetKey, error) {
	data, _, err := cache.Get(ctx, dir, key)
	if err != nil {
		return nil, err
	}
	keys, err := parseKeyset(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", dir.URL(key), err)
	}
	return keys, nil
}

// parseKeyset returns every key: the one that is named as primary, then the others, newest first.
func parseKeyset(data []byte) ([]keysetKey, error) {
	var keyset struct {
		Spec struct {
			PrimaryID string      `json:"primaryId"`
			Keys      []keysetKey `json:"keys"`
		} `json:"spec"`
	}
	if yaml.Unmarshal(data, &keyset) != nil || len(keyset.Spec.Keys) == 0 {
		return nil, errNotKeyset // the parser's message could quote a private key
	}
	keys := keyset.Spec.Keys
	slices.SortStableFunc(keys, func(a, b keysetKey) int { return number(b.ID).Cmp(number(a.ID)) })
	if i := slices.IndexFunc(keys, func(k keysetKey) bool { return k.ID == keyset.Spec.PrimaryID }); i > 0 {
		keys[0], keys[i] = keys[i], keys[0]
	}
	return keys, nil
}

func number(id string) *big.Int {
	if n, ok := new(big.Int).SetString(id, 10); ok {
		return n
	}
	return new(big.Int)
}

func trusted(keys []keysetKey) []keysetKey {
	return slices.DeleteFunc(slices.Clone(keys), func(k keysetKey) bool { return k.Distrusted != "" })
}

// certificates leaves out the keys that have none.
func certificates(keys []keysetKey) (all []*x509.Certificate) {
	for _, key := range keys {
		for _, block := range pemBlocks(string(key.Public)) {
			if certificate, err := x509.ParseCertificate(block); err == nil {
				all = append(all, certificate)
			}
		}
	}
	return all
}

func fingerprint(certificate []byte) string {
	sum := sha256.Sum256(certificate)
	return hex.EncodeToString(sum[:])
}

func fingerprints(keys []keysetKey) []string {
	return lists.Map(certificates(keys), func(c *x509.Certificate) string { return fingerprint(c.Raw) })
}

// publicKeys returns the Digest of each public key, as a nodeup config gives it.
func publicKeys(keys []keysetKey) []string {
	return lists.Map(certificates(keys), func(c *x509.Certificate) string { return Digest(c.RawSubjectPublicKeyInfo) })
}
