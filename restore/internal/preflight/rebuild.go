package preflight

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/snapshot"
)

// rebuiltSet guards the choice of a rebuild's data.
func (s Subject) rebuiltSet(ctx context.Context) []check.Result {
	switch {
	case s.Source != nil:
		return append(s.pendingSnapshots(), crossedBreak(s.Selection, s.Source, s.Journal.Selector.IsLatest())...)
	case s.Rebuild.TakesLatestSet():
		return s.latestSetsBreak(ctx)
	}
	survey, _ := reader.NewSurvey(ctx, s.State) // The rebuild has listed the sets.
	return s.Rebuild.AcrossBreak(survey.Copies())
}

// pendingSnapshots fails for a snapshot that a rebuild would pass over, although it may hold the last writes.
func (s Subject) pendingSnapshots() (found []check.Result) {
	for _, snap := range s.Source.Set.Snapshots {
		if snap.State == string(types.SnapshotStatePending) && !slices.Contains(s.Source.LeaveOut, snap.Member) {
			found = append(found, unusable(snap))
		}
	}
	return found
}

func (s Subject) latestSetsBreak(ctx context.Context) []check.Result {
	selection, err := snapshot.Select(ctx, s.Cluster, snapshot.Latest, time.Time{})
	if err != nil {
		return []check.Result{notChecked(check.Set, "the latest set", err)}
	}
	latest := &placement.Source{Set: selection.Set}
	if latest.Set.Verdict == snapshot.Unread {
		if latest.Proof, err = snapshot.Read(ctx, s.Cluster, latest.Set); err != nil {
			return []check.Result{notChecked(check.Set, "the latest set", err)}
		}
	}
	return crossedBreak(selection, latest, true)
}

func (s Subject) fit() []check.Result {
	if s.Rebuild == nil {
		return nil
	}
	return check.Or(s.Rebuild.Misfits(), check.Passed(check.Fit, "the data fits the members' etcd, quota and volumes"))
}
