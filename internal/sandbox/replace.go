package sandbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// Replace terminates the groups' instances, with no lifecycle hook, and returns once their successors have tried
// to boot. It calls meanwhile, unless nil, when the old ones' volumes are free and the new ones have yet to boot.
func (c *Cluster) Replace(ctx context.Context, groups []Group, meanwhile func() error) error {
	c.change(func() { c.paused = true })
	err := c.terminate(ctx, func(m *machine) bool { return m.in(groups) })
	if err == nil {
		err = c.waitForMachines(ctx, groups, func(*machine) bool { return true })
	}
	if err == nil && meanwhile != nil {
		err = meanwhile()
	}
	c.change(func() { c.paused = false })
	if err != nil {
		return err
	}
	return c.waitForMachines(ctx, groups, func(m *machine) bool { return m.tried })
}

func (m *machine) in(groups []Group) bool {
	return slices.ContainsFunc(groups, func(g Group) bool { return g.Name == m.Group })
}

// terminate ends the chosen machines, deleting their Nodes first if the API is up, and waits for their volumes.
func (c *Cluster) terminate(ctx context.Context, chosen func(*machine) bool) error {
	c.mu.Lock()
	doomed, kops := slices.DeleteFunc(slices.Clone(c.machines), func(m *machine) bool { return !chosen(m) }), c.spec.Kops
	c.mu.Unlock()
	if store, err := c.Store(ctx, "main"); err == nil {
		for _, m := range doomed {
			if err := standin.Nodes.Delete(ctx, store, "", m.nodeName(kops)); err != nil {
				return err
			}
		}
	}
	for _, m := range doomed {
		c.EC2.Terminate(m.ID)
	}
	return waitFor(ctx, func() error {
		for _, m := range doomed {
			instance, _ := c.EC2.Instances.Get(m.ID)
			holds := slices.ContainsFunc(c.EC2.Volumes.All(), func(v fakeaws.Volume) bool { return v.Attachment.InstanceID == m.ID })
			if holds || instance.State != "terminated" {
				return fmt.Errorf("%s has not terminated", m.ID)
			}
		}
		return nil
	})
}

// waitForMachines waits until each group has as many machines as it wants for which done holds.
func (c *Cluster) waitForMachines(ctx context.Context, groups []Group, done func(*machine) bool) error {
	return waitFor(ctx, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, g := range groups {
			group, _ := c.EC2.Groups.Get(g.Name)
			have := slices.DeleteFunc(slices.Clone(c.machines), func(m *machine) bool { return m.Group != g.Name || !done(m) })
			if len(have) < int(group.Desired) {
				return fmt.Errorf("%s has %d of its %d new instances", g.Name, len(have), group.Desired)
			}
		}
		return nil
	})
}
