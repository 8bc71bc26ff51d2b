package inspect

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/text"
)

// compactionKey is the one key that kube-apiserver writes outside its prefix.
const compactionKey = "compact_rev_key"

// errFound ends a search among keys.
var errFound = errors.New("found")

// findPrefix returns what the keys of objects start with. It refuses a store
// that holds only other keys, which would otherwise look empty.
func findPrefix(ctx context.Context, store Store) (string, error) {
	err := store.Keys(ctx, registry.Prefix+object.Namespaces+"/", func(string) error { return errFound })
	if errors.Is(err, errFound) {
		return registry.Prefix, nil
	}
	var prefix, example string
	foreign := 0
	err = store.Keys(ctx, "", func(key string) error {
		if strings.HasPrefix(key, registry.Prefix) {
			prefix = registry.Prefix
		} else if start, ok := strings.CutSuffix(key, "/namespaces/kube-system"); ok {
			prefix = start + "/"
			return errFound
		} else if key != compactionKey {
			example = cmp.Or(example, key)
			foreign++
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errFound):
		return "", err
	case prefix == "" && foreign > 0:
		return "", failure.Refused("the data holds %s, such as %q, but no Kubernetes object under %s or another prefix",
			text.Count(foreign, "key"), example, registry.Prefix).
			Next("Check --etcd. To read other keys, restore the file from `lifeboat export` with etcdutl, and use etcdctl.")
	}
	return cmp.Or(prefix, registry.Prefix), nil
}
