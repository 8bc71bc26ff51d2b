package kops

import (
	"context"
	"encoding/json"
	"errors"
)

// ErrNoVersion means that the kops state store does not say which etcd version the cluster runs.
var ErrNoVersion = errors.New("the applied cluster spec names no etcd version")

// SpecURL returns where the control spec is, or should be.
func (c Control) SpecURL() string { return c.Store.URL(specFile) }

// WriteSpec writes the control spec as kops does. The marker must exist first:
// etcd-manager empties a cluster that has a spec and no marker.
func (c Control) WriteSpec(ctx context.Context, etcd EtcdCluster) error {
	if etcd.Version == "" {
		return ErrNoVersion
	}
	body, err := json.Marshal(struct {
		MemberCount int    `json:"memberCount"`
		EtcdVersion string `json:"etcdVersion"`
	}{len(etcd.Members), etcd.Version})
	if err != nil {
		return err
	}
	return c.Store.Put(ctx, specFile, body)
}
