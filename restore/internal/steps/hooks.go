package steps

import (
	"context"
	"slices"
	"sync"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// hookState completes kops's termination hook, and no other, once per instance.
type hookState struct {
	fleet *masters.Fleet
	tell  progress.Step

	mu sync.Mutex
	// hooks holds the termination hooks of each group that could be read.
	hooks map[string][]masters.Hook
	done  map[string]bool
}

// kopsHooks reads the groups' hooks ahead of the outage.
func (r *Run) kopsHooks(ctx context.Context) *hookState {
	h := &hookState{fleet: r.fleet, tell: r.tell(), hooks: map[string][]masters.Hook{}, done: map[string]bool{}}
	_ = wait.Each(r.Journal.Groups, func(_ int, g journal.Group) error {
		if hooks, err := r.fleet.TerminationHooks(ctx, g.Name); err == nil {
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
	for _, seat := range g.Seats {
		if seat.Lifecycle != waitingOnHook || !h.first(seat.Instance) {
			continue
		}
		if err := h.fleet.CompleteKopsHook(ctx, g, seat.Instance); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			h.tell.Warn("%s must wait out kops's termination hook, about five minutes: %s", seat.Instance, cloud.Brief(err))
		}
	}
	return nil
}

func (h *hookState) first(instance string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	done := h.done[instance]
	h.done[instance] = true
	return !done
}
