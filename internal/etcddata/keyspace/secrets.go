package keyspace

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/lists"
)

var secretsPrefix = []byte(registry.Prefix + "secrets/")

// SecretKey is an encryption key that stored Secrets need.
type SecretKey struct {
	// Name is as registry.KeyName gives it.
	Name string
	// Key and Value are those of one Secret that it encrypted. Plain Secrets give none.
	Key   string
	Value []byte
}

// noteSecret returns the encryption key of a stored Secret, or nil for any other value.
// It keeps the newest value of each key as the sample.
func (m *model) noteSecret(key, value []byte) *SecretKey {
	if !bytes.HasPrefix(key, secretsPrefix) {
		return nil
	}
	name := registry.KeyName(value)
	found := m.secretKeys[name]
	if found == nil {
		found = &SecretKey{Name: name}
		m.secretKeys[name] = found
	}
	if name != registry.Unencrypted {
		found.Key = string(key)
		found.Value = append(found.Value[:0], value...)
	}
	return found
}

// liveSecretKeys returns, by name, the keys of the Secrets that exist.
func (m *model) liveSecretKeys() []SecretKey {
	live := map[string]bool{}
	for _, key := range m.otherSecrets {
		live[key.Name] = true
	}
	for _, it := range m.items {
		if it.secretKey != nil {
			live[it.secretKey.Name] = true
		}
	}
	var keys []SecretKey
	for _, name := range slices.Sorted(maps.Keys(live)) {
		keys = append(keys, *m.secretKeys[name])
	}
	return keys
}

// SecretKeysOf returns, by name, the keys of the Secrets that each visits under a prefix.
func SecretKeysOf(ctx context.Context, each func(ctx context.Context, prefix string, visit func(key string, value []byte) error) error) ([]SecretKey, error) {
	m := &model{secretKeys: map[string]*SecretKey{}}
	err := each(ctx, string(secretsPrefix), func(key string, value []byte) error {
		m.noteSecret([]byte(key), value)
		return nil
	})
	names := slices.Sorted(maps.Keys(m.secretKeys))
	return lists.Map(names, func(name string) SecretKey { return *m.secretKeys[name] }), err
}
