package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Address says where the API serves an object.
type Address struct {
	APIVersion, Plural string
	// Namespace is empty for an object that belongs to none.
	Namespace, Name string
}

// version checks an address. That may come from a backup and be any text, which must not lead to another path.
func (at Address) version() (schema.GroupVersion, error) {
	version, _ := schema.ParseGroupVersion(at.APIVersion)
	valid := version.Version != "" && at.Plural != ""
	for _, segment := range []string{version.Group, version.Version, at.Plural, at.Namespace, at.Name} {
		valid = valid && len(rest.IsValidPathSegmentName(segment)) == 0
	}
	if !valid {
		return version, at.impossible()
	}
	return version, nil
}

func (at Address) impossible() error {
	return newStatusError(http.StatusNotFound, fmt.Appendf(nil, "no object can have the address %q", at))
}

// call does one thing to the object at an address.
func (c *Client) call(at Address, do func(dynamic.ResourceInterface) error) error {
	version, err := at.version()
	if err != nil || at.Name == "" {
		return at.impossible()
	}
	err = do(c.Resource(version.WithResource(at.Plural)).Namespace(at.Namespace))
	if located, ok := errors.AsType[*url.Error](err); ok { // The caller names the object.
		return located.Err
	}
	return err
}

// Object returns an object of any kind, or nil if there is none.
func (c *Client) Object(ctx context.Context, at Address) (*unstructured.Unstructured, error) {
	found, err := c.object(ctx, at)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return found, err
}

func (c *Client) object(ctx context.Context, at Address) (found *unstructured.Unstructured, err error) {
	err = c.call(at, func(resource dynamic.ResourceInterface) error {
		found, err = resource.Get(ctx, at.Name, metav1.GetOptions{})
		return err
	})
	return found, err
}

// Create stores a new object and returns it. If the name is taken, the error wraps ErrExists.
func (c *Client) Create(ctx context.Context, at Address, o *unstructured.Unstructured) (created *unstructured.Unstructured, err error) {
	err = c.call(at, func(resource dynamic.ResourceInterface) error {
		created, err = resource.Create(ctx, o, metav1.CreateOptions{})
		return err
	})
	return created, err
}

// Update stores an object that was read and changed. If it has changed since, the error wraps ErrExists.
func (c *Client) Update(ctx context.Context, at Address, o *unstructured.Unstructured) error {
	return c.call(at, func(resource dynamic.ResourceInterface) error {
		_, err := resource.Update(ctx, o, metav1.UpdateOptions{})
		return err
	})
}

// UpdateStatus is Update for the status of a kind that keeps it apart.
func (c *Client) UpdateStatus(ctx context.Context, at Address, o *unstructured.Unstructured) error {
	return c.call(at, func(resource dynamic.ResourceInterface) error {
		_, err := resource.UpdateStatus(ctx, o, metav1.UpdateOptions{})
		return err
	})
}

// Delete removes an object that was read, and lets the garbage collector remove what it owns.
// If it has changed since, the error wraps ErrExists.
func (c *Client) Delete(ctx context.Context, at Address, o *unstructured.Unstructured) error {
	return c.call(at, func(resource dynamic.ResourceInterface) error {
		return resource.Delete(ctx, at.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())},
			PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
	})
}

// ConfigMaps serve as probes of the API, so their calls wait no longer than other probes.

// CreateConfigMap stores a new ConfigMap. If the name is taken, the error wraps ErrExists.
func (c *Client) CreateConfigMap(ctx context.Context, namespace, name string, data map[string]string) error {
	o := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": data}}
	o.SetName(name)
	_, err := c.Create(briefly(ctx), configMap(namespace, name), o)
	return err
}

// ConfigMap returns a ConfigMap's data. If there is none, the error wraps ErrNotFound.
func (c *Client) ConfigMap(ctx context.Context, namespace, name string) (map[string]string, error) {
	found, err := c.object(briefly(ctx), configMap(namespace, name))
	if err != nil {
		return nil, err
	}
	data, _, _ := unstructured.NestedStringMap(found.Object, "data") // It may have none.
	return data, nil
}

// DeleteConfigMap removes a ConfigMap if it exists.
func (c *Client) DeleteConfigMap(ctx context.Context, namespace, name string) error {
	err := c.call(configMap(namespace, name), func(resource dynamic.ResourceInterface) error {
		return resource.Delete(briefly(ctx), name, metav1.DeleteOptions{})
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func configMap(namespace, name string) Address { return Address{"v1", "configmaps", namespace, name} }
