package encryption

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

// namedProvider has either Keys or, if it is a KMS plugin, a Name.
type namedProvider struct {
	Name       string
	APIVersion string
	Keys       []struct{ Name string }
}

// SecretKeyNames returns the keys with which an API server that has this
// EncryptionConfiguration reads Secrets, as registry.KeyName gives them.
func SecretKeyNames(text []byte) ([]string, error) {
	var config struct {
		Resources []struct {
			Resources []string
			Providers []map[string]namedProvider
		}
	}
	if yaml.Unmarshal(text, &config) != nil || len(config.Resources) == 0 {
		return nil, errors.New("it is not an EncryptionConfiguration in YAML or JSON")
	}
	for _, resource := range []string{"secrets", "*.", "*.*"} { // the most exact match wins
		var names []string
		for _, entry := range config.Resources {
			if slices.Contains(entry.Resources, resource) {
				names = append(names, keyNames(entry.Providers)...)
			}
		}
		if len(names) > 0 {
			return names, nil
		}
	}
	return []string{registry.Unencrypted}, nil
}

func keyNames(providers []map[string]namedProvider) (names []string) {
	add := func(provider, version, name string) {
		name, _, _ = strings.Cut(name, ":") // a stored value does not show where such a name ends
		names = append(names, provider+":"+version+":"+name)
	}
	for _, one := range providers {
		for kind, provider := range one {
			switch kind {
			case registry.Unencrypted:
				names = append(names, kind)
			case "kms":
				add(kind, cmp.Or(provider.APIVersion, "v1"), provider.Name)
			}
			for _, key := range provider.Keys {
				add(kind, "v1", key.Name)
			}
		}
	}
	return names
}
