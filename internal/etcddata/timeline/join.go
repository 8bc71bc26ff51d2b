package timeline

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
)

// joiner looks for a base for a chain. A database is large, so it goes by times
// and logs, and fetches one only when it expects it to be the one.
type joiner struct {
	*chain
	// bases lists the earlier sets and the backups, oldest first.
	bases func() []*base
	// damaged has the reports of the target's databases that are corrupt.
	damaged []*disk.Report
}

// join returns the timeline that reaches back to a moment, or as near to it as it can.
// It ends with a set, or soon after the moment until if that is not zero.
func (c Copies) join(ctx context.Context, target int, from, until Moment, maxLog int64) (t *Timeline, err error) {
	chain, err := newChain(ctx, c, target, maxLog)
	if err != nil {
		return nil, err
	}
	j := &joiner{chain: chain}
	defer func() {
		if err = errors.Join(err, chain.close()); err != nil && t != nil {
			t.Close()
			t = nil
		}
	}()
	j.bases = sync.OnceValue(j.listBases)
	found, err := j.findBase(ctx, from)
	if err != nil {
		return nil, err
	}
	return j.replay(ctx, found, until)
}

// findBase returns the newest base that holds or precedes the moment, or else the oldest that the logs reach.
func (j *joiner) findBase(ctx context.Context, m Moment) (*base, error) {
	own := &base{name: j.copies.Sets[j.target].Name, time: j.copies.Sets[j.target].Time, set: j.target}
	for more := true; more; {
		deadline, compacted := j.discardedAt(m)
		if !compacted {
			if found, err := j.firstToJoin(ctx, []*base{own}); found != nil || err != nil {
				return found, err
			}
		}
		early := slices.DeleteFunc(slices.Clone(j.bases()), func(b *base) bool { return b.time.After(deadline) })
		slices.Reverse(early)
		if found, err := j.firstToJoin(ctx, early); found != nil || err != nil {
			return found, err
		}
		var err error
		if more, err = j.extend(ctx); err != nil {
			return nil, err
		}
	}
	found, err := j.firstToJoin(ctx, append(j.bases(), own))
	if found == nil && err == nil {
		err = &embedded.UnsoundError{Reports: j.damaged}
	}
	return found, err
}

// discardedAt reports whether a compaction may have discarded a moment, and
// returns a time by which a database still held it, or zero if none is known.
//
// Say the log runs from 10:00 to 10:30, with compactions at 10:10 and 10:20:
//
//	10:25  no compaction follows, so the set's own database still holds it
//	10:15  the one at 10:20 may have discarded it, so a base must be from before 10:15
//	09:50  the log does not show what was compacted then, so the same is assumed
func (j *joiner) discardedAt(m Moment) (deadline time.Time, compacted bool) {
	compactions := j.Compactions()
	first := slices.IndexFunc(compactions, func(c wal.Compaction) bool {
		if m.Revision != 0 {
			return c.Revision > m.Revision
		}
		after := clock.TimeOf(j.After(c.Index))
		return after.IsZero() || !after.Before(m.At.Add(-MaxLoss))
	})
	// Before the chain's first compaction there may have been others, unless it is the cluster's whole log.
	known := j.First() == 1 || len(compactions) > 0 && first != 0
	if m.Revision == 0 {
		began := clock.TimeOf(j.After(0))
		known = known || !began.IsZero() && began.Before(m.At.Add(-MaxLoss))
		deadline = m.At.Add(-clock.Margin)
	} else if known && first >= 0 {
		deadline = clock.TimeOf(j.BackFrom(compactions[first].Index))
	}
	if known && first < 0 {
		return j.copies.Sets[j.target].Time, false
	}
	return deadline, true
}

// firstToJoin returns the first of the bases that joins the chain, opened, or nil.
func (j *joiner) firstToJoin(ctx context.Context, bases []*base) (*base, error) {
	for _, b := range bases {
		if b.time.Before(j.start) || b.rejectedAt == j.First() || b.foreign {
			continue
		}
		if err := j.open(ctx, b); err != nil || b.etcd != nil {
			return b, err
		}
		b.rejectedAt = j.First()
	}
	return nil, nil
}
