package restore

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Way is a command that leads on from where a run stands, with what it costs.
type Way = runs.Way

// Cost is what a run does to the running cluster.
type Cost = runs.Cost

func (s *planner) forRuns() runs.State {
	state := s.ForRuns()
	state.Serves = s.serves
	return state
}

// decide returns what a request means, or its refusal. It asks etcd and lists
// the sets only where that can change the answer.
func (s *planner) decide(ctx context.Context, request runs.Request, probe *health.Probe) (runs.Decision, error) {
	if probe != nil && s.forRuns().MayServe() {
		s.health(ctx, probe)
	}
	state := s.forRuns()
	decision := runs.Decide(state, request)
	if decision.Action == runs.Verify && request.Command != runs.Resume {
		state.Break = s.newestBreak(ctx)
		if restored := decision.Run.Objects; len(restored) > 0 { // with no count, verification says what is wrong
			state.Objects, _ = probe.CountObjects(ctx, slices.Collect(maps.Keys(restored)))
		}
		decision = runs.Decide(state, request)
	}
	if decision.Action == runs.Refuse && s.Journals.Unfinished() != nil {
		// A run that is alive needs no way on.
		if _, err := lock.Free(ctx, s.Store, lock.Cluster, waitingFor(s.Cluster)); err != nil {
			return decision, err
		}
	}
	return decision, decision.Err()
}

func (s *planner) newestBreak(ctx context.Context) runs.Break {
	sets, _ := snapshot.List(ctx, s.Cluster) // a verification does not need them
	if i := slices.IndexFunc(sets, func(set *snapshot.Set) bool { return set.Break != "" }); i >= 0 {
		return runs.Break{Set: sets[i].ID, Reason: sets[i].Break, Time: sets[i].Time}
	}
	return runs.Break{}
}

// standing says where a run that this process has worked on stands. The cluster
// was read before that work, so it goes by the journal alone.
func (s *planner) standing(j *journal.Journal) runs.Decision {
	return runs.Decide(runs.State{Journals: append(s.Journals.Before(j), j), Now: time.Now()}, runs.Request{Command: runs.Look})
}
