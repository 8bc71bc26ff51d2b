// Package inspect finds Kubernetes objects among etcd's keys, as kubectl would
// name them, and turns them into listings, manifests and differences.
package inspect

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

// Store is an etcd whose contents do not change. *replay.Etcd is one.
type Store interface {
	Keys(ctx context.Context, prefix string, visit func(key string) error) error
	Each(ctx context.Context, prefix string, visit func(key string, value []byte) error) error
	Get(ctx context.Context, key string) (value []byte, found bool, err error)
}

// Cluster is the Kubernetes objects in a Store.
type Cluster struct {
	store Store
	kinds map[string]*apiKind
}

// Open learns which kinds the store holds, the custom ones from their definitions in it.
func Open(ctx context.Context, store Store) (*Cluster, error) {
	c := &Cluster{store: store, kinds: builtinKinds()}
	err := store.Each(ctx, registry.Prefix+"apiextensions.k8s.io/customresourcedefinitions/", c.define)
	if err != nil {
		return nil, err
	}
	return c, store.Keys(ctx, registry.Prefix, c.count)
}

func (c *Cluster) define(_ string, value []byte) error {
	var definition struct {
		Spec struct {
			Group, Scope string
			Names        struct {
				Kind, Plural, Singular string
				ShortNames             []string
			}
		}
	}
	// The objects of a definition that is encrypted still go by their plural.
	if spec := &definition.Spec; json.Unmarshal(value, &definition) == nil && spec.Group != "" {
		names := spec.Names
		kind := &apiKind{Name: names.Kind, Resource: names.Plural + "." + spec.Group, groups: []string{spec.Group},
			namespaced: spec.Scope == "Namespaced",
			aliases:    append(names.ShortNames, names.Plural, names.Singular, strings.ToLower(names.Kind))}
		c.kinds[kind.Resource] = kind
	}
	return nil
}

func (c *Cluster) count(key string) error {
	parsed, ok := registry.Parse(key)
	if !ok {
		return nil
	}
	kind := c.kinds[parsed.Resource]
	if kind == nil {
		kind = unknownKind(parsed.Resource)
		c.kinds[parsed.Resource] = kind
	}
	kind.directory, kind.namespaced = parsed.Directory, parsed.Namespace != ""
	kind.Count++
	return nil
}

// Count returns how many objects the store holds of each resource.
func Count(ctx context.Context, store Store) (map[string]int, error) {
	counts := map[string]int{}
	return counts, store.Keys(ctx, registry.Prefix, func(key string) error {
		if parsed, ok := registry.Parse(key); ok {
			counts[parsed.Resource]++
		}
		return nil
	})
}
