package steps

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// hookRetry is how long an instance may still wait on the hook before it is completed
// again. Auto Scaling may show the wait a moment before it takes the completion.
const hookRetry = 10 * time.Second

// hookState completes kops's termination hook, and no other.
type hookState struct {
	fleet *masters.Fleet
	tell  progress.Step

	mu sync.Mutex
	// hooks holds the termination hooks of each group that could be read.
	hooks map[string][]masters.Hook
	// next holds when each instance's hook may be completed again.
	next map[string]time.Time
	// warned holds the instances that the operator has been warned of.
	warned sync.Map
}

// kopsHooks reads the groups' hooks ahead of the outage.
func (r *Run) kopsHooks(ctx context.Context, groups []journal.Group) *hookState {
	h := &hookState{fleet: r.Cluster.Fleet, tell: r.tell(), hooks: map[string][]masters.Hook{}, next: map[string]time.Time{}}
	_ = wait.Each(groups, func(_ int, g journal.Group) error {
		if hooks, err := r.Cluster.Fleet.TerminationHooks(ctx, g.Name); err == nil {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.hooks[g.Name] = hooks
		}
		return nil
	})
	return h
}

func (h *hookState) complete(ctx context.Context, g masters.Group) error {
	hooks, known := h.hooks[g.Name]
	if known && !slices.ContainsFunc(hooks, func(hook masters.Hook) bool { return hook.Name == g.KopsHook() }) {
		return nil
	}
	for _, listed := range g.Instances {
		if listed.Lifecycle != waitingOnHook || !h.due(listed.Instance) {
			continue
		}
		err := h.fleet.CompleteKopsHook(ctx, g, listed.Instance)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if cloud.Denied(err) {
			h.postpone(listed.Instance, stopLimit)
		} else {
			h.postpone(listed.Instance, hookRetry)
		}
		if err != nil {
			h.warnOnce(listed.Instance, "%s may have to wait out kops's termination hook, about five minutes: %s", listed.Instance, cloud.Brief(err))
		}
	}
	return nil
}

func (h *hookState) due(instance string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !time.Now().Before(h.next[instance])
}

func (h *hookState) postpone(instance string, by time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.next[instance] = time.Now().Add(by)
}

func (h *hookState) warnOnce(instance, format string, args ...any) {
	if _, warned := h.warned.LoadOrStore(instance, true); !warned {
		h.tell.Warn(format, args...)
	}
}
