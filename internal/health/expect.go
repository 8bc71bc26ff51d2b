package health

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// Expectation is what the caller knows of how the cluster should be.
type Expectation struct {
	// Volumes names the volume that each member should have. It may be nil.
	Volumes map[volumes.Member]string
	// SystemUID is the UID that the kube-system namespace should have, or "".
	SystemUID string
	// Set is the last good set, if the cluster's data should follow from that.
	Set *catalogue.Set
	// ReadOnly leaves out the checks that write.
	ReadOnly bool
	// Rewind is the run that took etcd's revision backwards, or nil.
	Rewind *journal.Journal
	// Restored is the last restore or rollback, if there was one.
	Restored disks.Restore
	// WorkersPending is for a run that has yet to see to the workloads. It makes the workers from before Rewind a warning, and leaves out the disks.
	WorkersPending bool
}

// Strict returns e with nothing left for later.
func (e Expectation) Strict() Expectation {
	e.WorkersPending = false
	return e
}

// Expect is the one answer to how a cluster should be, outside a run: as the last run left it,
// and as the last good set shows it. found must have the journals and the volumes, as far as they can be read.
func Expect(ctx context.Context, found *open.State) Expectation {
	expect := Expectation{Rewind: found.Journals.Rewind(), Restored: disks.LastRestore(found.Journals)}
	survey, _ := reader.NewSurvey(ctx, found) // with no sets, the journals still say something
	good, _ := catalogue.BestSet(lists.Filter(survey.Copies(), func(c catalogue.Copy) bool { return c.Set != nil && c.Set.Content != nil }))
	var ranAt time.Time
	if run := found.Journals.Current(); run != nil && run.Reached(journal.Retire) {
		ranAt = run.Started
		if expect.Volumes = found.ForRuns().Expected(run); len(expect.Volumes) > 0 {
			expect.SystemUID = run.SystemUID
		}
	}
	if good.Set == nil || good.Time.Before(ranAt) {
		return expect
	}
	expect.Set, expect.SystemUID = good.Set, good.Set.Content.SystemUID
	for _, one := range good.Set.Snapshots { // A set of other volumes is good only once someone has accepted its break.
		if expect.Volumes[one.Member] != one.Volume {
			delete(expect.Volumes, one.Member)
		}
	}
	return expect
}

// Examine looks at the cluster once for each view, and changes nothing.
func (p *Probe) Examine(ctx context.Context, found *open.State) *Report {
	// A look that is cut short is still a report.
	report, _ := open.Remember(context.WithoutCancel(ctx), found.Cluster, "health", func() (*Report, error) {
		expect := Expect(ctx, found)
		expect.ReadOnly = true
		return p.Judge(ctx, found, expect), nil
	})
	return report
}

// objects fails if most of the last good set's objects are gone.
func objects(set *catalogue.Set, live int) check.Result {
	had := set.Content.Objects
	if !catalogue.IsCollapse(had, live) {
		return check.Passed(check.Objects, "etcd holds %s, and set %s has %d", text.Count(live, "object"), set.ID, had)
	}
	return check.Failed(check.Objects, "etcd holds %d of the %d objects that set %s has", live, had, set.ID).
		WithFix("To bring them back with no downtime, run the undelete that `lifeboat history` offers. " +
			"If they were meant to go, run `lifeboat snapshot` and `lifeboat pin latest --accept-break`.")
}
