package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// badRollout gives every master group a launch whose nodeup cannot be verified, and rolls a majority onto it.
func (c *Cluster) badRollout(ctx context.Context) error {
	for _, g := range c.MasterGroups {
		c.relaunch(g, func(launch *fakeaws.Launch) {
			launch.InstanceType = "m5.large"
			launch.UserData = strings.Replace(launch.UserData, binaryHash, "0badc0ffee00", 1)
		})
	}
	return c.replaceLongAgo(ctx, c.majority())
}

func (c *Cluster) removeImage(ctx context.Context) error {
	c.EC2.Images.Edit(c.ImageID, func(i *fakeaws.Image) { i.State = "deregistered" })
	c.EC2.Groups.Edit(c.WorkerGroup.Name, func(g *fakeaws.Group) { g.Max, g.Desired = g.Max+1, g.Desired+1 })
	return c.waitForFailedLaunch(ctx, c.WorkerGroup)
}

func (c *Cluster) waitForFailedLaunch(ctx context.Context, g Group) error {
	return waitFor(ctx, func() error {
		group, _ := c.EC2.Groups.Get(g.Name)
		if !slices.ContainsFunc(group.Activities, func(a fakeaws.Activity) bool { return a.Status == "Failed" }) {
			return fmt.Errorf("%s has not tried to launch", g.Name)
		}
		return nil
	})
}

func (c *Cluster) resetDNS(ctx context.Context) error {
	if c.HostedZone == "" {
		return errors.New("the cluster uses gossip; use a name that does not end in .k8s.local")
	}
	c.change(func() {
		c.dnsStuck = true
		c.publish(placeholder)
	})
	return c.replaceLongAgo(ctx, []Group{c.WorkerGroup})
}

func (c *Cluster) removeRoute(ctx context.Context) error {
	g := c.lastMaster()
	c.EC2.RouteTables.Edit(c.RouteTables[g.Subnets[0]], func(t *fakeaws.RouteTable) {
		t.Routes = slices.DeleteFunc(t.Routes, func(r fakeaws.Route) bool { return r.Destination == anywhere })
	})
	return c.replaceLongAgo(ctx, []Group{g})
}

func (c *Cluster) removeRole(ctx context.Context) error {
	g := c.lastMaster()
	c.Account.Profiles.Edit(g.Profile, func(p *fakeaws.Profile) { p.Roles = nil })
	return c.replaceLongAgo(ctx, []Group{g})
}

func (c *Cluster) failZone(ctx context.Context) error {
	g := c.lastMaster()
	zone := c.Spec().zone(g.Master)
	c.EC2.Zones.Edit(zone, func(z *fakeaws.Zone) { z.Down = true })
	if err := c.terminate(ctx, func(m *machine) bool { return m.Zone == zone }); err != nil {
		return err
	}
	return c.waitForFailedLaunch(ctx, g)
}

// rebootSlowly slows down these masters only; the ones after them boot as before.
func (c *Cluster) rebootSlowly(ctx context.Context) error {
	const ago, needed = 4 * time.Minute, 11 * time.Minute
	err := c.Replace(ctx, c.MasterGroups, func() error {
		c.change(func() {
			for _, m := range c.machines {
				if m.master != "" {
					m.boot.Ready = needed - ago
				}
			}
		})
		return nil
	})
	if err != nil {
		return err
	}
	c.backdate(c.MasterGroups, ago)
	return waitFor(ctx, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if slices.ContainsFunc(c.machines, func(m *machine) bool { return m.booted && m.node == nodeUnknown }) {
			return errors.New("a machine has not registered its Node")
		}
		return nil
	})
}

// replaceLongAgo replaces the groups' instances by ones that have had far longer than a boot takes.
func (c *Cluster) replaceLongAgo(ctx context.Context, groups []Group) error {
	err := c.Replace(ctx, groups, nil)
	c.backdate(groups, 45*time.Minute)
	return err
}

// backdate makes AWS say that the groups' instances were launched, and took their volumes, a while ago.
func (c *Cluster) backdate(groups []Group, ago time.Duration) {
	then := time.Now().Add(-ago)
	for _, g := range groups {
		for _, instance := range c.Instances(g) {
			c.EC2.Instances.Edit(instance.ID, func(i *fakeaws.Instance) { i.Launched = then })
		}
	}
	c.backdateMounts(groups, then)
}

func (c *Cluster) backdateMounts(groups []Group, then time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.mounts("") {
		if m.machine.in(groups) {
			c.EC2.Volumes.Edit(m.volumeID, func(v *fakeaws.Volume) { v.Attachment.Time = then })
		}
	}
}
