//go:build e2e

package timeline_test

import (
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
)

var seed = flag.Uint64("seed", 1, "the seed of the writes in TestE2EEveryReachableRevisionIsExact")

func TestE2EEveryReachableRevisionIsExact(t *testing.T) {
	for i, minor := range []string{"3.5", "3.6"} {
		t.Run(minor, func(t *testing.T) {
			t.Parallel()
			s := &story{
				cluster: newCluster(t, minor),
				random:  rand.New(rand.NewPCG(*seed, uint64(i))),
				now:     time.Date(2026, 1, 2, 14, 0, 0, 0, time.UTC),
				past:    past{states: map[int64]map[string]string{}, times: map[int64]time.Time{}},
				volumes: "first",
			}
			s.record()

			// A backup from before the first write, and a set whose tail is lost.
			s.backUp()
			s.write(15)
			s.compact()
			s.takeSetWithLostTail("early")
			s.compact()

			// The log that follows is purged, which leaves a gap.
			s.rotate()
			s.compact()
			s.rotate()
			s.write(2)
			s.backUp()
			s.compact()
			s.write(10)
			s.compact()
			s.rotate()
			s.restart()
			s.compact()
			chosen := s.takeSet("chosen")

			// Two restores of one set make two histories with the same indexes and terms.
			s.restore(chosen, "second")
			s.write(8)
			s.backUp()
			s.compact()
			abandoned := s.takeSet("abandoned")
			s.write(20)
			lost := s.now.Add(-5 * time.Second)
			s.restore(chosen, "third")
			s.write(20)
			s.compact()
			s.write(5)
			last := s.takeSet("last")
			s.stop(s.members...)

			s.checkRevisions(last)
			s.checkTimes(last, last.past, chosen.Time.Add(-20*time.Second), last.Time.Add(-15*time.Second), s.sets[0].Time.Add(-5*time.Second))
			s.checkTimes(last, abandoned.past, abandoned.Time.Add(-4*time.Second))
			s.checkRefused(last, timeline.Moment{At: lost})
			s.checkRefused(last, timeline.Moment{At: s.sets[0].Time.Add(9 * time.Second)})
		})
	}
}

// reachable returns the revisions that the copies of a history hold between them:
// each set's own, and those from every database that its log, or a chain of logs, goes back to.
func (p past) reachable() map[int64]bool {
	revisions := map[int64]bool{}
	for i, set := range p.copies {
		if set.logStart == 0 {
			continue
		}
		start, from := set.logStart, set.compacted
		for _, earlier := range slices.Backward(p.copies[:i]) {
			if earlier.index < start {
				break
			}
			from = earlier.compacted
			if earlier.logStart != 0 {
				start = min(start, earlier.logStart)
			}
		}
		for revision := max(from, 1); revision <= set.revision; revision++ {
			revisions[revision] = true
		}
	}
	return revisions
}

// checkRevisions opens timelines until every reachable revision has been compared, and asks for those on both sides of each gap.
func (s *story) checkRevisions(named takenSet) {
	reachable := named.past.reachable()
	left := maps.Clone(reachable)
	for len(left) > 0 {
		wanted := slices.Max(slices.Collect(maps.Keys(left)))
		found, point, err := s.copies(named).Open(s.ctx, timeline.Moment{Revision: wanted})
		if err != nil || point.Revision != wanted {
			s.t.Fatalf("revision %d: got %d, %v", wanted, point.Revision, err)
		}
		s.t.Logf("revisions %d to %d are from %s and the log of %s", found.First().Revision, found.Last().Revision, found.Base, found.Name)
		for revision := found.First().Revision; revision <= found.Last().Revision; revision++ {
			if diff := cmp.Diff(named.past.states[revision], contents(s.t, found.At(revision))); diff != "" || !reachable[revision] {
				s.t.Fatalf("revision %d, which is reachable: %t\n%s", revision, reachable[revision], diff)
			}
			delete(left, revision)
		}
		found.Close()
	}
	refused := 0
	for revision := int64(1); revision <= named.past.newest+1; revision++ {
		if !reachable[revision] && (reachable[revision-1] || reachable[revision+1]) {
			s.checkRefused(named, timeline.Moment{Revision: revision})
			refused++
		}
	}
	if refused < 3 {
		s.t.Error("the story has no gap")
	}
	s.t.Logf("%d of %d revisions are reachable", len(reachable), named.past.newest)
}

func (s *story) checkRefused(named takenSet, m timeline.Moment) {
	_, point, err := s.copies(named).Open(s.ctx, m)
	refusal, ok := errors.AsType[*timeline.UnreachableError](err)
	if !ok {
		s.t.Fatalf("%s: got revision %d, %v", m, point.Revision, err)
	}
	if refusal.Earlier == nil || refusal.Later == nil && m.Revision <= named.past.newest {
		s.t.Errorf("%s: the nearest are %v and %v", m, refusal.Earlier, refusal.Later)
	}
}

// checkTimes holds a time to its promise: every write from ten seconds or more before it, and none from after it.
func (s *story) checkTimes(named takenSet, truth past, times ...time.Time) {
	for _, at := range times {
		found, point, err := s.copies(named).Open(s.ctx, timeline.Moment{At: at})
		if err != nil {
			s.t.Fatalf("%s: %v", at, err)
		}
		written, next := truth.times[point.Revision], truth.times[point.Revision+1]
		if written.After(at) || at.Sub(next) >= timeline.MaxLoss {
			s.t.Errorf("%s: got revision %d, of %s; the next is of %s", at, point.Revision, written, next)
		}
		if diff := cmp.Diff(truth.states[point.Revision], contents(s.t, found.At(point.Revision))); diff != "" {
			s.t.Errorf("%s:\n%s", at, diff)
		}
		found.Close()
	}
}
