package doctor

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/salvage"
	"github.com/lifeboat/lifeboat/snapshot"
)

// findRemains gathers what there is to restore from. A cluster with nothing wrong is spared the listing of its backups.
func (s *examination) findRemains(ctx context.Context) {
	s.remains = salvage.Remains{
		Inventory: s.Inventory, Sets: s.sets, History: s.History, Serves: s.Serving[kops.MainEtcd],
		Workers: slices.ContainsFunc(s.Current(masters.RoleNode), masters.Instance.Running),
	}
	if s.Kops == nil {
		return
	}
	s.remains.EtcdVersion = s.Kops.Spec.Etcd(kops.MainEtcd).Version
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

// rebuilds reports whether the restore of a set should be a rebuild. That reads the
// snapshots, so it is put into a command only for a set that has been read before.
func (s *examination) rebuilds(set *snapshot.Set) bool {
	return set.Verdict != snapshot.Unread && s.remains.WhyRebuild() != ""
}

// alternatives returns a sentence or two, each after a space, for whatever loses less than set.
func (s *examination) alternatives(set *snapshot.Set) string {
	var text string
	if set != nil && s.rebuilds(set) {
		text = " With --rebuild the workers' watches catch up by themselves."
	} else if why := s.remains.WhyRebuild(); set != nil && why != "" {
		text = " " + why
	}
	for _, option := range s.remains.Newer(set) {
		text += " " + option.String()
	}
	return text
}
