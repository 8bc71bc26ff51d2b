package apiserver

import (
	"context"
	"encoding/json"
	"net/url"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// metadataOnly asks for a list without the objects' contents. A server that cannot do that sends them whole.
const metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

// Listed is an object of which only the metadata was read.
type Listed struct{ Metadata metav1.ObjectMeta }

// EachMetadata calls visit for each object at an address that has no name, in all namespaces if it has none.
func (c *Client) EachMetadata(ctx context.Context, at Address, visit func(Listed)) error {
	return each(ctx, c, at, metadataOnly, visit)
}

// Each is EachMetadata for whole objects, of which T holds the fields that matter.
func Each[T any](ctx context.Context, c *Client, at Address, visit func(T)) error {
	return each(ctx, c, at, anyJSON, visit)
}

// Serves returns nil if the server lists the resource at an address, in that version.
func (c *Client) Serves(ctx context.Context, at Address) error {
	_, err := pageAt[struct{}](ctx, c, at, metadataOnly, url.Values{"limit": {"1"}})
	return err
}

func each[T any](ctx context.Context, c *Client, at Address, accept string, visit func(T)) error {
	for query := (url.Values{"limit": {"1000"}}); ; {
		page, err := pageAt[T](ctx, c, at, accept, query)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			visit(item)
		}
		if page.Metadata.Continue == "" {
			return nil
		}
		query.Set("continue", page.Metadata.Continue)
	}
}

func pageAt[T any](ctx context.Context, c *Client, at Address, accept string, query url.Values) (found page[T], err error) {
	version, err := at.version()
	if err != nil {
		return found, err
	}
	root := path.Join("/apis", at.APIVersion)
	if version.Group == "" {
		root = path.Join("/api", at.APIVersion)
	}
	if at.Namespace != "" {
		root = path.Join(root, "namespaces", at.Namespace)
	}
	body, err := c.fetchAs(ctx, path.Join(root, at.Plural), query, accept)
	if err != nil {
		return found, err
	}
	err = json.Unmarshal(body, &found)
	return found, err
}
