package sandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// electionTimeout is how long a member that has served before may take to answer, even on a loaded machine.
const electionTimeout = 15 * time.Second

// Store returns a member of an etcd cluster that serves, as the load balancer would find one.
func (c *Cluster) Store(ctx context.Context, etcd string) (engine.Store, error) {
	return c.servingMember(ctx, c.home(etcd))
}

func (c *Cluster) servingMember(ctx context.Context, etcd string) (engine.Member, error) {
	passes := func(limit time.Duration, check func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return check(ctx) == nil
	}
	proven, fresh := c.candidates(etcd)
	if len(proven) > 0 && passes(electionTimeout, func(ctx context.Context) error { return standin.Ping(ctx, proven[0]) }) {
		return proven[0], nil
	}
	// A wedged member can answer reads, so one that has never served must show that it takes writes.
	for _, m := range append(fresh, proven...) {
		if passes(probeTimeout, m.Probe) {
			return m, nil
		}
	}
	return nil, fmt.Errorf("etcd %s has no quorum", etcd)
}

// candidates returns the running members that have served and those that have not; none, if too few run.
func (c *Cluster) candidates(etcd string) (proven, fresh []engine.Member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	started := c.started(etcd)
	if len(started) < c.spec.quorum() {
		return nil, nil
	}
	for _, m := range started {
		if m.serves {
			proven = append(proven, m.process)
		} else {
			fresh = append(fresh, m.process)
		}
	}
	return proven, fresh
}
