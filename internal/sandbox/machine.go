package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// Never is a delay that does not end.
const Never = 100 * 365 * 24 * time.Hour

// Boot says how long a machine takes, counted from its launch.
type Boot struct {
	Delay time.Duration // until it looks for volumes and may register its Node
	Ready time.Duration // until its Node may turn Ready
}

var defaultBoot = Boot{Delay: time.Second}

// machine is a running instance of one of the cluster's groups. All but Instance, group and master is guarded by
// the cluster's lock.
type machine struct {
	fakeaws.Instance
	group  Group
	master string // empty for a worker
	boot   Boot

	tried  bool // it has attempted to boot
	booted bool
	mounts map[string]*mount // by etcd cluster
	node   nodeState
	// registered reports that its kubelet has created its Node, which it does only once.
	registered bool
	silent     bool // its kubelet writes nothing
	console    []string
	stops      []func() // close its ports
}

// SetBoot sets the timing of the named masters, or of all, from their next launch on.
func (c *Cluster) SetBoot(boot Boot, masters ...string) {
	c.change(func() {
		for _, master := range c.spec.Members {
			if len(masters) == 0 || slices.Contains(masters, master) {
				c.boots[master] = boot
			}
		}
	})
}

// SetBootOrder makes the named masters boot one after another. Each waits for those before it and, if they hold
// a quorum, for their election. With no names, masters that are due together boot in a seeded order.
func (c *Cluster) SetBootOrder(masters ...string) { c.change(func() { c.order = masters }) }

func (c *Cluster) instanceStarted(i fakeaws.Instance) { c.change(func() { c.admit(i) }) }

func (c *Cluster) admit(i fakeaws.Instance) {
	known := slices.ContainsFunc(c.machines, func(m *machine) bool { return m.ID == i.ID })
	for _, g := range c.groups() {
		if g.Name == i.Group && !known {
			c.machines = append(c.machines, &machine{Instance: i, group: g, master: g.Master, boot: c.boots[g.Master], mounts: map[string]*mount{}})
			slices.SortFunc(c.machines, func(a, b *machine) int { return cmp.Compare(c.draw(a.ID), c.draw(b.ID)) })
		}
	}
}

func (c *Cluster) instanceStopped(i fakeaws.Instance) {
	var stops []func()
	c.change(func() {
		at := slices.IndexFunc(c.machines, func(m *machine) bool { return m.ID == i.ID })
		if at < 0 {
			return
		}
		m := c.machines[at]
		c.machines, stops = slices.Delete(c.machines, at, at+1), m.stops
		for _, mount := range m.mounts {
			c.stopMember(mount)
		}
	})
	for _, stop := range stops {
		stop()
	}
}

// bootDue boots the machines whose time has come, and has masters look for the volumes that they lack.
func (c *Cluster) bootDue() {
	volumes := sync.OnceValue(c.EC2.Volumes.All)
	for _, m := range c.machines {
		if !m.booted && !c.paused && time.Since(m.Launched) >= m.boot.Delay && !c.mustWait(m) {
			obstacle := c.obstacle(m)
			m.tried, m.booted = true, obstacle == ""
			c.log(m, cmp.Or(obstacle, "nodeup: success"))
		}
		if c.searching(m) {
			c.mountVolumes(m, volumes())
			c.startMembers() // at once, so that the next master in a boot order finds them running
		}
	}
}

// mustWait applies the boot order.
func (c *Cluster) mustWait(m *machine) bool {
	place := slices.Index(c.order, m.master)
	if place <= 0 {
		return false
	}
	for _, earlier := range c.order[:place] {
		if !slices.ContainsFunc(c.machines, func(o *machine) bool { return o.master == earlier && o.booted }) {
			return true
		}
	}
	for _, e := range c.etcd {
		if started := c.started(e.name); len(started) >= c.spec.quorum() && !slices.ContainsFunc(started, func(m *mount) bool { return m.serves }) {
			return true
		}
	}
	return false
}

const anywhere = "0.0.0.0/0"

// obstacle returns the console line of whatever keeps a machine from booting, or "".
func (c *Cluster) obstacle(m *machine) string {
	if table, ok := c.EC2.RouteTables.Get(c.RouteTables[m.SubnetID]); ok && !slices.ContainsFunc(table.Routes, c.leadsOut) {
		return "cloud-init: curl: (28) Failed to connect to artifacts.example.com port 443: Connection timed out"
	}
	if m.UserData != "" && !strings.Contains(m.UserData, binaryHash) {
		return "cloud-init: == Hash validation of nodeup failed. Retrying. =="
	}
	if profile, ok := c.Account.Profiles.Get(m.Profile); ok && len(profile.Roles) == 0 {
		return "nodeup: got error running nodeup (will retry in 30s): NoCredentialProviders: no valid providers in chain"
	}
	if reason := c.upgradeFault(m); reason != "" {
		return reason
	}
	if reason := c.runNodeup(m); reason != "" {
		return "nodeup: got error running nodeup (will retry in 30s): " + reason
	}
	if m.master == "" && slices.Contains(c.published(), placeholder) && time.Since(m.Launched) < age {
		return "kubelet: Unable to register node with API server: dial tcp " + placeholder + ":443: i/o timeout"
	}
	return ""
}

func (c *Cluster) leadsOut(route fakeaws.Route) bool {
	gateway, _ := c.EC2.NATGateways.Get(route.Target)
	return route.Destination == anywhere && !route.Blackhole && (!strings.HasPrefix(route.Target, "nat-") || gateway.State == "available")
}

// log adds a line to a machine's console output, unless it is there already.
func (c *Cluster) log(m *machine, line string) {
	if !slices.Contains(m.console, line) {
		m.console = append(m.console, line)
		c.EC2.Instances.Edit(m.ID, func(i *fakeaws.Instance) { i.Console += line + "\n" })
	}
}
