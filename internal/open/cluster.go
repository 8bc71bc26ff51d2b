// Package open opens a cluster once, for a whole command.
//
// Code that waits for a change takes a Cluster, which reads anew each time. Code
// that judges takes a View, which reads each fact once. So the parts of a command
// make few calls, and cannot disagree about a fact.
package open

import (
	"sync"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// Cluster is a cluster's address, with its clients and lifeboat's store.
type Cluster struct {
	volumes.Cluster
	Fleet *masters.Fleet
	// OwnStore returns lifeboat's store for the cluster. It makes no call.
	OwnStore func() (*store.Store, error)
}

// New opens a cluster, unless it is open already. It makes no call.
func New(target volumes.Target) *Cluster {
	switch opened := target.(type) {
	case *Cluster:
		return opened
	case *View:
		return opened.Cluster
	}
	address := target.Address()
	address.AWS = cloud.Tune(address.AWS)
	return &Cluster{
		Cluster: address,
		Fleet:   masters.Of(address.Name, address.AWS),
		OwnStore: sync.OnceValues(func() (*store.Store, error) {
			return store.ForCluster(address.Name, address.State, address.Store, address.AWS)
		}),
	}
}

// HasStore reports whether anything says where lifeboat's store is.
func (c *Cluster) HasStore() bool { return c.State != "" || c.Store != "" }

// In returns the same cluster's name and stores in another region, where its copies are.
func (c *Cluster) In(region string) *Cluster {
	there := *c
	there.AWS.Region = region
	there.Fleet = masters.Of(there.Name, there.AWS)
	return &there
}
