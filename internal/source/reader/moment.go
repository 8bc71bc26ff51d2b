package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
)

func wanted(m source.Moment) timeline.Moment { return timeline.Moment{At: m.At, Revision: m.Revision} }

// Following returns the source with which to open the other etcd clusters, once lead
// has been opened with r. It saves finding the moment again.
func (lead Data) Following(r source.Source) source.Source {
	if !r.IsMoment() {
		return r
	}
	if r.Kind == source.Set {
		r.Name = lead.named
		r.Before = time.Time{}
	}
	if r.Revision != 0 {
		r.Moment = source.Moment{Etcd: r.Etcd}
		if !lead.Time.IsZero() {
			r.At = lead.Time.Add(clock.Margin)
		}
	}
	return r
}

func (o Opener) openMoment(ctx context.Context, ref source.Source, etcd string) (Data, error) {
	if !ref.At.IsZero() && ref.Revision != 0 {
		return Data{}, failure.Usage("--at and --revision both name a moment").Next("Pass one of them.")
	}
	lead := cmp.Or(ref.Etcd, kops.MainEtcd)
	if etcd != lead && ref.Kind != source.File {
		return o.follow(ctx, ref, lead, etcd)
	}
	data, err := o.openAt(ctx, ref, etcd)
	if unreachable, ok := errors.AsType[*timeline.UnreachableError](err); ok {
		return Data{}, o.refuse(ctx, ref, etcd, unreachable)
	}
	return data, err
}

// follow opens an etcd cluster at the time of another's moment, or as near to it as can be reached.
func (o Opener) follow(ctx context.Context, ref source.Source, lead, etcd string) (Data, error) {
	if ref.Revision != 0 {
		data, err := o.openMoment(ctx, ref, lead)
		if err != nil {
			return data, err
		}
		data.Close()
		return o.Open(ctx, data.Following(ref), etcd)
	}
	data, err := o.openAt(ctx, ref, etcd)
	unreachable, ok := errors.AsType[*timeline.UnreachableError](err)
	if !ok {
		return data, err
	}
	nearest := unreachable.Nearest()
	if ref.Kind == source.Set {
		ref = source.Source{Kind: source.Set, Name: nearest.Name}
	}
	o.step().Warn("no log of etcd %s reaches %s, so it gets the nearest data: %s", etcd, unreachable.Moment, describe(nearest))
	if nearest == unreachable.Earlier || nearest.At.IsZero() {
		return o.openWhole(ctx, ref, etcd)
	}
	ref.Revision = nearest.Revision
	return o.openAt(ctx, ref, etcd)
}

// openAt opens one etcd cluster at a moment of its own.
func (o Opener) openAt(ctx context.Context, ref source.Source, etcd string) (Data, error) {
	find := o.findInCopy
	if ref.Kind == source.Set {
		find = o.findInSets
	}
	data, t, err := find(ctx, ref, etcd)
	if err != nil {
		return data, err
	}
	data.Etcd = t.Etcd
	data.Name = t.Name
	data.Time = data.Moment.Time
	data.Reached = max(data.Reached, t.Reached())
	if err := data.MoveTo(ctx, data.Moment.Revision); err != nil {
		t.Close()
		return Data{Name: t.Name}, err
	}
	if ref.Kind == source.Set {
		o.warnOfDamage(data)
	}
	o.step().Say("etcd %s goes back to revision %d, written %s", etcd, data.Moment.Revision, When(*data.Moment))
	if etcd == cmp.Or(ref.Etcd, kops.MainEtcd) && ref.Revision == 0 && t.MayMiss(*data.Moment, ref.At) {
		o.step().Warn("the next revisions of etcd %s hold no time, so writes from between %s and %s may be missing; "+
			"`lifeboat history` shows them, and --revision is exact", etcd, text.Time(data.Time), text.Time(ref.At))
	}
	return data, nil
}

func (o Opener) findInSets(ctx context.Context, ref source.Source, etcd string) (Data, *timeline.Timeline, error) {
	copies, err := o.copies(ctx, ref, etcd)
	if err != nil {
		return Data{}, nil, err
	}
	data := Data{Name: copies.Sets[0].Name, named: copies.Sets[0].Name}
	for _, set := range copies.Sets {
		data.Reached = max(data.Reached, set.Revision)
	}
	t, point, err := copies.Open(ctx, wanted(ref.Moment))
	data.Moment = &point
	return data, t, err
}

// findInCopy looks in the history that a database holds by itself.
func (o Opener) findInCopy(ctx context.Context, ref source.Source, etcd string) (Data, *timeline.Timeline, error) {
	data, err := o.openWhole(ctx, ref, etcd)
	if err != nil {
		return data, nil, err
	}
	t, err := timeline.Of(ctx, data.Etcd, data.Name, data.Time)
	if err != nil {
		return data, nil, err
	}
	point, err := t.Find(wanted(ref.Moment))
	if err != nil {
		t.Close()
		return data, nil, err
	}
	data.Moment = &point
	return data, t, nil
}

// When says when a revision was written, as in "at 2026-01-02 15:04:05 UTC (±2s)".
func When(p timeline.Point) string {
	switch {
	case p.Time.IsZero():
		return "at an unknown time"
	case p.Uncertainty == 0:
		return "around " + text.Time(p.Time)
	}
	return fmt.Sprintf("at %s (±%s)", text.Time(p.Time), text.Duration(p.Uncertainty))
}
