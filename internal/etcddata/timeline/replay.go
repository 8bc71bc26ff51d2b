package timeline

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// stretch is how many entries are replayed between two looks at whether the moment has been passed.
	stretch = 500
	// The replay goes on for this many stretches past the moment, so that the clock
	// has readings on both sides of it and no run of wrong times ends it early.
	stretchesPast = 3
	// batchSize bounds the bytes of log that are decoded at once. Two batches are in memory.
	batchSize = 8 << 20
)

// replay applies the chain to a base: all of it, or as much as it takes to get past a moment that is not zero.
func (j *joiner) replay(ctx context.Context, b *base, until Moment) (*Timeline, error) {
	set := j.copies.Sets[j.target]
	t := &Timeline{Etcd: b.etcd, Name: set.Name, Base: b.name, Limited: j.limited, end: set.Time, oldest: j.oldest}
	// The report keeps the base's problems. A backup's does not say whose data it is.
	if member := j.logs[j.target][0].Report; b.set < 0 {
		t.Report.Etcd, t.Report.Member = member.Etcd, member.Member
		t.Report.EtcdVersion, t.Report.Token = member.EtcdVersion, member.Token
	}
	if b.set != j.target {
		j.copies.Step.Say("replaying the log from %s to set %s", b.name, set.Name)
	}
	_, revision := t.Revisions()
	// The tail of the named set is what a restore would serve, but that of an older one may since have been overwritten.
	last := j.Last.Index
	if j.target > 0 {
		last = j.committed
	}
	index, err := j.apply(ctx, t, last, until)
	if err != nil {
		return t, err
	}
	t.unreplayed = int64(max(j.Last.Index, index) - index)
	return t, t.setClock(ctx, clock.Anchor{Revision: revision, Time: b.time})
}

// apply replays entries up to the index last, or until it is past a moment. It returns the index that it reached.
func (j *joiner) apply(ctx context.Context, t *Timeline, last uint64, until Moment) (uint64, error) {
	start := t.Origin.Applied
	batchEnd := func(after uint64) uint64 {
		stretchEnd := after + stretch - (after-start)%stretch
		return j.Within(after, min(stretchEnd, last), batchSize)
	}
	index, next := start, batchEnd(start)
	loaded, loadErr := j.Requests(index, next)
	for past := 0; index < last && past < stretchesPast; {
		if loadErr != nil {
			return index, loadErr
		}
		requests := loaded
		index, next = next, batchEnd(next)
		// etcd applies on one core. Another decodes the next batch, whose error counts only if that batch is needed.
		var err error
		wait.Together(func() { err = t.Replay(ctx, requests) }, func() { loaded, loadErr = j.Requests(index, next) })
		switch {
		case err != nil:
			return index, err
		case (index-start)%stretch != 0:
		case j.isPast(t, index, until):
			past++
		default:
			past = 0
		}
	}
	return index, nil
}

func (j *joiner) isPast(t *Timeline, index uint64, m Moment) bool {
	if m.Revision != 0 {
		_, newest := t.Revisions()
		return newest > m.Revision
	}
	return !m.At.IsZero() && clock.TimeOf(j.BackFrom(index)).After(m.At.Add(time.Minute))
}
