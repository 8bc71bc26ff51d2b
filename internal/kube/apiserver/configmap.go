package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"
)

type configMap struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metadata          `json:"metadata"`
	Data       map[string]string `json:"data"`
}

func configMaps(namespace string) string {
	return path.Join("/api/v1/namespaces", namespace, "configmaps")
}

// CreateConfigMap stores a new ConfigMap. If the name is taken, the error wraps ErrExists.
func (c *Client) CreateConfigMap(ctx context.Context, namespace, name string, data map[string]string) error {
	body, err := json.Marshal(configMap{"v1", "ConfigMap", metadata{Name: name}, data})
	if err == nil {
		_, err = c.do(ctx, http.MethodPost, configMaps(namespace), nil, body)
	}
	return err
}

// ConfigMap returns a ConfigMap's data. If there is none, the error wraps ErrNotFound.
func (c *Client) ConfigMap(ctx context.Context, namespace, name string) (map[string]string, error) {
	found, err := get[configMap](ctx, c, path.Join(configMaps(namespace), name), nil)
	return found.Data, err
}

// DeleteConfigMap removes a ConfigMap if it exists.
func (c *Client) DeleteConfigMap(ctx context.Context, namespace, name string) error {
	_, err := c.do(ctx, http.MethodDelete, path.Join(configMaps(namespace), name), nil, nil)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// names reports whether body is a Status about the named object.
func names(body []byte, name string) bool {
	var status struct{ Details struct{ Name string } }
	return json.Unmarshal(body, &status) == nil && status.Details.Name == name
}
