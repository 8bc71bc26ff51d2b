package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/lifeboat/lifeboat/internal/lists"
)

// DefaultPort is where kops's API servers listen.
const DefaultPort = 443

// absent names, for each etcd cluster that the API uses, an object that it would store there.
var absent = map[string]string{
	"main":   "/api/v1/namespaces/kube-system/configmaps/lifeboat-absent",
	"events": "/api/v1/namespaces/kube-system/events/lifeboat-absent",
	"leases": "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/lifeboat-absent",
}

// Stores reports whether the API keeps anything in the named etcd cluster.
func Stores(etcd string) bool { return absent[etcd] != "" }

// Ready returns nil if the server says that it is ready.
func (c *Client) Ready(ctx context.Context) error {
	_, err := c.fetch(ctx, "/readyz")
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrForbidden) { // before Kubernetes 1.16
		_, err = c.fetch(ctx, "/healthz")
	}
	return err
}

// Read makes the server do a linearizable read of an etcd cluster that it Stores in.
func (c *Client) Read(ctx context.Context, etcd string) error {
	_, err := c.fetch(ctx, absent[etcd])
	// Only an answer that names the object comes from storage, not from a router.
	if refusal, ok := errors.AsType[*statusError](err); ok && errors.Is(err, ErrNotFound) {
		if about := refusal.status.Details; about != nil && about.Name == path.Base(absent[etcd]) {
			return nil
		}
	}
	return err
}

// Minor returns the x of the server's Kubernetes 1.x.
func (c *Client) Minor(ctx context.Context) (int, error) {
	info, err := get[struct{ GitVersion string }](ctx, c, "/version")
	if err != nil {
		return 0, err
	}
	parsed, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return 0, fmt.Errorf("%s does not answer as a Kubernetes API: %w", c.Server(), err)
	}
	return int(parsed.Minor()), nil
}

type metadata struct {
	Name               string `json:"name,omitempty"`
	UID                string `json:"uid,omitempty"`
	Continue           string `json:"continue,omitempty"`
	RemainingItemCount *int   `json:"remainingItemCount,omitempty"`
}

// SystemUID returns the UID of the kube-system namespace, which identifies the cluster's data.
func (c *Client) SystemUID(ctx context.Context) (string, error) {
	namespace, err := get[struct{ Metadata metadata }](ctx, c, "/api/v1/namespaces/kube-system")
	return namespace.Metadata.UID, err
}

// Endpoints returns the addresses behind the kubernetes Service, in order, and their port.
func (c *Client) Endpoints(ctx context.Context) (addresses []string, port int, err error) {
	endpoints, err := get[struct {
		Subsets []struct {
			Addresses []struct{ IP string }
			Ports     []struct{ Port int }
		}
	}](ctx, c, "/api/v1/namespaces/default/endpoints/kubernetes")
	for _, subset := range endpoints.Subsets {
		for _, address := range subset.Addresses {
			addresses = append(addresses, address.IP)
		}
		for _, p := range subset.Ports {
			port = cmp.Or(port, p.Port)
		}
	}
	return lists.Distinct(addresses), port, err
}

// Node is what matters of a Kubernetes node.
type Node struct {
	Name string
	// Instance is the id of the EC2 instance that the node claims to be.
	Instance string
	Ready    bool
}

// Nodes returns every node.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	type condition struct{ Type, Status string }
	type item struct {
		Metadata metadata
		Spec     struct{ ProviderID, ExternalID string }
		Status   struct{ Conditions []condition }
	}
	var nodes []Node
	err := each(ctx, c, Address{APIVersion: "v1", Plural: "nodes"}, 250, anyJSON, func(n item) {
		nodes = append(nodes, Node{
			Name:     n.Metadata.Name,
			Instance: path.Base(cmp.Or(n.Spec.ProviderID, n.Spec.ExternalID, n.Metadata.Name)),
			Ready:    slices.Contains(n.Status.Conditions, condition{"Ready", "True"}),
		})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list the nodes: %w", err)
	}
	return nodes, nil
}
