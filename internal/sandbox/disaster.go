package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// Disaster is something that can be done to a healthy cluster.
type Disaster struct {
	Name        string
	Description string
	cause       func(*Cluster, context.Context) error
}

// Disasters lists what Cause can do.
func Disasters() []Disaster {
	return []Disaster{
		{"keys-deleted", "every ConfigMap, Secret and user namespace is deleted", (*Cluster).deleteKeys},
		{"namespace-deleted", "namespace shop gets a new Secret, and is then deleted", (*Cluster).deleteShop},
		{"bad-sync", "a sync overwrites 40 objects in billing, and others write later", (*Cluster).badSync},
		{"quorum-lost", "most members lose their volumes and get blank ones", (*Cluster).loseQuorum},
		{"blank-volumes", "every volume is deleted, and kops makes blank ones", (*Cluster).blankVolumes},
		{"mixed-volumes", "a restore by hand left a mix of old and new volumes in use", (*Cluster).mixVolumes},
		{"bad-rollout", "most masters rolled onto a new template and never joined", (*Cluster).badRollout},
		{"upgrade-failed", "most masters rolled onto a new spec and never came up", (*Cluster).failUpgrade},
		{"cluster-deleted", "kops delete cluster erased all but the backups", (*Cluster).KopsDelete},
		{"ami-gone", "the AMI is gone; masters run, but no new worker comes", (*Cluster).removeImage},
		{"dns-placeholder", "workers cannot join: api.internal holds the placeholder", (*Cluster).resetDNS},
		{"no-nat-route", "a master cannot join: its subnet has no route out", (*Cluster).removeRoute},
		{"profile-no-role", "a master cannot join: the instance profile lost its role", (*Cluster).removeRole},
		{"terraform-recreated", "destroy and apply left blank volumes, and the old state", (*Cluster).recreate},
		{"zone-down", "one master's zone has failed", (*Cluster).failZone},
		{"still-booting", "masters launched four minutes ago and need seven more", (*Cluster).rebootSlowly},
	}
}

// Cause causes the named disaster, and returns once its effects can be seen.
func (c *Cluster) Cause(ctx context.Context, name string) error {
	var names []string
	for _, d := range Disasters() {
		if d.Name == name {
			if err := d.cause(c, ctx); err != nil {
				return fmt.Errorf("causing %s: %w", name, err)
			}
			return nil
		}
		names = append(names, d.Name)
	}
	return fmt.Errorf("there is no disaster named %q; choose from %s", name, strings.Join(names, ", "))
}

func (c *Cluster) deleteKeys(ctx context.Context) error {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return err
	}
	for _, kind := range []standin.Kind{standin.ConfigMaps, standin.Secrets, standin.Namespaces} {
		objects, _, err := kind.List(ctx, store, "")
		for _, o := range objects {
			if err == nil && (o.GetNamespace() != "" || !slices.Contains(systemNamespaces, o.GetName())) {
				err = kind.Delete(ctx, store, o.GetNamespace(), o.GetName())
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// majority returns the groups of the last masters that make a quorum.
func (c *Cluster) majority() []Group { return c.MasterGroups[len(c.MasterGroups)-c.Spec().quorum():] }

func (c *Cluster) lastMaster() Group { return c.MasterGroups[len(c.MasterGroups)-1] }

func (c *Cluster) loseQuorum(ctx context.Context) error {
	groups, spec := c.majority(), c.Spec()
	// Masters that share a zone may hold each other's members, so all are replaced.
	replaced := groups
	if spec.Zones < spec.Masters {
		replaced = c.MasterGroups
	}
	return c.Replace(ctx, replaced, func() error {
		c.deleteVolumes(groups)
		return c.KopsUpdate()
	})
}

func (c *Cluster) blankVolumes(ctx context.Context) error {
	return c.Replace(ctx, c.MasterGroups, func() error {
		c.deleteVolumes(c.MasterGroups)
		return c.KopsUpdate()
	})
}

func (c *Cluster) recreate(ctx context.Context) error {
	err := c.Replace(ctx, c.groups(), func() error {
		c.deleteVolumes(c.MasterGroups)
		c.TerraformApply()
		return nil
	})
	c.change(func() {
		for _, m := range c.mounts("main") {
			c.log(m.machine, "etcd-manager: Error attaching volume: InvalidParameterValue: Attachment point /dev/xvdu is already in use")
		}
	})
	return err
}

// deleteVolumes deletes the volumes of the members that the groups are meant for.
func (c *Cluster) deleteVolumes(groups []Group) {
	spec := c.Spec()
	for _, v := range c.Volumes() {
		if slices.ContainsFunc(groups, func(g Group) bool { return g.Master == spec.mounterSeats(v.Tags)[0].member }) {
			c.EC2.Volumes.Delete(v.ID)
		}
	}
}

// mixVolumes restores every volume by hand and hides the old ones by KubernetesCluster alone. That tag is a
// condition of kops's attach policy, so the masters are given the open policy under which this has happened.
func (c *Cluster) mixVolumes(ctx context.Context) error {
	if c.Spec().Kops.protokube() {
		return errors.New("protokube does read KubernetesCluster; use a cluster with etcd-manager")
	}
	return c.Replace(ctx, c.MasterGroups, func() error {
		var winners []string
		for i, old := range c.Volumes() {
			restored, err := c.restoreByHand(old)
			if err != nil {
				return err
			}
			c.EC2.Volumes.Edit(old.ID, func(v *fakeaws.Volume) { v.Tags[clusterTag] = "old." + c.Name })
			winners = append(winners, []string{old.ID, restored}[i%2])
		}
		c.change(func() {
			c.spec.OpenAttachPolicy, c.preferred = true, winners
			c.writeStateStore()
		})
		return nil
	})
}

// restoreByHand snapshots a volume and returns the id of a twin made from the snapshot.
func (c *Cluster) restoreByHand(v fakeaws.Volume) (string, error) {
	content, err := c.disks.Capture(v)
	if err != nil {
		return "", err
	}
	snapshot := c.EC2.Snapshots.Add(fakeaws.Snapshot{VolumeID: v.ID, Size: v.Size, Encrypted: v.Encrypted, KMSKey: v.KMSKey, Content: content})
	v.ID, v.SnapshotID, v.Created = "", snapshot.ID, time.Now()
	twin := c.EC2.Volumes.Add(v)
	return twin.ID, c.disks.Create(twin, content)
}
