package apiserver

import (
	"context"
	"fmt"
	"net/url"
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// metadataOnly asks for a list without the objects' contents. A server that cannot do that sends them whole.
const metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

const pageSize = 1000

// Listed is an object of which only the metadata was read.
type Listed struct{ Metadata metav1.ObjectMeta }

// EachMetadata calls visit for each object at an address that has no name, in all namespaces if it has none.
func (c *Client) EachMetadata(ctx context.Context, at Address, visit func(Listed)) error {
	return each(ctx, c, at, pageSize, metadataOnly, visit)
}

// Each is EachMetadata for whole objects, of which T holds the fields that matter.
func Each[T any](ctx context.Context, c *Client, at Address, visit func(T)) error {
	return each(ctx, c, at, pageSize, anyJSON, visit)
}

// Serves returns nil if the server lists the resource at an address, in that version.
func (c *Client) Serves(ctx context.Context, at Address) error {
	path, err := at.listPath()
	if err != nil {
		return err
	}
	_, err = list[struct{}](ctx, c, path, 1, "", metadataOnly)
	return err
}

func each[T any](ctx context.Context, c *Client, at Address, size int, accept string, visit func(T)) error {
	path, err := at.listPath()
	if err != nil {
		return err
	}
	for next := ""; ; {
		page, err := list[T](ctx, c, path, size, next, accept)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			visit(item)
		}
		if next = page.Metadata.Continue; next == "" {
			return nil
		}
	}
}

type page[T any] struct {
	Metadata metadata
	Items    []T
}

func list[T any](ctx context.Context, c *Client, path string, size int, next, accept string) (page[T], error) {
	query := url.Values{"limit": {fmt.Sprint(size)}}
	if next != "" {
		query.Set("continue", next)
	}
	return getAs[page[T]](ctx, c, path, query, accept)
}

func (at Address) listPath() (string, error) {
	if _, err := at.version(); err != nil {
		return "", err
	}
	root := rootOf(at.APIVersion)
	if at.Namespace != "" {
		root = path.Join(root, "namespaces", at.Namespace)
	}
	return path.Join(root, at.Plural), nil
}

// rootOf returns the path under which the resources of an API version are served.
func rootOf(apiVersion string) string {
	if version, _ := schema.ParseGroupVersion(apiVersion); version.Group == "" {
		return path.Join("/api", apiVersion)
	}
	return path.Join("/apis", apiVersion)
}
