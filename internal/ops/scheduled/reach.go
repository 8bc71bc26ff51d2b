package scheduled

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Span is a stretch of time, any moment of which --at can go back to. Its start is an estimate.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// LogSpan returns how much time the log of etcd main in a set covers, or zero if that is not recorded.
func LogSpan(set *snapshot.Set) time.Duration {
	if log := newLink(set).log; !log.IsZero() {
		return max(set.Time.Sub(log), 0)
	}
	return 0
}

// Reach is how far back each set reaches, by what deep reads recorded of etcd main.
type Reach struct {
	// links are oldest first.
	links []*link
}

// link is a set as a part of a chain of logs.
type link struct {
	set *snapshot.Set
	// log and own are where its log and its database's own history begin. Both are zero if it was not read.
	log, own time.Time
	// chain is where the logs that it chains with begin, and from is how far back it reaches.
	chain, from time.Time
}

// ReachOf works out the reach of sets, which are newest first.
// It does without etcd-manager's backups or the journals if it cannot list them, and then claims less.
func ReachOf(ctx context.Context, target volumes.Target, sets []*snapshot.Set) Reach {
	cluster := open.ViewOf(target)
	var backups []kops.Backup
	if cluster.State != "" && slices.ContainsFunc(sets, func(s *snapshot.Set) bool { return !newLink(s).log.IsZero() }) {
		backups, _ = cluster.Backups(ctx, kops.MainEtcd)
	}
	var runs journal.List
	if s, err := cluster.OwnStore(); err == nil && slices.ContainsFunc(sets, func(s *snapshot.Set) bool { return !sameVolumes(s, sets[0]) }) {
		runs, _ = journal.Reader{Store: s}.Since(ctx, sets[len(sets)-1].Time)
	}
	return NewReach(sets, backups, runs)
}

// NewReach is ReachOf with the backups, oldest first, and the journals at hand.
func NewReach(sets []*snapshot.Set, backups []kops.Backup, runs journal.List) Reach {
	var r Reach
	var floor time.Time // What lies before a restore is not reached from after it without a gap.
	for _, set := range slices.Backward(sets) {
		if !set.OfLiveVolumes() || !set.Quorate() {
			continue
		}
		l := newLink(set)
		if n := len(r.links); n > 0 && !sameVolumes(r.links[n-1].set, set) {
			floor = l.resumed(r.links[n-1].set, runs)
		}
		l.extend(r.links, backups)
		if l.from.Before(floor) {
			l.from = floor
		}
		r.links = append(r.links, l)
	}
	return r
}

func newLink(set *snapshot.Set) *link {
	l := &link{set: set}
	for _, s := range set.Snapshots {
		if s.Etcd == kops.MainEtcd && s.Usable() {
			l.log = earliest(l.log, s.LogFrom)
			l.own = earliest(l.own, s.HistoryFrom)
		}
	}
	return l
}

// resumed returns from when a set's history is the cluster's, given that the set before it is of other volumes.
// Say the sets are of 10:00 and 10:30, and a restore ends at 10:20. What was written from 10:00 to 10:20 is in neither.
func (l *link) resumed(previous *snapshot.Set, runs journal.List) time.Time {
	latest := earliest(l.own, l.set.Time)
	for _, run := range runs {
		for _, end := range []time.Time{run.Ended, run.Healthy} {
			if run.Kind != journal.Repair && run.Disruptive() && end.After(latest) && !end.After(l.set.Time) {
				latest = end
			}
		}
	}
	if !latest.After(previous.Time) { // The history came with the restored data, and the time of the restore is not known.
		return l.set.Time
	}
	return latest
}

// extend takes the link back to the oldest database that its chain of logs reaches.
func (l *link) extend(earlier []*link, backups []kops.Backup) {
	l.chain = l.log
	l.from = earliest(l.own, l.set.Time)
	if l.log.IsZero() {
		return
	}
	for _, e := range slices.Backward(earlier) {
		if e.set.Time.Before(l.log) {
			break
		}
		l.chain = earliest(l.chain, e.chain)
		l.from = earliest(l.from, e.from)
	}
	i, _ := slices.BinarySearchFunc(backups, l.chain, func(b kops.Backup, at time.Time) int { return b.Time.Compare(at) })
	if i < len(backups) {
		l.from = earliest(l.from, backups[i].Time)
	}
}

// earliest returns the earlier of two times, of which zero is none.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func sameVolumes(a, b *snapshot.Set) bool {
	return slices.ContainsFunc(a.Snapshots, func(x snapshot.Snapshot) bool {
		return x.Etcd == kops.MainEtcd && slices.ContainsFunc(b.Snapshots, func(y snapshot.Snapshot) bool { return x.VolumeID == y.VolumeID })
	})
}

// Spans returns what the sets reach between them, newest first.
func (r Reach) Spans() (spans []Span) {
	for _, l := range slices.Backward(r.links) {
		switch n := len(spans); {
		case n > 0 && !l.set.Time.Before(spans[n-1].From):
			spans[n-1].From = earliest(spans[n-1].From, l.from)
		case l.from.Before(l.set.Time):
			spans = append(spans, Span{l.from, l.set.Time})
		}
	}
	return spans
}

// Of returns the span that ends with a set, or nil if none is recorded.
func (r Reach) Of(set *snapshot.Set) *Span {
	if i := r.index(set); i >= 0 && r.links[i].from.Before(set.Time) {
		return &Span{r.links[i].from, set.Time}
	}
	return nil
}

func (r Reach) index(set *snapshot.Set) int {
	return slices.IndexFunc(r.links, func(l *link) bool { return l.set.ID == set.ID })
}

// Check warns if a set's log does not go back to the set before it. It has nothing to say of a set that was not read.
func (r Reach) Check(set *snapshot.Set) []check.Result {
	span, i := r.Of(set), r.index(set)
	if span == nil {
		return nil
	}
	if l := r.links[i]; i > 0 && sameVolumes(r.links[i-1].set, set) && r.links[i-1].set.Time.Before(span.From) {
		previous, held := r.links[i-1].set, set.Time.Sub(earliest(l.log, span.From))
		return []check.Result{
			check.Warned(check.Reach, "the log holds %s of writes, and the sets are %s apart, so --at cannot reach what lies between %s and %s",
				text.Duration(held), text.Duration(set.Time.Sub(previous.Time)), text.Time(previous.Time), text.Time(span.From)).
				WithFix("To be able to go back to any second, take a set every %s or sooner.", text.Duration(max(held/2, time.Minute).Truncate(time.Minute))),
		}
	}
	return []check.Result{check.Passed(check.Reach, "--at reaches any moment from about %s to the set", text.Time(span.From))}
}

// reachOfSet returns the span that ends with a set, and its check. The set may have been read since the sets were listed.
func reachOfSet(ctx context.Context, cluster *open.View, set *snapshot.Set) (*Span, []check.Result) {
	if l := newLink(set); l.log.IsZero() && l.own.IsZero() {
		return nil, nil
	}
	sets, err := snapshot.List(ctx, cluster)
	if err != nil {
		return nil, []check.Result{check.Skip(check.Reach, "the earlier sets were not listed: %s", cloud.Brief(err))}
	}
	earlier := slices.DeleteFunc(slices.Clone(sets), func(s *snapshot.Set) bool { return s.ID == set.ID || s.Time.After(set.Time) })
	reach := ReachOf(ctx, cluster, slices.Insert(earlier, 0, set))
	return reach.Of(set), reach.Check(set)
}
