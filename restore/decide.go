package restore

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Way is a command that leads on from where a run stands, with what it costs.
type Way = runs.Way

// Cost is what a run does to the running cluster.
type Cost = runs.Cost

// state returns what the survey shows, for package runs to judge.
func (s *survey) state() runs.State {
	return runs.State{History: s.History, Now: time.Now(), Volumes: s.Inventory.Volumes, Groups: s.Groups, Serves: s.serves}
}

// decide returns what a request means, or its refusal. It asks etcd and lists
// the sets only where that can change the answer.
func (s *survey) decide(ctx context.Context, request runs.Request, probe *health.Probe) (runs.Decision, error) {
	if probe != nil && !s.serves && s.state().MayServe() {
		s.serves = probe.Serves(ctx, kops.MainEtcd)
	}
	state := s.state()
	decision := runs.Decide(state, request)
	if decision.Action == runs.Verify && request.Command != runs.Resume {
		state.Break = s.newestBreak(ctx)
		decision = runs.Decide(state, request)
	}
	if decision.Action == runs.Refuse && s.History.Unfinished() != nil {
		// A run that is alive needs no way on.
		if _, err := lock.Free(ctx, s.store, lock.Cluster, waitingFor(s.cluster)); err != nil {
			return decision, err
		}
	}
	return decision, decision.Err()
}

func (s *survey) newestBreak(ctx context.Context) runs.Break {
	sets, _ := snapshot.List(ctx, s.cluster) // a verification does not need them
	if i := slices.IndexFunc(sets, func(set *snapshot.Set) bool { return set.Break != "" }); i >= 0 {
		return runs.Break{Set: sets[i].ID, Reason: sets[i].Break, Time: sets[i].Time}
	}
	return runs.Break{}
}

// standing says where a run that this process has worked on stands. The survey
// is older than that work, so it goes by the journal alone.
func (s *survey) standing(j *journal.Journal) runs.Decision {
	history := slices.Clone(s.History)
	if i := slices.Index(history, j); i >= 0 {
		history = history[:i]
	}
	return runs.Decide(runs.State{History: append(history, j), Now: time.Now()}, runs.Request{Command: runs.Look})
}
