package sandbox

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// probeTimeout is how long a member has to show that it serves.
const probeTimeout = 2 * time.Second

// run moves the cluster's machines along until ctx ends. It sleeps while nothing is left to do. Otherwise it
// looks again ever less often, up to the mounters' one minute, so that simulated hours stay cheap.
func (c *Cluster) run(ctx context.Context) {
	for changed := time.Now(); ; {
		var due <-chan time.Time
		if wait, busy := c.nextLook(time.Since(changed)); busy {
			due = time.After(wait)
		}
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
			changed = time.Now()
		case <-due:
		}
		c.step(ctx)
	}
}

func (c *Cluster) nextLook(quiet time.Duration) (time.Duration, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wait := min(max(quiet/10, 50*time.Millisecond), time.Minute)
	busy := slices.ContainsFunc(c.mounts(""), func(m *mount) bool { return !m.serves })
	for _, m := range c.machines {
		busy = busy || m.node != nodeReady || c.searching(m)
		for _, delay := range []time.Duration{m.boot.Delay, m.boot.Ready} {
			if left := delay - time.Since(m.Launched); left > 0 {
				wait = min(wait, left)
			}
		}
	}
	return wait, busy || !c.seeded
}

// step does whatever the machines can do now. What fails is tried again in the next step.
func (c *Cluster) step(ctx context.Context) {
	c.mu.Lock()
	c.bootDue()
	c.startMembers()
	c.mu.Unlock()

	c.probeNewMembers(ctx)
	ctx, cancel := context.WithTimeout(ctx, 5*probeTimeout)
	defer cancel()
	for _, e := range c.etcd {
		_ = c.addBack(ctx, e)
	}
	_ = c.runKubernetes(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.updateDNS()
}

// probeNewMembers finds out which members have begun to serve, in etcd clusters where a quorum runs.
func (c *Cluster) probeNewMembers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout/2)
	defer cancel()
	var probes sync.WaitGroup
	defer probes.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.started("") {
		if process := m.process; !m.serves && len(c.started(m.etcd)) >= c.spec.quorum() {
			probes.Go(func() {
				if process.Probe(ctx) == nil {
					c.change(func() { m.serves = m.process == process })
				}
			})
		}
	}
}

// waitFor polls until problem returns nil. If ctx ends first, the error is the last problem.
func waitFor(ctx context.Context, problem func() error) error {
	for began := time.Now(); ; {
		err := problem()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(min(max(time.Since(began)/20, 20*time.Millisecond), 5*time.Second)):
		}
	}
}
