// Package inspect finds Kubernetes objects among etcd's keys, as kubectl would
// name them, and turns them into listings, manifests and differences.
package inspect

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

const definitionsDirectory = "apiextensions.k8s.io/customresourcedefinitions/"

// EncryptionHint is the next step for objects that are encrypted at rest.
const EncryptionHint = "Pass --encryption-config with the cluster's EncryptionConfiguration; " +
	"`kops get secrets encryptionconfig -o plaintext` prints it."

// Store is an etcd whose contents do not change. *embedded.Etcd is one.
type Store interface {
	Keys(ctx context.Context, prefix string, visit func(key string) error) error
	Each(ctx context.Context, prefix string, visit func(key string, value []byte) error) error
	Get(ctx context.Context, key string) (value []byte, found bool, err error)
}

// Cluster is the Kubernetes objects in a Store.
type Cluster struct {
	object.Decoder
	// Prefix starts the key of every object: /registry/, unless kube-apiserver had another --etcd-prefix.
	Prefix string

	store Store
	kinds map[string]*apiKind
}

// Option changes how a Cluster is read.
type Option func(*Cluster)

// WithKeys decrypts what is encrypted at rest. The keys may be nil.
func WithKeys(keys *encryption.Keys) Option { return func(c *Cluster) { c.Keys = keys } }

// Open learns which kinds the store holds, the custom ones from their definitions in it.
func Open(ctx context.Context, store Store, options ...Option) (*Cluster, error) {
	prefix, err := findPrefix(ctx, store)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Prefix: prefix, store: store, kinds: builtinKinds()}
	for _, option := range options {
		option(c)
	}
	if err := store.Each(ctx, prefix+definitionsDirectory, c.define); err != nil {
		return nil, err
	}
	return c, store.Keys(ctx, prefix, func(key string) error {
		if kind := c.learn(key); kind != nil {
			kind.Count++
		}
		return nil
	})
}

// define learns the names of a custom kind from its stored definition, which may have been deleted since.
// It never fails: the objects of a definition that cannot be read still go by their plural.
func (c *Cluster) define(key string, value []byte) error {
	definition, _ := c.Decode(key, value)
	if definition == nil {
		return nil
	}
	spec := object.Child(definition.Object, "spec")
	names := object.Child(spec, "names")
	group, plural := object.Text(spec, "group"), object.Text(names, "plural")
	if group == "" {
		return nil
	}
	kind := c.kind(plural + "." + group)
	kind.Name = object.Text(names, "kind")
	kind.namespaced = spec["scope"] != "Cluster"
	kind.aliases, _, _ = unstructured.NestedStringSlice(names, "shortNames")
	kind.aliases = append(kind.aliases, plural, object.Text(names, "singular"), strings.ToLower(kind.Name))
	// Schemas can be megabytes, and only the versions' names and the conversion are needed later.
	for _, version := range object.Children(spec, "versions") {
		object.Remove(version, "schema")
	}
	object.Remove(spec, "validation")
	kind.definition = &object.Object{Object: object.Fields{"spec": spec}}
	return nil
}

// Changes calls visit, oldest first, for each change to a key that matches.
type Changes func(ctx context.Context, match func(key string) bool, visit func(timeline.Change) error) error

// LearnDeleted lets a query name the kinds of which the store has nothing left, from the changes that led to it.
func (c *Cluster) LearnDeleted(ctx context.Context, changes Changes) error {
	definitions := c.Prefix + definitionsDirectory
	isDefinition := func(key string) bool {
		c.learn(key)
		return strings.HasPrefix(key, definitions)
	}
	return changes(ctx, isDefinition, func(change timeline.Change) error {
		if change.Action != timeline.Deleted {
			return nil
		}
		if _, again, err := c.store.Get(ctx, change.Key); again || err != nil {
			return err
		}
		return c.define(change.Key, change.Previous)
	})
}

func (c *Cluster) learn(key string) *apiKind {
	parsed, ok := c.parse(key)
	if !ok {
		return nil
	}
	kind := c.kind(parsed.Resource)
	kind.directory = parsed.Directory
	kind.namespaced = parsed.Namespace != ""
	return kind
}

func (c *Cluster) kind(resource string) *apiKind {
	if c.kinds[resource] == nil {
		c.kinds[resource] = unknownKind(resource)
	}
	return c.kinds[resource]
}

func (c *Cluster) parse(key string) (registry.Key, bool) {
	if c.Prefix == registry.Prefix {
		return registry.Parse(key)
	}
	rest, under := strings.CutPrefix(key, c.Prefix)
	parsed, ok := registry.Parse(registry.Prefix + rest)
	parsed.Directory = c.Prefix + strings.TrimPrefix(parsed.Directory, registry.Prefix)
	return parsed, under && ok
}

// Identify returns the object that a key belongs to, if it belongs to one.
func (c *Cluster) Identify(key string) (Ref, bool) {
	parsed, ok := c.parse(key)
	ref := Ref{Resource: parsed.Resource, Kind: parsed.Resource, Namespace: parsed.Namespace, Name: parsed.Name}
	if kind := c.kinds[parsed.Resource]; kind != nil {
		ref.Kind = kind.Name
	}
	return ref, ok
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
