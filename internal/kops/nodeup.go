package kops

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/store"
)

var errNotNodeupConfig = errors.New("is not a nodeup config")

// nodeupConfig is the part of an instance group's nodeupconfig.yaml that
// lifeboat needs. kops writes the file from 1.22 on, with no private key in it.
type nodeupConfig struct {
	// CAs holds the trusted certificates of each keyset in PEM, oldest first.
	CAs map[string]string
	// KeypairIDs pins the key of each keyset that the instance signs with.
	KeypairIDs      map[string]string
	APIServerConfig struct {
		EncryptionConfigSecretHash string
		ServiceAccountPublicKeys   string
	}
	ConfigStore struct {
		Keypairs string `json:"keypairs"`
		Secrets  string `json:"secrets"`
	} `json:"configStore"`
	EtcdManifests    []string `json:"etcdManifests"`
	ChannelsManifest string   `json:"channelsManifest"`
	StaticManifests  []struct {
		Path string `json:"path"`
	} `json:"staticManifests"`
}

// nodeupFile is a nodeup config as it is stored.
type nodeupFile struct {
	url  string
	data []byte
}

func readNodeup(ctx context.Context, cache *store.Cache, base *store.Store, key string) (nodeupFile, error) {
	data, _, err := cache.Get(ctx, base, key)
	return nodeupFile{base.URL(key), data}, err
}

// hash returns the file's hash as user data gives it.
func (f nodeupFile) hash() string {
	sum := sha256.Sum256(f.data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (f nodeupFile) parse() (*nodeupConfig, error) {
	var config nodeupConfig
	if yaml.Unmarshal(f.data, &config) != nil { // the parser's message could quote a secret from a file asset
		return nil, fmt.Errorf("%s %w", f.url, errNotNodeupConfig)
	}
	return &config, nil
}

// masterConfig returns the nodeup config of the first master group that has one.
// With none, the error wraps store.ErrNotFound.
func (s *State) masterConfig(ctx context.Context) (*nodeupConfig, error) {
	err := fmt.Errorf("the spec names no master group: %w", store.ErrNotFound)
	// An upgraded cluster keeps its stale files under the role's old name.
	for _, role := range []string{"ControlPlane", "Master"} {
		for _, member := range s.Spec.Etcd(MainEtcd).Members {
			var file nodeupFile
			file, err = readNodeup(ctx, s.Cache, s.dir, nodeupKey(role, member.InstanceGroup))
			if err == nil {
				return file.parse()
			}
			if !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
	}
	return nil, err
}
