package doctor

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/salvage"
	"github.com/lifeboat/lifeboat/snapshot"
)

// findRemains gathers what there is to restore from. A cluster with nothing wrong is spared the listing of its backups.
func (s *examination) findRemains(ctx context.Context) {
	s.remains = salvage.Remains{
		Inventory: s.Inventory, Sets: s.sets, Journals: s.Journals, Serves: s.Serving[kops.MainEtcd],
		CanRebuild: s.CanRebuild(),
	}
	if s.Kops == nil {
		return
	}
	if len(check.Failures(s.Checks)) > 0 || len(s.blankVolumes) > 0 || s.selection.Break != "" {
		s.remains.Backups, _ = s.Kops.ListBackups(ctx, kops.MainEtcd) // without them, the sets are still offered
	}
}

// better returns the source to restore in place of the last good set, if there is one.
// A backup that may hold the damage is that only where there is no set.
func (s *examination) better() (salvage.Option, bool) {
	set := s.lastGood()
	if options := s.remains.Newer(set); len(options) > 0 && (options[0].Certain || set == nil) {
		return options[0], true
	}
	return salvage.Option{}, false
}

// alternatives returns a sentence or two, each after a space, for whatever loses less than set.
func (s *examination) alternatives(set *snapshot.Set) string {
	var text string
	for _, option := range s.remains.Newer(set) {
		text += " " + option.String()
	}
	return text
}
