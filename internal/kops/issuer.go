package kops

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/store"
)

// PublicIssuer returns the URL that issues the cluster's service account
// tokens, or "" if kops does not publish the keys that verify them.
func (s *State) PublicIssuer(ctx context.Context) (string, error) {
	const name = "cluster-completed.spec"
	data, _, err := s.dir.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var cluster struct {
		Spec struct {
			Discovery *struct{} `json:"serviceAccountIssuerDiscovery"`
			APIServer struct {
				Issuer string `json:"serviceAccountIssuer"`
			} `json:"kubeAPIServer"`
		} `json:"spec"`
	}
	if err := yaml.Unmarshal(data, &cluster); err != nil {
		return "", fmt.Errorf("%s is not a cluster spec: %w", s.dir.URL(name), err)
	}
	if cluster.Spec.Discovery == nil {
		return "", nil
	}
	return cluster.Spec.APIServer.Issuer, nil
}
