package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// applied is what kops last took from the state store. The zero value is the cluster as it was made.
type applied struct {
	// release is a later kops that has updated the cluster. The cluster still follows the rules of Spec.Kops.
	release      Kops
	kubernetes   string
	machineTypes map[string]string // by instance group
}

func (c *Cluster) kopsRelease() Kops { return cmp.Or(c.applied.release, c.spec.Kops) }

func (c *Cluster) kubernetes() string { return cmp.Or(c.applied.kubernetes, c.spec.Kops.kubernetes()) }

// KopsApply does all that kops update cluster --yes does. It takes the versions and the machine types from
// the state store. It builds a deleted cluster again, and then returns once its masters have tried to boot.
// With downgrade it is the kops that made the cluster, and otherwise the one that last updated it.
func (c *Cluster) KopsApply(ctx context.Context, downgrade bool) error {
	config, err := c.readDocument("config")
	if err != nil {
		return err
	}
	machineTypes := map[string]string{}
	for _, g := range c.groups() {
		group, err := c.readDocument(groupPath(g.InstanceGroup))
		if err != nil {
			return err
		}
		machineTypes[g.InstanceGroup] = group.setting("machineType")
	}
	c.change(func() {
		c.applied.kubernetes, c.applied.machineTypes = config.setting("kubernetesVersion"), machineTypes
		if downgrade {
			c.applied.release = ""
		}
		c.askForEtcd(config.etcdVersion())
		text, _ := c.get("config")
		c.put(c.appliedSpecPath(), string(text))
		c.writeKopsVersion()
	})
	c.putBackRolesAndRoutes()
	rebuilt := c.rebuild()
	if err := c.KopsUpdate(); err != nil || !rebuilt {
		return err
	}
	return c.waitForMachines(ctx, c.MasterGroups, func(m *machine) bool { return m.tried })
}

// putBackRolesAndRoutes gives each instance profile its role, and each private subnet its route to the zone's NAT gateway.
func (c *Cluster) putBackRolesAndRoutes() {
	for _, g := range c.groups() {
		c.Account.Profiles.Edit(g.Profile, func(p *fakeaws.Profile) { p.Roles = []string{g.Profile} })
	}
	for _, gateway := range c.EC2.NATGateways.All() {
		utility, _ := c.EC2.Subnets.Get(gateway.SubnetID)
		if gateway.VPC != c.VPC {
			continue
		}
		c.EC2.RouteTables.Edit(c.RouteTables[c.Subnets[utility.Zone]], func(t *fakeaws.RouteTable) {
			if !slices.ContainsFunc(t.Routes, func(r fakeaws.Route) bool { return r.Destination == anywhere }) {
				t.Routes = append(slices.Clone(t.Routes), fakeaws.Route{Destination: anywhere, Target: gateway.ID})
			}
		})
	}
}

// askForEtcd tells etcd-manager of another version. The members' data keeps the version that it has.
func (c *Cluster) askForEtcd(version string) {
	if version == "" || version == c.spec.EtcdVersion || c.spec.Kops.protokube() {
		return
	}
	c.spec.EtcdVersion = version
	c.writeControlSpecs()
}

// tooSmall is a machine type in which nodeup runs out of memory.
const tooSmall = "t3.nano"

// badKubernetes is the version after the cluster's own. Its kubelet does not start on the cluster's image.
func (k Kops) badKubernetes() string { return fmt.Sprintf("1.%d.0", minorOf(k.kubernetes())+1) }

// EditForUpgrade does the `kops edit` of the disaster upgrade-failed: it raises the Kubernetes version, and gives the
// last master's group another machine type. Either keeps a master from coming up.
func (c *Cluster) EditForUpgrade() error {
	if err := c.editDocument("config", "kubernetesVersion", c.Spec().Kops.badKubernetes()); err != nil {
		return err
	}
	return c.editDocument(groupPath(c.lastMaster().InstanceGroup), "machineType", tooSmall)
}

// ApplyUpgrade does the `kops update` of that disaster, with the next release of kops.
func (c *Cluster) ApplyUpgrade(ctx context.Context) error {
	c.change(func() { c.applied.release = Kops(fmt.Sprintf("1.%d.0", c.spec.Kops.minor()+1)) })
	return c.KopsApply(ctx, false)
}

func (c *Cluster) failUpgrade(ctx context.Context) error {
	if err := c.EditForUpgrade(); err != nil {
		return err
	}
	if err := c.ApplyUpgrade(ctx); err != nil {
		return err
	}
	return c.replaceLongAgo(ctx, c.majority())
}

// upgradeFault returns the console line of a machine that was launched from a part of the bad spec, or "".
func (c *Cluster) upgradeFault(m *machine) string {
	if m.Type == tooSmall {
		return "kernel: Out of memory: Killed process 1187 (nodeup)"
	}
	if version := c.spec.Kops.badKubernetes(); strings.Contains(m.UserData, kubeletLine(version)) {
		return "kubelet: v" + version + " does not start on this image"
	}
	return ""
}
