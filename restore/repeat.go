package restore

import (
	"context"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// repeat plans for a command that names a run which has made all its changes.
// That only verifies. After a second disaster the operator must mean more, and
// a verification that passes would look like a restore, so it is refused.
func (s *survey) repeat(ctx context.Context, j *journal.Journal, options Options) (*Plan, error) {
	plan, err := s.resume(ctx, j, options)
	if err != nil {
		return nil, err
	}
	if mishap := s.mishapSince(ctx, j); mishap != "" {
		return nil, failure.Refused("%s has done this already, so repeating it would change nothing; but since then %s", j.ID, mishap).
			Next("To do it all once more, read the plan that %s prints.", again(j))
	}
	return plan, nil
}

// mishapSince says what shows that the cluster has lost what a run gave it, or is "".
func (s *survey) mishapSince(ctx context.Context, j *journal.Journal) string {
	for _, p := range j.Placements {
		if v, _ := s.Volume(p.Volume); v.Status != volumes.Live {
			return fmt.Sprintf("%s has lost volume %s", p.Member, p.Volume)
		}
	}
	sets, _ := snapshot.List(ctx, s.cluster) // a verification does not need them
	if i := slices.IndexFunc(sets, func(set *snapshot.Set) bool { return set.Break != "" && set.Time.After(j.Ended) }); i >= 0 {
		return fmt.Sprintf("%s, as set %s shows", sets[i].Break, sets[i].ID)
	}
	return ""
}

// again returns the command that plans a finished run anew, in backticks.
func again(j *journal.Journal) string {
	if j.Kind == journal.Rollback {
		return "`lifeboat rollback --again`"
	}
	return "`lifeboat restore " + j.Set + " --again`"
}
