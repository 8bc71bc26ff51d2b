// Package encryption decrypts the values that kube-apiserver encrypted at rest,
// with the keys of its EncryptionConfiguration and with its own transformers.
package encryption

import (
	"bytes"
	"context"
	"crypto/aes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apiserver/pkg/storage/value"
	aestransformer "k8s.io/apiserver/pkg/storage/value/encrypt/aes"
	"k8s.io/apiserver/pkg/storage/value/encrypt/secretbox"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

// maxConfig bounds the file. Real ones have a few hundred bytes.
const maxConfig = 1 << 20

var (
	// ErrKMS is returned for a value that only a KMS provider can decrypt, and for a configuration that has no other.
	ErrKMS = errors.New("KMS providers are not supported")
	// ErrNoKey is returned for a value that none of the keys decrypts.
	ErrNoKey = errors.New("no key in the configuration decrypts it")
)

// Keys are the keys of an EncryptionConfiguration.
type Keys struct {
	// byPrefix is by what a value starts with. Two resources may each have a key of one name.
	byPrefix map[string][]value.Transformer
}

// configuration is the part of an EncryptionConfiguration that is needed to read.
type configuration struct {
	Kind      string
	Resources []struct{ Providers []map[string]provider }
}

type provider struct {
	Keys []struct{ Name, Secret string }
}

// Load reads an EncryptionConfiguration. Its errors never quote the file.
func Load(path string) (*Keys, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxConfig+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxConfig {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return Parse(text)
}

// Parse is Load for the contents of a file.
func Parse(text []byte) (*Keys, error) {
	var config configuration
	// Before Kubernetes 1.13 the kind was EncryptionConfig.
	if yaml.Unmarshal(text, &config) != nil || !strings.HasPrefix(config.Kind, "EncryptionConfig") {
		return nil, errors.New("it is not an EncryptionConfiguration in YAML or JSON")
	}
	keys := &Keys{byPrefix: map[string][]value.Transformer{}}
	hasKMS := false
	for _, resource := range config.Resources {
		for _, providers := range resource.Providers {
			for name, p := range providers {
				hasKMS = hasKMS || name == "kms"
				if err := keys.add(name, p); err != nil {
					return nil, err
				}
			}
		}
	}
	switch {
	case len(keys.byPrefix) > 0:
		return keys, nil
	case hasKMS:
		return nil, fmt.Errorf("%w, and it has no aescbc, aesgcm or secretbox key", ErrKMS)
	}
	return nil, errors.New("it has no aescbc, aesgcm or secretbox key")
}

func (k *Keys) add(name string, p provider) error {
	for _, key := range p.Keys {
		secret, err := base64.StdEncoding.DecodeString(strings.TrimSpace(key.Secret))
		if err != nil {
			return fmt.Errorf("%s key %q is not base64", name, key.Name)
		}
		transformer, err := newTransformer(name, secret)
		if err != nil {
			return fmt.Errorf("%s key %q: %w", name, key.Name, err)
		}
		prefix := "k8s:enc:" + name + ":v1:" + key.Name + ":"
		k.byPrefix[prefix] = append(k.byPrefix[prefix], transformer)
	}
	return nil
}

func newTransformer(provider string, secret []byte) (value.Transformer, error) {
	switch provider {
	case "secretbox":
		const size = 32
		if len(secret) != size {
			return nil, fmt.Errorf("it has %d bytes, and must have %d", len(secret), size)
		}
		return secretbox.NewSecretboxTransformer([size]byte(secret)), nil
	case "aescbc", "aesgcm":
		block, err := aes.NewCipher(secret)
		if err != nil {
			return nil, fmt.Errorf("it has %d bytes, and must have 16, 24 or 32", len(secret))
		}
		if provider == "aesgcm" {
			return aestransformer.NewGCMTransformer(block)
		}
		return aestransformer.NewCBCTransformer(block), nil
	}
	return nil, errors.New("there is no such provider")
}

// Decrypt returns the plain form of the encrypted value under an etcd key.
func (k *Keys) Decrypt(etcdKey string, stored []byte) ([]byte, error) {
	if provider, _ := registry.Encryption(stored); provider == "kms" {
		return nil, ErrKMS
	}
	for prefix, transformers := range k.byPrefix {
		sealed, ok := bytes.CutPrefix(stored, []byte(prefix))
		// The CBC transformer panics on a value that ends after its initialization vector.
		if !ok || len(sealed) <= aes.BlockSize {
			continue
		}
		for _, transformer := range transformers {
			plain, _, err := transformer.TransformFromStorage(context.Background(), sealed, value.DefaultContext(etcdKey))
			if err == nil && isObject(plain) {
				return plain, nil
			}
		}
	}
	return nil, ErrNoKey
}

// isObject tells a plain value from the noise that a wrong aescbc key may give.
func isObject(plain []byte) bool {
	return bytes.HasPrefix(plain, []byte(registry.ProtobufMagic)) || bytes.HasPrefix(plain, []byte(registry.CBORMagic)) ||
		json.Valid(plain)
}
