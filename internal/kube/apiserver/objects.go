package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
)

// Address says where the API serves an object.
type Address struct {
	APIVersion, Plural string
	// Namespace is empty for an object that belongs to none.
	Namespace, Name string
}

// collection returns the path of the list that holds the object.
func (a Address) collection() string {
	path := "/api/" + segment(a.APIVersion)
	if group, version, ok := strings.Cut(a.APIVersion, "/"); ok {
		path = "/apis/" + segment(group) + "/" + segment(version)
	}
	if a.Namespace != "" {
		path += "/namespaces/" + segment(a.Namespace)
	}
	return path + "/" + segment(a.Plural)
}

func (a Address) path() string { return a.collection() + "/" + segment(a.Name) }

// segment keeps a name from a backup, which may be any text, from leading to another path.
func segment(name string) string {
	if name == "" || name == "." || name == ".." {
		return "%25" // No name holds a percent sign.
	}
	return url.PathEscape(name)
}

// Object returns an object of any kind, or nil if there is none.
func (c *Client) Object(ctx context.Context, at Address) (*unstructured.Unstructured, error) {
	o, err := c.exchange(ctx, http.MethodGet, at.path(), nil)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return o, err
}

// Create stores a new object and returns it. If the name is taken, the error wraps ErrExists.
func (c *Client) Create(ctx context.Context, at Address, o *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.exchange(ctx, http.MethodPost, at.collection(), o)
}

// Update stores an object that was read and changed. If it has changed since, the error wraps ErrExists.
func (c *Client) Update(ctx context.Context, at Address, o *unstructured.Unstructured) error {
	_, err := c.exchange(ctx, http.MethodPut, at.path(), o)
	return err
}

func (c *Client) exchange(ctx context.Context, method, path string, sent *unstructured.Unstructured) (_ *unstructured.Unstructured, err error) {
	var body []byte
	if sent != nil {
		if body, err = json.Marshal(sent.Object); err != nil {
			return nil, err
		}
	}
	answer, err := c.do(ctx, method, path, url.Values{"timeout": {admissionLimit.String()}}, body)
	if err != nil {
		return nil, err
	}
	received := &unstructured.Unstructured{}
	if err := json.Unmarshal(answer, &received.Object); err != nil {
		return nil, fmt.Errorf("%s%s does not answer as a Kubernetes API: %w", c.Server(), path, err)
	}
	return received, nil
}

// Minor returns the x of the server's Kubernetes 1.x.
func (c *Client) Minor(ctx context.Context) (int, error) {
	info, err := get[struct{ GitVersion string }](ctx, c, "/version", nil)
	if err != nil {
		return 0, err
	}
	parsed, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return 0, fmt.Errorf("%s does not answer as a Kubernetes API: %w", c.Server(), err)
	}
	return int(parsed.Minor()), nil
}

// Status returns the HTTP status of a request that the server refused, or 0.
func Status(err error) int {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code
	}
	return 0
}
