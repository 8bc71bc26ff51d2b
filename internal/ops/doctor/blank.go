package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// findBlank finds etcd clusters that wait for ever on empty volumes. AWS does not
// say that a volume is empty, but one is if it was made from no snapshot and
// etcd has not run since.
func (s *examination) findBlank(ctx context.Context) {
	if err := cmp.Or(s.InventoryErr, s.KopsErr); err != nil {
		s.blank = notChecked(checkBlank, err)
		return
	}
	s.blankVolumes = map[string]bool{}
	for _, name := range s.Etcds() {
		if s.Serving[name] || !s.lacksQuorumWithout(name, s.madeEmptyAfter(name, time.Time{})) {
			continue
		}
		ran, err := s.Kops.LastRan(ctx, name)
		if errors.Is(err, store.ErrNotFound) { // with no marker etcd-manager starts afresh
			continue
		} else if err != nil {
			s.blank = append(s.blank, notChecked(checkBlank, err)...)
			continue
		}
		if blank := s.madeEmptyAfter(name, ran); s.lacksQuorumWithout(name, blank) {
			s.blank = append(s.blank, blankResult(name, blank))
			for _, v := range blank {
				s.blankVolumes[v.ID] = true
			}
		}
	}
	s.blank = check.Or(s.blank, check.Passed(checkBlank, "no etcd cluster waits on blank volumes"))
}

func (s *examination) lacksQuorumWithout(name string, blank []volumes.Volume) bool {
	return len(blank) > 0 && s.count(name, s.hasVolume)-len(blank) < s.majority(name)
}

// madeEmptyAfter returns, one for each member, the volumes in use that were made empty after a time.
func (s *examination) madeEmptyAfter(name string, after time.Time) []volumes.Volume {
	var found []volumes.Volume
	for _, member := range s.Members(name) {
		v, ok := s.VolumeOf(member, "")
		heldData := slices.ContainsFunc(s.readings(v), func(one snapshot.Snapshot) bool { return one.Verdict == snapshot.Sound })
		if ok && v.SnapshotID == "" && v.Created.After(after) && !heldData {
			found = append(found, v)
		}
	}
	return found
}

func blankResult(name string, blank []volumes.Volume) check.Result {
	ids := lists.Map(blank, func(v volumes.Volume) string { return v.ID })
	return check.Failed(checkBlank, "etcd cluster %s is on blank volumes (%s, made %s ago from no snapshot), while the kops state store says that it exists; "+
		"so etcd-manager never starts etcd, and the API server is refused on ports 4001 and 4002",
		name, strings.Join(ids, ", "), text.Age(blank[0].Created)).On(name).
		WithFix(`Restore a set. In %s, "etcd has 0 members registered" confirms it, and "attachment point already in use" is harmless.`, etcd.Log(name))
}
