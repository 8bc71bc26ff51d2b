package sandbox

import (
	"context"
	"fmt"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

// Deleted is a cluster after kops delete cluster. Its network and launch templates are left, to be used again.
type Deleted struct {
	cluster *Cluster
	groups  []fakeaws.Group
}

// KopsDelete removes the cluster's groups, instances and volumes, and its directory in the state store.
func (c *Cluster) KopsDelete(ctx context.Context) (*Deleted, error) {
	d := &Deleted{cluster: c}
	for _, g := range c.groups() {
		group, _ := c.EC2.Groups.Get(g.Name)
		d.groups = append(d.groups, group)
		c.EC2.Groups.Delete(g.Name)
	}
	if err := c.terminate(ctx, func(*machine) bool { return true }); err != nil {
		return nil, err
	}
	c.deleteVolumes(c.MasterGroups)
	c.deleteDisks()
	for _, object := range c.Account.Objects(Bucket, c.Name+"/") {
		c.Account.DeleteObject(Bucket, object.Key)
	}
	return d, nil
}

// KopsUpdate builds the cluster again as kops update cluster --yes would, and returns once its masters have tried to
// boot. It needs the spec and the instance groups, makes new keys where it finds none, and never writes a marker.
func (d *Deleted) KopsUpdate(ctx context.Context) error {
	c := d.cluster
	required := []string{"config"}
	for _, g := range c.groups() {
		required = append(required, "instancegroup/"+g.InstanceGroup)
	}
	for _, path := range required {
		if _, found := c.get(path); !found {
			return fmt.Errorf("the state store has no %s of %s", path, c.Name)
		}
	}
	c.change(d.writeDerivedFiles)
	for _, group := range d.groups {
		group.Min, group.Desired = 0, 0 // Nothing launches before the volumes and the nodeup configs are there.
		c.EC2.Groups.Add(group)
	}
	if err := c.KopsUpdate(); err != nil {
		return err
	}
	return c.waitForMachines(ctx, c.MasterGroups, func(m *machine) bool { return m.tried })
}

func (d *Deleted) writeDerivedFiles() {
	c := d.cluster
	config, _ := c.get("config")
	c.put(since(c.spec.Kops, 22, "cluster-completed.spec", "cluster.spec"), string(config))
	c.put("kops-version.txt", string(c.spec.Kops))
	for name := range c.authorities() {
		if _, found := c.readKeyset(name); !found {
			c.writeKeyset(pki.NewKeyset(name, pki.NewCA(name)))
		}
	}
	for _, etcd := range c.spec.Etcd {
		c.put(controlPath(etcd)+"etcd-cluster-spec", c.controlSpec())
	}
}
