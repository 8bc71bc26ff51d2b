package sandbox

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

// KopsDelete removes the cluster's groups, instances and volumes, and its directory in the state store. Its network
// and launch templates are left, for KopsApply to use again.
func (c *Cluster) KopsDelete(ctx context.Context) error {
	for _, g := range c.groups() {
		if group, found := c.EC2.Groups.Get(g.Name); found {
			c.change(func() { c.deleted = append(c.deleted, group) })
			c.EC2.Groups.Delete(g.Name)
		}
	}
	if err := c.terminate(ctx, func(*machine) bool { return true }); err != nil {
		return err
	}
	c.deleteVolumes(c.MasterGroups)
	c.deleteDisks()
	for _, object := range c.Account.Objects(Bucket, c.Name+"/") {
		c.Account.DeleteObject(Bucket, object.Key)
	}
	return nil
}

// rebuild puts back what kops makes for a cluster that was deleted, and reports whether it was.
// It makes new keys where it finds none, and never writes a marker.
func (c *Cluster) rebuild() bool {
	c.mu.Lock()
	groups := c.deleted
	c.deleted = nil
	c.mu.Unlock()
	if len(groups) == 0 {
		return false
	}
	c.change(func() {
		for name := range c.authorities() {
			if _, found := c.readKeyset(name); !found {
				c.writeKeyset(pki.NewKeyset(name, pki.NewCA(name)))
			}
		}
		c.writeControlSpecs()
	})
	for _, group := range groups {
		group.Min, group.Desired = 0, 0 // Nothing launches before the volumes and the nodeup configs are there.
		c.EC2.Groups.Add(group)
	}
	return true
}
