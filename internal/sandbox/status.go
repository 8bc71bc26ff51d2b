package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// MemberState says how a member is doing.
type MemberState string

// The states of a member.
const (
	Down    MemberState = "down"    // no master holds a volume for it
	Idle    MemberState = "idle"    // a master holds one, but has not started etcd on it
	Waiting MemberState = "waiting" // it runs, and no member serves
	Wedged  MemberState = "wedged"  // it runs but takes no writes, while others serve
	Serving MemberState = "serving"
)

// Member is the truth about one etcd member.
type Member struct {
	Etcd, Name string
	State      MemberState
	Reason     string // why it does not serve, if a master holds it
	VolumeID   string
	InstanceID string
	Endpoint   string // with real etcd, a URL that stays the same from master to master
}

// Members tries a write through every member and reports on each, etcd cluster by etcd cluster. A real member
// that is still catching up looks wedged for that moment.
func (c *Cluster) Members(ctx context.Context) []Member {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	members, processes := c.listMembers()
	var probes sync.WaitGroup
	for i, process := range processes {
		probes.Go(func() {
			if process == nil {
				return
			}
			if err := process.Probe(ctx); err != nil {
				members[i].Reason = err.Error()
			} else {
				members[i].State = Serving
			}
		})
	}
	probes.Wait()
	for i, m := range members {
		if m.State == Waiting && slices.ContainsFunc(members, func(o Member) bool { return o.Etcd == m.Etcd && o.State == Serving }) {
			members[i].State = Wedged
		}
	}
	return members
}

func (c *Cluster) listMembers() (members []Member, processes []engine.Member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, at := range c.spec.seats() {
		member, process := Member{Etcd: at.etcd, Name: at.member, State: Down, Endpoint: c.etcdEndpoints[at]}, engine.Member(nil)
		for _, m := range c.mounts(at.etcd) {
			if m.seat == at && process == nil {
				member.VolumeID, member.InstanceID, member.State, process = m.volumeID, m.machine.ID, Waiting, m.process
				if member.Reason = ""; process == nil {
					member.State, member.Reason = Idle, cmp.Or(m.idle, "its volume is blank")
				}
			}
		}
		members, processes = append(members, member), append(processes, process)
	}
	return members, processes
}

// InState returns the members in a state, each as etcd/name, such as main/a.
func (c *Cluster) InState(ctx context.Context, state MemberState) []string {
	var names []string
	for _, m := range c.Members(ctx) {
		if m.State == state {
			names = append(names, m.Etcd+"/"+m.Name)
		}
	}
	return names
}

// Healthy returns nil if every member serves, every machine's Node is Ready and the API is up.
func (c *Cluster) Healthy(ctx context.Context) error {
	if err := c.machinesReady(); err != nil {
		return err
	}
	for _, m := range c.Members(ctx) {
		if m.State != Serving {
			return fmt.Errorf("member %s/%s is %s", m.Etcd, m.Name, m.State)
		}
	}
	if c.upstream != nil {
		return c.upstream.Ready(ctx)
	}
	return nil
}

// WaitHealthy waits until Healthy. Give it a deadline: in a synctest bubble it would otherwise spin for ever.
func (c *Cluster) WaitHealthy(ctx context.Context) error {
	return waitFor(ctx, func() error { return c.Healthy(ctx) })
}

func (c *Cluster) machinesReady() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.machines {
		if instance, _ := c.EC2.Instances.Get(m.ID); instance.State != "running" || strings.HasPrefix(instance.Lifecycle, "Terminating") {
			return fmt.Errorf("%s of %s is shutting down", m.ID, m.Group)
		}
		if m.node != nodeReady {
			return fmt.Errorf("%s of %s is not Ready (console: %q)", m.ID, m.Group, m.console)
		}
	}
	if c.HostedZone != "" && !c.dnsStuck && !slices.Equal(c.announced, c.apiAddresses()) {
		return errors.New("api.internal is not up to date")
	}
	return nil
}

// Instances returns the running instances of a group.
func (c *Cluster) Instances(g Group) []fakeaws.Instance {
	return slices.DeleteFunc(c.EC2.Instances.All(), func(i fakeaws.Instance) bool { return i.Group != g.Name || i.State != "running" })
}

// Volumes returns the volumes that the cluster's mounter would take, attached or not.
func (c *Cluster) Volumes() []fakeaws.Volume {
	spec := c.Spec()
	return slices.DeleteFunc(c.EC2.Volumes.All(), func(v fakeaws.Volume) bool { return len(spec.mounterSeats(v.Tags)) == 0 })
}

// Duplicates describes each member for which several volumes answer, to etcd-manager, to protokube or to kops.
func (c *Cluster) Duplicates() []string {
	spec, volumes := c.Spec(), c.EC2.Volumes.All()
	var found []string
	for _, at := range spec.seats() {
		answers := map[string][]string{}
		for _, v := range volumes {
			for reader, matches := range map[string]bool{
				"etcd-manager": slices.Contains(spec.managerSeats(v.Tags), at),
				"protokube":    slices.Contains(spec.protokubeSeats(v.Tags), at),
				"kops":         spec.kopsFinds(v.Tags, at),
			} {
				if matches {
					answers[reader] = append(answers[reader], v.ID)
				}
			}
		}
		for reader, ids := range answers {
			if len(ids) > 1 {
				found = append(found, fmt.Sprintf("%s/%s: %s sees %s", at.etcd, at.member, reader, strings.Join(ids, ", ")))
			}
		}
	}
	slices.Sort(found)
	return found
}
