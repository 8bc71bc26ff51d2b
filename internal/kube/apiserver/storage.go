package apiserver

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// StoresAs reports whether the server writes the resource at an address to etcd in a version, which it need not serve.
func (c *Client) StoresAs(ctx context.Context, at Address, apiVersion string) (bool, error) {
	list, err := get[metav1.APIResourceList](ctx, c, rootOf(at.APIVersion))
	return slices.ContainsFunc(list.APIResources, func(resource metav1.APIResource) bool {
		stored := schema.FromAPIVersionAndKind(apiVersion, resource.Kind)
		sum := sha256.Sum256([]byte(stored.Group + "/" + stored.Version + "/" + stored.Kind))
		return resource.Name == at.Plural && resource.StorageVersionHash == base64.StdEncoding.EncodeToString(sum[:8])
	}), err
}
