package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
)

// Applications says what a restore means for the applications, beyond their objects.
type Applications struct {
	// Recovered are the disks that come out of the Recycle Bin, and Lost those that cannot come back.
	Recovered []Disk `json:"recovered"`
	Lost      []Disk `json:"lost"`
	// Orphaned are the cluster's disks that the data has no PersistentVolume for. They stay, and are paid for.
	Orphaned []Disk `json:"orphaned"`
	// Jobs had not finished at the data's time, and each of CronJobs repeats the last run that it seems to have missed.
	Jobs     []string `json:"jobs"`
	CronJobs []string `json:"cronJobs"`
}

// Disk is the EBS volume of a claim.
type Disk struct {
	ID string `json:"id"`
	// Claim is "namespace/name".
	Claim string `json:"claim"`
	// Reason says why it is lost, and names any snapshot of it.
	Reason string `json:"reason,omitempty"`
}

// planApplications compares the disks that the data names with AWS. Nothing that fails here stops a restore.
func (s *planner) planApplications(ctx context.Context, subject preflight.Subject) []string {
	data, err := s.applicationsIn(ctx, subject)
	if data == nil && err == nil {
		return nil
	}
	if err == nil {
		s.applications, err = compareApplications(ctx, disks.In(s.Cluster.AWS, s.Cluster.Name), data)
	}
	if err != nil {
		return []string{"What becomes of the pods' disks cannot be told yet: " + cloud.Brief(err) + ". The run looks again once the API is back."}
	}
	return s.applications.notes()
}

// applicationsIn returns nil for a set that was not read, or is known to have no volume and no Job.
func (s *planner) applicationsIn(ctx context.Context, subject preflight.Subject) (*disks.Applications, error) {
	if s.rebuild != nil {
		return s.rebuild.Applications(), nil
	}
	if subject.Source == nil || subject.Source.Proof == nil {
		return nil, nil
	}
	if counts := subject.Source.Resources(); counts[object.Volumes]+counts["jobs"]+counts["cronjobs"] == 0 {
		return nil, nil
	}
	data, err := reader.OpenSet(ctx, s.Cluster.Quiet(), subject.Source.Set, kops.MainEtcd)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	return disks.InData(ctx, data)
}

func compareApplications(ctx context.Context, account *disks.Cloud, data *disks.Applications) (a Applications, err error) {
	a.Jobs, a.CronJobs = data.Jobs, data.CronJobs
	found, err := account.Find(ctx, disks.IDs(data.Volumes))
	if err != nil {
		return a, err
	}
	for _, v := range data.Volumes {
		if d := found[v.Disk]; d.Lost() {
			a.Lost = append(a.Lost, Disk{v.Disk, v.Claim, d.Loss()})
		} else if d.Place != disks.Present {
			a.Recovered = append(a.Recovered, Disk{ID: v.Disk, Claim: v.Claim})
		}
	}
	named := map[string]bool{}
	for _, id := range data.Named {
		named[id] = true
	}
	provisioned, err := account.Provisioned(ctx)
	for _, d := range provisioned {
		if !named[d.ID] {
			a.Orphaned = append(a.Orphaned, Disk{ID: d.ID, Claim: d.Claim()})
		}
	}
	return a, err
}

// notes names every disk that is lost or orphaned, and a few of the rest.
func (a Applications) notes() (notes []string) {
	title := func(d Disk) string { return d.ID + " (" + cmp.Or(d.Claim, "no claim") + ")" }
	for _, d := range a.Lost {
		notes = append(notes, fmt.Sprintf("Lost: the Pods of claim %s will not start, because %s.", d.Claim, d.Reason))
	}
	if len(a.Recovered) > 0 {
		notes = append(notes, "Out of the Recycle Bin: "+health.Some(lists.Map(a.Recovered, title))+".")
	}
	if len(a.Orphaned) > 0 {
		notes = append(notes, "Orphaned, because the data has no PersistentVolume for them, and not deleted: "+strings.Join(lists.Map(a.Orphaned, title), ", ")+".")
	}
	if len(a.Jobs) > 0 {
		notes = append(notes, "Jobs that had not finished, and may run again: "+health.Some(a.Jobs)+".")
	}
	if len(a.CronJobs) > 0 {
		notes = append(notes, "CronJobs that may repeat their last run: "+health.Some(a.CronJobs)+".")
	}
	return notes
}

// recoverDisks takes the plan's disks out of the Recycle Bin before the downtime, and notes in the journal
// those that stay deleted. Verification does it again, for whatever is left.
func (p *Plan) recoverDisks(ctx context.Context) {
	s := p.planner
	step := progress.Of(s.Cluster, "disks")
	id := func(d Disk) string { return d.ID }
	binned, missing := lists.Map(s.applications.Recovered, id), lists.Map(s.applications.Lost, id)
	if len(binned)+len(missing) == 0 {
		return // A run that resumes in its downtime has not read the data, and keeps its record.
	}
	found, err := disks.In(s.Cluster.AWS, s.Cluster.Name).Recover(ctx, binned, step)
	if err != nil && ctx.Err() == nil {
		step.Warn("the disks stay in the Recycle Bin until the API is back: %s", cloud.Brief(err))
	}
	for _, disk := range binned {
		if found[disk].Place == disks.Present {
			p.outOfBin = append(p.outOfBin, disk)
		} else {
			missing = append(missing, disk)
		}
	}
	p.journal.TroubledDisks = missing
}

// afterChanges adds to an error what the run has changed and kept. With that, the error is no refusal.
func (p *Plan) afterChanges(err error) error {
	if err == nil || !p.hasChanged() {
		return err
	}
	stopped := failure.New
	if errors.Is(err, failure.ErrLocked) {
		stopped = failure.Locked
	}
	if len(p.outOfBin) == 0 {
		return stopped("%w", err).Next("The masters were not touched. Set %s of the old volumes is kept for the next try.", p.taken)
	}
	return stopped("%w", err).Next("Taken out of the Recycle Bin, and kept for the next try: %s.", health.Some(p.outOfBin))
}
