package sandbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// etcdCluster is what etcd-manager's controller remembers. It is guarded by the cluster's lock.
type etcdCluster struct {
	name      string
	newPeer   bool     // the control files are due to be read
	token     string   // of the etcd cluster that was created last
	founders  []string // its members that have yet to start for the first time
	restoring command
	backups   map[string][]engine.Pair
}

// startMembers applies the boot rules to every mounted volume.
func (c *Cluster) startMembers() {
	for _, name := range c.spec.Etcd {
		e, mounts := c.etcd[name], c.mounts(name)
		if len(mounts) == 0 {
			e.founders = nil
		}
		if len(mounts) >= c.spec.quorum() && (e.newPeer || allBlank(mounts)) {
			e.newPeer = false
			c.readControlFiles(e, mounts)
		}
		for _, m := range mounts {
			if slices.Contains(e.founders, m.member) {
				e.founders = slices.DeleteFunc(e.founders, func(name string) bool { return name == m.member })
				m.disk.SetState(c.state(name, e.token))
			}
			if m.process == nil && m.idle == "" {
				c.startMember(m)
			}
		}
	}
}

func allBlank(mounts []*mount) bool { return len(blank(mounts)) == len(mounts) }

func blank(mounts []*mount) []*mount {
	return slices.DeleteFunc(slices.Clone(mounts), func(m *mount) bool {
		_, formatted := m.disk.State()
		return formatted
	})
}

// readControlFiles decides, once a quorum of peers is present, whether their data is thrown away.
func (c *Cluster) readControlFiles(e *etcdCluster, mounts []*mount) {
	if c.spec.Kops.protokube() {
		if allBlank(mounts) {
			c.createEtcd(e, mounts, "etcd-cluster-token-"+e.name)
		}
		return
	}
	if _, exists := c.Account.Object(Bucket, c.MarkerKey(e.name)); !exists {
		c.createEtcd(e, mounts, c.newToken(e))
		c.put(controlPath(e.name)+markerFile, fmt.Sprintf(`{"timestamp":%d}`, time.Now().UnixNano()))
	}
	if queued, ok := c.oldestCommand(e.name); ok && queued != e.restoring {
		c.createEtcd(e, mounts, c.newToken(e))
		e.restoring = queued
	}
	if len(e.founders) == 0 && allBlank(mounts) {
		for _, m := range mounts {
			c.log(m.machine, "etcd-manager: etcd has 0 members registered; must issue restore-backup command to proceed")
			c.log(m.machine, fmt.Sprintf("kube-apiserver: dial tcp 127.0.0.1:%d: connect: connection refused", clientPorts[e.name]))
		}
	}
}

// newToken derives a token from the one before it, and so never repeats one.
func (c *Cluster) newToken(e *etcdCluster) string {
	return fmt.Sprintf("%016x", c.draw(e.name+e.token))
}

// createEtcd stops an etcd cluster and has all its members found an empty one.
func (c *Cluster) createEtcd(e *etcdCluster, mounts []*mount, token string) {
	for _, m := range mounts {
		c.stopMember(m)
		m.idle, m.joining = "", false
	}
	e.token, e.founders = token, slices.Clone(c.spec.Members)
}

func (c *Cluster) state(etcd, token string) engine.State {
	state := engine.State{Etcd: etcd, Token: token, Version: c.spec.EtcdVersion, Protokube: c.spec.Kops.protokube()}
	for _, member := range c.spec.Members {
		state.Nodes = append(state.Nodes, nodeName(etcd, member))
	}
	return state
}

// startMember starts etcd from the volume's own state. A blank volume waits.
func (c *Cluster) startMember(m *mount) {
	state, formatted := m.disk.State()
	node := nodeName(m.etcd, m.member)
	switch {
	case !formatted:
		return
	case !slices.Contains(state.Nodes, node):
		m.idle = fmt.Sprintf("%s is not among the nodes in its state file", node)
	case !c.spec.Kops.ships(state.Version):
		m.idle = fmt.Sprintf("unknown etcd version v%s: not found in [/opt/etcd-v%[1]s]", state.Version)
	default:
		process, err := c.disks.engine.Start(engine.Identity{
			Cluster: c.Name, Node: node, ClientPort: clientPorts[m.etcd], ClientsCA: c.EtcdCA(m.etcd), Joining: m.joining,
		}, m.disk)
		if err == nil {
			c.memberStarted(m, process)
			return
		}
		m.idle = err.Error()
	}
	c.log(m.machine, "etcd-manager: "+m.idle)
}

func (c *Cluster) memberStarted(m *mount, process engine.Member) {
	m.process = process
	c.openPorts(m)
	if m.etcd == "main" { // the data may not be what the kubelets last saw
		c.seeded = false
		for _, machine := range c.machines {
			machine.node = nodeUnknown
		}
	}
}

func (c *Cluster) stopMember(m *mount) {
	if m.process == nil {
		return
	}
	m.process.Stop()
	m.process, m.serves = nil, false
	if m.etcd == "main" && c.upstream != nil && len(c.started("main")) == 0 {
		c.upstream.Stop()
	}
}

// addBack lets a single blank member join a healthy quorum, as etcd-manager does. Before kops 1.36 it waits until
// someone has removed the old member.
func (c *Cluster) addBack(ctx context.Context, e *etcdCluster) error {
	c.mu.Lock()
	blanks, started := blank(c.mounts(e.name)), c.started(e.name)
	at := slices.IndexFunc(started, func(m *mount) bool { return m.serves })
	if c.spec.Kops.protokube() || len(blanks) != 1 || at < 0 || blanks[0].idle != "" {
		c.mu.Unlock()
		return nil
	}
	m, sponsor := blanks[0], started[at].process
	state, _ := started[at].disk.State()
	removesOld := c.spec.Kops.minor() >= 36
	c.mu.Unlock()

	if !removesOld && sponsor.Lists(ctx, nodeName(m.etcd, m.member)) {
		return nil
	}
	if err := sponsor.Replace(ctx, nodeName(m.etcd, m.member)); err != nil {
		return err
	}
	c.change(func() {
		m.disk.SetState(state)
		m.joining = true
	})
	return nil
}
