package doctor

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
)

// examination is the cluster as it was found, and what doctor's checks have in common.
type examination struct {
	*health.Report
	cloudOnly bool

	// selection has no Set when none can be latest.
	selection snapshot.Selection
	survey    *reader.Survey
	setsErr   error
	// archiveErr says why no archive is known.
	archiveErr error
	// copies is the catalogue. best is the copy that loses least, and lastGood the set that does; either may be zero.
	copies         []catalogue.Copy
	best, lastGood catalogue.Copy

	// controls holds those of the etcd clusters that etcd-manager runs, where they can be read.
	controls []kops.Control
	// abrupt is set if a break in the sets is all that speaks for a restore.
	abrupt bool
	// blank holds the results of the check for blank volumes, and blankVolumes the ids that it found.
	blank        []check.Result
	blankVolumes map[string]bool
	// upgrade is nil unless a change keeps new masters from coming up.
	upgrade *failedUpgrade
}

func observe(ctx context.Context, cluster *open.View, options Options) (*examination, error) {
	progress.Of(cluster, "doctor").Say("examining %s", cluster.Name)
	found, access := cluster.Quiet().Read(ctx, 0), options.Access
	s := &examination{Report: &health.Report{State: found}, cloudOnly: access.CloudOnly}
	wait.Together(
		func() {
			found.Read(ctx, open.Everything)
			s.readControls(ctx)
		},
		func() { s.selectLatest(ctx) },
	)
	probe, err := health.New(ctx, cluster, access)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	s.Report = probe.Examine(ctx, found)
	s.survey, s.setsErr = reader.NewSurvey(ctx, found)
	if s.InventoryErr != nil && !cloud.Denied(s.InventoryErr) {
		return nil, s.InventoryErr
	}
	if s.InventoryErr == nil && len(s.Inventory.Volumes)+len(s.AllGroups)+len(s.Instances) == 0 && len(s.survey.Sets) == 0 {
		if _, err := cluster.Require(ctx); err != nil { // it words the wrong name, region or account
			return nil, err
		}
	}
	if s.Foreign {
		s.Nodes, s.Serving = nil, nil
	}
	s.survey.Serves = s.Serving[kops.MainEtcd]
	s.archiveErr = s.readArchives(ctx, options.Archive)
	s.findBlank(ctx)
	s.listCopies(ctx)
	return s, nil
}

// runState returns what the judgement of a run goes by.
func (s *examination) runState() runs.State {
	state := s.ForRuns()
	state.Serves = s.Serving[kops.MainEtcd]
	return state
}

func (s *examination) selectLatest(ctx context.Context) {
	if selection, err := snapshot.Select(ctx, s.Cluster, snapshot.Latest, time.Time{}); err == nil { // the survey has the error
		s.selection = *selection
	}
}
