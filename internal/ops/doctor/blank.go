package doctor

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// findBlank finds etcd clusters that wait for ever on empty volumes.
func (s *examination) findBlank(ctx context.Context) {
	if err := cmp.Or(s.InventoryErr, s.KopsErr); err != nil {
		s.blank = health.NotChecked(check.BlankVolumes, err)
		return
	}
	s.blankVolumes = map[string]bool{}
	fromNoSnapshot := func(v volumes.Volume) bool { return v.SnapshotID == "" }
	isBlank := func(v volumes.Volume) bool { return s.survey.Blank(v, time.Now()) }
	for _, name := range s.Etcds() {
		if s.Serving[name] || !s.lacksQuorumWithout(name, s.volumesThat(name, fromNoSnapshot)) {
			continue
		}
		err := s.survey.ReadRuns(ctx, name)
		if errors.Is(err, store.ErrNotFound) { // with no marker etcd-manager starts afresh
			continue
		} else if err != nil {
			s.blank = append(s.blank, health.NotChecked(check.BlankVolumes, err)...)
			continue
		}
		if blank := s.volumesThat(name, isBlank); s.lacksQuorumWithout(name, blank) {
			s.blank = append(s.blank, blankResult(name, blank))
			for _, v := range blank {
				s.blankVolumes[v.ID] = true
			}
		}
	}
	s.blank = check.Or(s.blank, check.Passed(check.BlankVolumes, "no etcd cluster waits on blank volumes"))
}

func (s *examination) lacksQuorumWithout(name string, blank []volumes.Volume) bool {
	return len(blank) > 0 && s.Count(name, s.hasVolume)-len(blank) < s.Majority(name)
}

// volumesThat returns, one for each member of an etcd cluster, the volumes in use that match.
func (s *examination) volumesThat(etcd string, match func(volumes.Volume) bool) (found []volumes.Volume) {
	for _, member := range s.Members(etcd) {
		if v, certain := s.VolumeOf(member, ""); certain && match(v) {
			found = append(found, v)
		}
	}
	return found
}

func blankResult(name string, blank []volumes.Volume) check.Result {
	ids := lists.Map(blank, func(v volumes.Volume) string { return v.ID })
	return check.Failed(check.BlankVolumes, "etcd cluster %s is on blank volumes, made %s ago: %s", name, text.Age(blank[0].Created), strings.Join(ids, ", ")).On(name).
		WithFix(`Restore. In etcd's log, "attachment point already in use" is harmless.`)
}
