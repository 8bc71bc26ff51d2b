package encryption_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
)

const (
	secretKey    = "/registry/secrets/default/db"
	configMapKey = "/registry/configmaps/default/settings"
	accountKey   = "/registry/serviceaccounts/default/robot"
)

// stored returns a configuration, and values that kube-apiserver encrypted with it.
func stored(t testing.TB) (config []byte, values map[string][]byte) {
	archive, err := txtar.ParseFile("testdata/stored.txtar")
	if err != nil {
		t.Fatal(err)
	}
	values = map[string][]byte{}
	for _, file := range archive.Files[1:] {
		if values[file.Name], err = base64.StdEncoding.DecodeString(string(file.Data)); err != nil {
			t.Fatal(err)
		}
	}
	return archive.Files[0].Data, values
}

func parse(t testing.TB, config []byte) *encryption.Keys {
	keys, err := encryption.Parse(config)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestEachProviderDecrypts(t *testing.T) {
	config, values := stored(t)
	for _, config := range [][]byte{config, bytes.ReplaceAll(config, []byte("\n"), []byte("\r\n"))} {
		for key, want := range map[string]string{secretKey: "hunter2", configMapKey: "settings", accountKey: "robot"} {
			if plain, err := parse(t, config).Decrypt(key, values[key]); err != nil || !bytes.Contains(plain, []byte(want)) {
				t.Errorf("%s: got %q, %v", key, plain, err)
			}
		}
	}
}

func TestWhatCannotBeDecrypted(t *testing.T) {
	config, values := stored(t)
	keys := parse(t, config)
	if _, err := keys.Decrypt(secretKey, []byte("k8s:enc:kms:v2:aws:x")); !errors.Is(err, encryption.ErrKMS) {
		t.Errorf("kms: got %v", err)
	}
	if _, err := keys.Decrypt(configMapKey+"-2", values[configMapKey]); !errors.Is(err, encryption.ErrNoKey) {
		t.Errorf("aesgcm under another etcd key: got %v", err)
	}
	for key, value := range values {
		for size := range value {
			if _, err := keys.Decrypt(key, value[:size]); !errors.Is(err, encryption.ErrNoKey) {
				t.Errorf("%s, cut to %d bytes: got %v", key, size, err)
			}
		}
	}
	// One wrong aescbc key in 256 gives valid padding.
	for i := range 2000 {
		secret := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%032d", i))
		if plain, err := parse(t, withProvider("aescbc: {keys: [{name: key1, secret: "+secret+"}]}")).Decrypt(secretKey, values[secretKey]); err == nil {
			t.Fatalf("wrong key %d gave %q", i, plain)
		}
	}
}

func withProvider(provider string) []byte {
	return []byte("{kind: EncryptionConfig, resources: [{providers: [{" + provider + "}]}]}")
}

func TestBadConfigurations(t *testing.T) {
	for config, want := range map[string]string{
		"":                                   "not an EncryptionConfiguration",
		"kind: [c2VjcmV0":                    "not an EncryptionConfiguration",
		"{kind: ConfigMap}":                  "not an EncryptionConfiguration",
		string(withProvider("identity: {}")): "no aescbc, aesgcm or secretbox key",
		string(withProvider("kms: {name: aws, endpoint: 'unix:///kms.sock'}")):   "KMS providers are not supported",
		string(withProvider("aescbc: {keys: [{name: a, secret: c2VjcmV0!}]}")):   `aescbc key "a" is not base64`,
		string(withProvider("aesgcm: {keys: [{name: a, secret: c2VjcmV0}]}")):    "it has 6 bytes",
		string(withProvider("secretbox: {keys: [{name: a, secret: c2VjcmV0}]}")): "must have 32",
	} {
		_, err := encryption.Parse([]byte(config))
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "c2VjcmV0") {
			t.Errorf("%s: got %v, want %s", config, err, want)
		}
	}
	if _, err := encryption.Load("/dev/zero"); !strings.Contains(fmt.Sprint(err), "larger than 1 MiB") {
		t.Errorf("an endless file: got %v", err)
	}
}

func FuzzDecrypt(f *testing.F) {
	config, values := stored(f)
	for key, value := range values {
		f.Add(config, key, value)
	}
	f.Fuzz(func(t *testing.T, config []byte, key string, value []byte) {
		if keys, err := encryption.Parse(config); err == nil {
			if plain, err := keys.Decrypt(key, value); (err == nil) != (len(plain) > 0) {
				t.Errorf("got %q, %v", plain, err)
			}
		}
	})
}
