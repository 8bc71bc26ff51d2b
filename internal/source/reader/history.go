package reader

import (
	"cmp"
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
)

// How far a History goes back unless it is told.
const (
	defaultLookBack = 24 * time.Hour
	defaultMaxLog   = 1 << 30
)

// History is a source's data and the changes that led to it. The caller must Close it.
type History struct {
	Data
	Timeline *timeline.Timeline
	// Covered says that a time was given, and that the changes go back to it.
	Covered bool

	since time.Time
}

// Changes calls visit, oldest first, for each change to a key that matches. A nil match takes every key.
func (h *History) Changes(ctx context.Context, match func(key string) bool, visit func(timeline.Change) error) error {
	return h.Timeline.Changes(ctx, h.since, match, visit)
}

// Start returns the last revision before the changes.
func (h *History) Start() timeline.Point { return h.Timeline.Before(h.since) }

// History opens a source with its changes since a time, or with as many as it
// reaches in a day. It warns if the logs do not go back as far as they were asked to.
func (o Opener) History(ctx context.Context, ref source.Source, etcd string, since time.Time) (*History, error) {
	if ref.IsMoment() {
		return nil, failure.Usage("%s does not apply to a list of changes", ref.Moment).Next("Pass --since to say where the list begins.")
	}
	ref, err := o.settle(ctx, ref)
	if err != nil {
		return nil, err
	}
	read := o.historyOfCopy
	if ref.Kind == source.Set {
		read = o.historyOfSets
	}
	data, t, err := read(ctx, ref, etcd, since)
	if err != nil {
		return nil, explainUnreadable(data.Name, err)
	}
	last := t.Last()
	if err := t.MoveTo(ctx, last.Revision); err != nil {
		t.Close()
		return nil, err
	}
	data = Data{Etcd: t.Etcd, Name: t.Name, Time: t.End(), Reached: last.Revision, Archive: data.Archive}
	return &History{Data: data, Timeline: t, Covered: !since.IsZero() && t.Covers(since), since: since}, nil
}

func (o Opener) historyOfCopy(ctx context.Context, ref source.Source, etcd string, since time.Time) (Data, *timeline.Timeline, error) {
	data, err := o.openWhole(ctx, ref, etcd)
	if err != nil {
		return data, nil, err
	}
	t, err := timeline.Of(ctx, data.Etcd, data.Name, data.Time)
	if err == nil && !t.Covers(cmp.Or(since, t.End().Add(-defaultLookBack))) {
		o.step().Warn("changes before %s are not shown: a database holds them only back to its last compaction, and a set may reach further", text.Time(t.Start()))
	}
	return data, t, err
}

func (o Opener) historyOfSets(ctx context.Context, ref source.Source, etcd string, since time.Time) (Data, *timeline.Timeline, error) {
	copies, err := o.copies(ctx, ref, etcd)
	if err != nil {
		return Data{}, nil, err
	}
	named := copies.Sets[0]
	if since.After(named.Time) {
		return Data{}, nil, failure.Refused("set %s was taken at %s, so it holds no change since %s", named.Name, text.Time(named.Time), text.Time(since)).
			Next("Name the source now, or pass an earlier --since.")
	}
	from, maxLog := since, int64(timeline.MaxLog)
	if since.IsZero() {
		from, maxLog = named.Time.Add(-defaultLookBack), defaultMaxLog
	}
	t, err := copies.Since(ctx, from, maxLog)
	if err != nil || t.Covers(from) {
		return Data{Name: named.Name}, t, err
	}
	copies.Sets = copies.Sets[1:] // A history of a few seconds can start after the named set's time.
	earlier := copies.Before(t.Start())
	switch start := text.Time(t.Start()); {
	case t.Limited && since.IsZero():
		o.step().Warn("changes before %s are not shown; pass --since to read more than %s of log", start, text.Bytes(maxLog))
	case earlier != nil && earlier.Time.After(from):
		o.step().Warn("changes before %s are not shown: the logs go back no further. Name set %s to see those before %s", start, earlier.Name, text.Time(earlier.Time))
	default:
		o.step().Warn("changes before %s are not shown: no log and database reach further back", start)
	}
	return Data{Name: named.Name}, t, nil
}
