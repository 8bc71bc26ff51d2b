package timeline

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// stretch is how many entries are replayed between two looks at whether the moment has been passed.
	stretch = 500
	// The replay goes on for this many stretches past the moment, so that the clock
	// has readings on both sides of it and no run of wrong times ends it early.
	stretchesPast = 3
)

// replay applies the chain to a base: all of it, or as much as it takes to get past a moment that is not zero.
func (j *joiner) replay(ctx context.Context, b *base, until Moment) (*Timeline, error) {
	set := j.catalog.Sets[j.target]
	t := &Timeline{Etcd: b.etcd, Name: set.Name, Base: b.name, Limited: j.limited, end: set.Time, oldest: j.oldest}
	member := j.logs[j.target][0].Report
	t.Report = &disk.Report{Etcd: member.Etcd, Member: member.Member, EtcdVersion: member.EtcdVersion, Token: member.Token}
	if b.set != j.target {
		j.catalog.Step.Say("replaying the log from %s to set %s", b.name, set.Name)
	}
	_, revision := t.Revisions()
	// The tail of the named set is what a restore would serve, but that of an older one may since have been overwritten.
	index, last := t.Origin.Applied, j.Last.Index
	if j.target > 0 {
		last = j.committed
	}
	loaded, err := j.Requests(index, min(index+stretch, last))
	if err != nil {
		return t, err
	}
	for past := 0; index < last && past < stretchesPast; {
		requests, next := loaded, min(index+stretch, last)
		// etcd applies on one core. Another decodes the next stretch.
		if err := wait.All(func() error { return t.Replay(ctx, requests) }, func() (err error) {
			loaded, err = j.Requests(next, min(next+stretch, last))
			return err
		}); err != nil {
			return t, err
		}
		index = next
		if past++; !j.isPast(t, index, until) {
			past = 0
		}
	}
	t.unreplayed = int64(max(j.Last.Index, index) - index)
	return t, t.setClock(ctx, clock.Anchor{Revision: revision, Time: b.time})
}

func (j *joiner) isPast(t *Timeline, index uint64, m Moment) bool {
	if m.Revision != 0 {
		_, newest := t.Revisions()
		return newest > m.Revision
	}
	return !m.At.IsZero() && clock.TimeOf(j.BackFrom(index)).After(m.At.Add(time.Minute))
}
