package sandbox

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// mount is a volume on a master, and the etcd member that runs on it. It is guarded by the cluster's lock.
type mount struct {
	seat
	machine   *machine
	volumeID  string
	disk      engine.Disk
	process   engine.Member // nil until started
	idle      string        // why it will not start
	joining   bool          // it was blank and has been added back
	serves    bool          // a write through it has succeeded
	listening bool          // its ports are open
}

// Prefer makes the given volumes win the toss-up whenever a master finds several for one etcd cluster.
func (c *Cluster) Prefer(volumeIDs ...string) { c.change(func() { c.preferred = volumeIDs }) }

// searching reports whether a machine looks for volumes. etcd-manager stops once it has one; protokube never does.
func (c *Cluster) searching(m *machine) bool {
	return m.booted && m.master != "" && (c.spec.Kops.protokube() || len(m.mounts) < len(c.spec.Etcd))
}

// mountVolumes takes, for each etcd cluster that a master lacks, the first matching volume that attaches.
func (c *Cluster) mountVolumes(m *machine, all []fakeaws.Volume) {
	var volumes []fakeaws.Volume
	for _, v := range all {
		if v.Zone == m.Zone && v.State == "available" && len(c.spec.mounterSeats(v.Tags)) > 0 {
			volumes = append(volumes, v)
		}
	}
	slices.SortFunc(volumes, func(a, b fakeaws.Volume) int { return cmp.Compare(c.draw(m.ID+a.ID), c.draw(m.ID+b.ID)) })
	favourites := slices.DeleteFunc(slices.Clone(volumes), func(v fakeaws.Volume) bool { return !slices.Contains(c.preferred, v.ID) })
	for _, v := range append(favourites, volumes...) {
		for _, at := range c.spec.mounterSeats(v.Tags) {
			if m.mounts[at.etcd] == nil {
				c.attach(m, v, at)
			}
		}
	}
}

func (c *Cluster) attach(m *machine, v fakeaws.Volume, at seat) {
	if !c.spec.mayAttach(v.Tags) {
		c.log(m, fmt.Sprintf("Error attaching volume %q: UnauthorizedOperation", v.ID))
		return
	}
	if c.EC2.Attach(v.ID, m.ID, fmt.Sprintf("/dev/xvd%c", 'u'+len(m.mounts))) != nil {
		return // another master was quicker
	}
	m.mounts[at.etcd] = &mount{seat: at, machine: m, volumeID: v.ID, disk: c.disks.of(v.ID)}
	if e := c.etcd[at.etcd]; e != nil {
		e.newPeer = true
	}
	c.log(m, fmt.Sprintf("mounted %s for etcd %s on /mnt/master-%[1]s", v.ID, at.etcd))
}

// volumeTorn stops the member whose volume was detached by force. Its master does not look for another.
func (c *Cluster) volumeTorn(volumeID string) {
	c.change(func() {
		for _, m := range c.mounts("") {
			if m.volumeID == volumeID {
				c.stopMember(m)
				m.idle, m.disk = "its volume was detached", c.disks.engine.NewDisk()
			}
		}
	})
}

// mounts returns the mounts of one etcd cluster, or of all for "".
func (c *Cluster) mounts(etcd string) []*mount {
	var all []*mount
	for _, m := range c.machines {
		for _, name := range c.spec.Etcd {
			if mount := m.mounts[name]; mount != nil && (etcd == "" || etcd == name) {
				all = append(all, mount)
			}
		}
	}
	return all
}

// started returns those of mounts on which etcd runs.
func (c *Cluster) started(etcd string) []*mount {
	return slices.DeleteFunc(c.mounts(etcd), func(m *mount) bool { return m.process == nil })
}
