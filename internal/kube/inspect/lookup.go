package inspect

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// Key returns an object's key, or "" if no object of its resource has been seen.
func (c *Cluster) Key(id object.ID) string {
	kind := c.kinds[id.Resource]
	if kind == nil || kind.directory == "" {
		return ""
	}
	return kind.directory + Ref{Namespace: id.Namespace, Name: id.Name}.Path()
}

// Lookup returns an object of the store, or nil if it is absent or cannot be read.
func (c *Cluster) Lookup(ctx context.Context, id object.ID) (*object.Object, error) {
	key := c.Key(id)
	if key == "" {
		return nil, nil
	}
	value, _, err := c.store.Get(ctx, key)
	o, _ := c.Decode(key, value)
	return o, err
}

// ResourceOf returns the resource of a kind of which objects have been seen, and whether they are in namespaces.
func (c *Cluster) ResourceOf(groupKind schema.GroupKind) (resource string, namespaced, ok bool) {
	plural := strings.ToLower(groupKind.Kind) + "s." + groupKind.Group
	for _, kind := range c.kinds {
		named := kind.Name == groupKind.Kind || kind.Name == plural // The plural stands in where the definition is gone.
		if named && kind.directory != "" && slices.Contains(kind.groups, groupKind.Group) {
			return kind.Resource, kind.namespaced, true
		}
	}
	return "", false, false
}

// Definition returns the spec of a custom resource's definition, without its schemas, or nil.
func (c *Cluster) Definition(resource string) *object.Object {
	if kind := c.kinds[resource]; kind != nil {
		return kind.definition
	}
	return nil
}

// APIVersion returns a version in which today's API serves a resource, or "" if none is known.
func (c *Cluster) APIVersion(resource string) string {
	kind := c.kinds[resource]
	if kind == nil {
		return ""
	}
	if kind.definition != nil {
		if served := object.ServedVersions(kind.definition); len(served) > 0 {
			return kind.groups[0] + "/" + served[0]
		}
	}
	return kind.apiVersion
}

// Deleting reports whether a value has a deletionTimestamp, and whether it can be read at all.
// Decoding is slow, so it is only for the values that give no times without it: encrypted ones and CBOR.
func (c *Cluster) Deleting(key string, value []byte) (deleting, readable bool) {
	if stamps := clock.StampsOf(key, value); stamps != (clock.Stamps{}) {
		return stamps.Deleting, true
	}
	o, _ := c.Decode(key, value)
	return o != nil && o.GetDeletionTimestamp() != nil, o != nil
}
