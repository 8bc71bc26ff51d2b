package timeline

import (
	"context"
	"errors"
	"slices"
)

// openRevision searches the first set's history from newer sets to older ones, across gaps.
func (c Copies) openRevision(ctx context.Context, m Moment) (*Timeline, Point, error) {
	refusal := &UnreachableError{Moment: m}
	for from, tries := 0, 0; from >= 0 && tries < maxTries; tries++ {
		target, err := c.nearestTo(ctx, from, m.Revision)
		if err != nil {
			return nil, Point{}, err
		}
		if target < 0 {
			break
		}
		if set := c.Sets[target]; set.Revision != 0 && set.Revision < m.Revision {
			refusal.Earlier = set.ending()
			break
		}
		t, err := c.joinFrom(ctx, target, m)
		if err != nil {
			return nil, Point{}, err
		}
		point, err := t.Find(m)
		unreachable, ok := errors.AsType[*UnreachableError](err)
		if !ok {
			return t, point, nil
		}
		t.Close()
		if unreachable.Later == nil {
			refusal.Earlier = unreachable.Earlier
			break
		}
		refusal.Later = unreachable.Later
		from = c.previous(t.oldest)
	}
	return nil, Point{}, refusal
}

// previous returns the index of the next older set of the same volumes, or -1.
func (c Copies) previous(index int) int {
	if i := slices.IndexFunc(c.Sets[index+1:], c.Sets[index].sharesVolume); i >= 0 {
		return index + 1 + i
	}
	return -1
}

// nearestTo returns the set, from one on, at which to look for a revision, or
// -1 if the first set's history does not go back to there. Volumes outlive their
// data when etcd-manager starts afresh, so the set must be of the same etcd cluster.
func (c Copies) nearestTo(ctx context.Context, from int, revision int64) (int, error) {
	for _, index := range slices.Compact([]int{c.oldestPast(from, revision), from}) {
		if index == 0 {
			return 0, nil
		}
		ours, err := c.Sets[0].clusterID(ctx)
		if err != nil {
			return 0, err
		}
		if theirs, err := c.Sets[index].clusterID(ctx); err != nil || theirs == ours && ours != 0 {
			return index, err
		}
	}
	return -1, nil
}

// oldestPast returns the oldest set, from one on, that was recorded to be well
// past a revision. A set's last revisions may never have been committed.
func (c Copies) oldestPast(index int, revision int64) int {
	const uncommitted = 1000
	for {
		previous := c.previous(index)
		if previous < 0 || c.Sets[previous].Revision-uncommitted < revision {
			return index
		}
		index = previous
	}
}

// clusterID returns zero if no member's log can be read.
func (s Set) clusterID(ctx context.Context) (uint64, error) {
	for _, member := range s.Members {
		log, err := member.KeepLog(ctx)
		if err != nil {
			return 0, err
		}
		if err := log.Close(); err != nil {
			return 0, err
		}
		if log.Log != nil {
			return log.ClusterID, nil
		}
	}
	return 0, nil
}
