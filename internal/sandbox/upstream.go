package sandbox

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/apiserver"
)

// newUpstream prepares the one real kube-apiserver that all the cluster's masters share. It reaches each etcd
// cluster through a port that leads to a member that serves.
func (c *Cluster) newUpstream() (*apiserver.Server, error) {
	urls := map[string]string{}
	for _, etcd := range []string{"main", "events"} {
		url, err := c.forwardEtcd(func(ctx context.Context) engine.Member {
			member, _ := c.servingMember(ctx, c.home(etcd)) // with none, the connection is dropped and retried
			return member
		})
		if err != nil {
			return nil, err
		}
		urls[etcd] = url
	}
	server, err := apiserver.New(apiserver.Config{
		Program: c.options.APIServer, CA: c.kubernetesCA, EtcdCA: c.etcdCA, EtcdMain: urls["main"], EtcdEvents: urls["events"],
	})
	if err == nil {
		c.closers = append(c.closers, server.Close)
	}
	return server, err
}
