package restore

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// markBlank marks the volumes that a run replaces and that were blank when it began.
// No set is kept of those, so a volume counts as blank only where the kops state store can be read.
func (s *planner) markBlank(ctx context.Context, j *journal.Journal) {
	survey := s.survey(ctx)
	for i := range j.Replaced {
		old := &j.Replaced[i]
		if v, exists := s.Volume(old.Volume); exists && old.Serving && v.SnapshotID == "" && survey.ReadRuns(ctx, old.Etcd) == nil {
			old.Blank = survey.Blank(v, j.Started)
		}
	}
}

// downSince returns when the last volume of etcd main was made, if all of them are blank, and else the zero time.
func (s *planner) downSince(j *journal.Journal) (since time.Time) {
	for _, old := range j.Replaced {
		if old.Etcd != kops.MainEtcd {
			continue
		}
		v, _ := s.Volume(old.Volume)
		if !old.Blank || s.serves {
			return time.Time{}
		}
		if v.Created.After(since) {
			since = v.Created
		}
	}
	return since
}

// blankQuorums fails for each etcd cluster that a rollback would leave with too few volumes that hold data.
func blankQuorums(j, undone *journal.Journal) []check.Result {
	var found []check.Result
	for _, etcd := range j.Etcds() {
		var blank []string
		members, existing := 0, 0
		for _, p := range j.Placements {
			if p.Etcd != etcd {
				continue
			}
			members++
			if p.Existing {
				existing++
			}
			if slices.ContainsFunc(undone.Replaced, func(old journal.Replaced) bool { return old.Volume == p.Volume && old.Blank }) {
				blank = append(blank, p.Volume)
			}
		}
		if len(blank) > 0 && existing-len(blank) < kops.Majority(members) {
			found = append(found, check.Failed(check.OldVolumes, "etcd cluster %s would never start on the volumes that %s replaced, because too many are blank: %s",
				etcd, undone.ID, strings.Join(blank, ", ")).On(etcd).
				WithFix("Do not roll back. To get other data, restore another set: `lifeboat list`. If you know that these volumes hold data, pass --skip-check old-volumes:%s.", etcd))
		}
	}
	return found
}
