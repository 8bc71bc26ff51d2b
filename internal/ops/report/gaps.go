package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/setlog"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/snapshot"
)

// fewestIntervals is how many intervals it takes to speak of a schedule.
const fewestIntervals = 3

// AddSets fills in the backups and the gaps from the log, oldest first as
// setlog.Since gives it, and from the sets that exist. Call it after Drills is filled in:
// a live drill's own set is no part of the schedule, and closes no gap in it.
func (r *Report) AddSets(logged, existing []setlog.Entry) {
	all := merge(logged, existing)
	r.Backups = lists.Filter(all, func(b Backup) bool { return !b.Time.Before(r.Since) })
	r.noteDeleted(all)
	if len(logged) == 0 {
		return
	}
	// Retention may have deleted any number of sets from before the log began.
	begins := logged[0].Time
	r.RecordedSince = new(slices.MaxFunc([]time.Time{begins, r.Since}, time.Time.Compare))
	all = slices.DeleteFunc(all, func(b Backup) bool {
		return b.Time.Before(begins) || !b.Restorable() || slices.ContainsFunc(r.Drills, func(d Drill) bool { return d.Took == b.Set })
	})
	r.measure(intervals(all, begins, r.Until), all)
}

// noteDeleted looks for the loss of the newest restorable set. The schedule
// may have been kept, and a disaster now would still cost more than it shows.
func (r *Report) noteDeleted(all []Backup) {
	newestFirst := slices.Clone(all)
	slices.Reverse(newestFirst)
	newest, found := lists.Find(newestFirst, Backup.Restorable)
	if !found || newest.Exists {
		return
	}
	r.NewestDeleted = &newest
	if left, found := lists.Find(newestFirst, func(b Backup) bool { return b.Restorable() && b.Exists }); found {
		r.NewestLeft = &left
	}
}

// merge returns each set once, oldest first.
func merge(logged, existing []setlog.Entry) []Backup {
	byID := map[string]Backup{}
	for _, entry := range logged {
		byID[entry.Set] = Backup{Entry: entry}
	}
	for _, now := range existing {
		then, wasLogged := byID[now.Set]
		now.Ended = now.Time
		if wasLogged {
			now.Ended = then.Ended
			now.Copies = then.Copies
			now.Break = now.Break || then.Break
		}
		// A set that has lost a snapshot since, or was moved to the archive tier, was good in its time.
		if wasLogged && then.Restorable() && now.Verdict != snapshot.Unsound {
			now.Unfit = ""
		}
		byID[now.Set] = Backup{Entry: now, Exists: true}
	}
	all := slices.Collect(maps.Values(byID))
	slices.SortFunc(all, func(a, b Backup) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Set, b.Set)) })
	return all
}

// intervals returns, for each restorable set, the time until a newer one was ready.
func intervals(restorable []Backup, begins, until time.Time) []Gap {
	ready := slices.Clone(restorable)
	slices.SortStableFunc(ready, func(a, b Backup) int { return a.Ended.Compare(b.Ended) })
	var all []Gap
	current := Gap{From: begins}
	for _, b := range ready {
		if current.Set != "" && !b.Time.After(current.From) { // a slow run that a later one overtook
			continue
		}
		// What came before the first set of the log is not known.
		if current.Set != "" || b.Time.After(begins) {
			current.To = b.Ended
			all = append(all, current)
		}
		current = Gap{From: b.Time, Set: b.Set}
	}
	current.To = until
	current.Open = true
	return append(all, current)
}

func (r *Report) measure(all []Gap, restorable []Backup) {
	all = slices.DeleteFunc(all, func(g Gap) bool { return !g.Open && g.To.Before(r.Since) })
	var lengths, steps []time.Duration
	for i := range all {
		all[i].Seconds = *seconds(max(all[i].Length(), 0))
		if !all[i].Open {
			lengths = append(lengths, all[i].Length())
		}
	}
	for i := 1; i < len(restorable); i++ {
		if !restorable[i].Time.Before(r.Since) {
			steps = append(steps, restorable[i].Time.Sub(restorable[i-1].Time))
		}
	}
	r.WorstRecoveryPoint = new(slices.MaxFunc(all, func(a, b Gap) int { return cmp.Compare(a.Seconds, b.Seconds) }))
	r.GapSeconds = r.TargetSeconds
	if min(len(lengths), len(steps)) >= fewestIntervals {
		r.UsualSeconds = seconds(median(steps))
		r.GapSeconds = cmp.Or(r.TargetSeconds, seconds(median(lengths)*3/2))
	}
	if r.GapSeconds != nil {
		r.Gaps = slices.DeleteFunc(all, func(g Gap) bool { return g.Seconds <= *r.GapSeconds })
	}
}

func median(all []time.Duration) time.Duration { return slices.Sorted(slices.Values(all))[len(all)/2] }
