package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// KopsUpdate does what kops update cluster --yes does while the spec is as it was last applied. It resets the groups' sizes, tags and suspended processes,
// and writes their nodeup configs again.
// It finds each member's volume by Name and KubernetesCluster alone and resets its tags, makes a blank one where
// it finds none, and fails where it finds several or the encryption differs.
func (c *Cluster) KopsUpdate() (err error) {
	c.change(func() {
		volumes := c.EC2.Volumes.All()
		for _, at := range c.spec.seats() {
			found := slices.DeleteFunc(slices.Clone(volumes), func(v fakeaws.Volume) bool { return !c.spec.kopsFinds(v.Tags, at) })
			switch name := c.spec.volumeName(at.etcd, at.member); {
			case len(found) == 0:
				c.addVolume(at, time.Now())
			case len(found) > 1:
				err = errors.Join(err, fmt.Errorf("found multiple Volumes with name: %s", name))
			case found[0].Encrypted == c.spec.Unencrypted || found[0].Zone != c.spec.zone(at.member) || c.KMSKey != "" && found[0].KMSKey != c.KMSKey:
				err = errors.Join(err, fmt.Errorf("the zone or encryption of volume %s cannot be changed", name))
			default:
				c.resetTags(found[0].ID, at)
			}
		}
		c.updateNodeup()
		c.resetGroups()
	})
	return err
}

// TerraformApply does what terraform apply does. It resets the groups, and knows volumes by id: it puts back the
// tags of each that still exists, however retired, and makes a blank twin of each that does not.
func (c *Cluster) TerraformApply() {
	c.change(func() {
		for _, at := range c.spec.seats() {
			if !c.resetTags(c.terraform[at], at) {
				c.terraform[at] = c.addVolume(at, time.Now()).ID
			}
		}
		c.resetGroups()
		c.updateNodeup()
	})
}

// TerraformImport points Terraform's state at another volume for a member.
func (c *Cluster) TerraformImport(etcd, member, volumeID string) {
	c.change(func() { c.terraform[seat{etcd, member}] = volumeID })
}

func (c *Cluster) resetTags(volumeID string, at seat) bool {
	tags := c.spec.volumeTags(at.etcd, at.member)
	return c.EC2.Volumes.Edit(volumeID, func(v *fakeaws.Volume) { v.Tags = tags })
}

func (c *Cluster) resetGroups() {
	for _, g := range c.groups() {
		tags := c.spec.groupTags(g)
		c.EC2.Groups.Edit(g.Name, func(group *fakeaws.Group) {
			group.Min, group.Max, group.Desired, group.Suspended, group.Tags = g.Size, g.Size, g.Size, nil, tags
		})
	}
}

// Upgrade moves the cluster to other versions of kops and etcd, as a completed upgrade would leave its tags, its
// state store and its running members. An empty version stays as it is. Snapshots keep the old tags and etcd.
func (c *Cluster) Upgrade(kops Kops, etcdVersion string) error {
	c.mu.Lock()
	spec := c.spec
	spec.Kops, spec.EtcdVersion = cmp.Or(kops, spec.Kops), cmp.Or(etcdVersion, spec.EtcdVersion)
	err := errors.Join(spec.checkVersions(), spec.checkVolumes())
	if spec.Kops.protokube() != c.spec.Kops.protokube() {
		err = errors.New("the sandbox cannot move a cluster between protokube and etcd-manager")
	}
	if err == nil {
		c.spec = spec
		c.applied = applied{}
		c.writeStateStore()
		for _, m := range c.started("") {
			state, _ := m.disk.State()
			state.Version = spec.EtcdVersion
			m.disk.SetState(state)
		}
	}
	c.mu.Unlock()
	if err != nil {
		return err
	}
	return c.KopsUpdate()
}
