// Package drill shows that a cluster can be restored, and keeps a record of it.
// A rehearsal does what it can without touching the running cluster. A live
// drill restores the cluster for real, between two canaries.
package drill

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const mainEtcd = "main"

// Options are the choices of a drill.
type Options struct {
	Live bool
	// Restore is how the set would be restored. A rehearsal that names no data
	// drills the latest set. A live drill takes its own set.
	Restore restore.Options
	// MaxRPO and MaxRTO are the targets, or zero for none.
	MaxRPO, MaxRTO time.Duration
	// Version is lifeboat's, for the record.
	Version string
}

// drill is one run, and the record that it is filling in.
type drill struct {
	*Record
	cluster volumes.Cluster
	options Options
	// lastBackup is the set that a disaster at the start of a live drill would have fallen back on, or nil.
	lastBackup *snapshot.Set
	// changed is set once the drill has done what a refusal would deny.
	changed bool
	// unimported is set if the source could not be imported. That is a finding, and no refusal to drill.
	unimported bool
	// warning guards Warnings, which any goroutine may add to.
	warning sync.Mutex
}

// Run holds a drill and stores its record, which it returns however the drill
// ends. A drill that found a problem gives an error of kind failure.ErrUnhealthy.
func Run(ctx context.Context, cluster volumes.Cluster, options Options) (*Record, error) {
	d := begin(cluster, options)
	work := d.rehearse
	if options.Live {
		work = d.live
	}
	err := d.identify(ctx)
	if err == nil {
		err = work(ctx)
	}
	err = d.conclude(ctx, err)
	if d.Verdict != Refused {
		d.save(ctx)
	}
	return d.Record, err
}

// Preview says whether a live drill would go ahead, and changes nothing.
func Preview(ctx context.Context, cluster volumes.Cluster, options Options) (*Record, error) {
	d := begin(cluster, options)
	err := d.identify(ctx)
	if err == nil {
		err = d.withProbe(ctx, d.admit)
	}
	if err != nil {
		return d.Record, d.conclude(ctx, err)
	}
	d.Verdict, d.Summary, d.Ended = Planned, Stakes, now()
	return d.Record, nil
}

// Unstarted returns the record of a drill that err kept from reaching the cluster.
func Unstarted(ctx context.Context, cluster string, options Options, err error) *Record {
	d := begin(volumes.Cluster{Name: cluster}, options)
	d.judge(ctx, err)
	return d.Record
}

func begin(cluster volumes.Cluster, options Options) *drill {
	d := &drill{cluster: cluster, options: options, Record: &Record{
		Format: Format, ID: journal.NewID(journal.Drill), Kind: Rehearsal, Cluster: cluster.Name, Region: cluster.AWS.Region,
		Started:  now(),
		Versions: Versions{Lifeboat: options.Version}, RecoveryPoint: aimAt(options.MaxRPO), RecoveryTime: aimAt(options.MaxRTO),
		Steps: []Step{}, Checks: []Check{}, Waivers: []string{}, Warnings: []string{}, Objects: []Count{}, Tasks: []restore.Task{},
	}}
	if options.Live {
		d.Kind = Live
	}
	// A set that was restored before can still be drilled.
	d.options.Restore.Again = true
	d.cluster.Progress = func(e volumes.Event) {
		if e.Warning {
			d.warn(e.Message)
		}
		if cluster.Progress != nil {
			cluster.Progress(e)
		}
	}
	return d
}

func (d *drill) warn(message string) {
	d.warning.Lock()
	defer d.warning.Unlock()
	if !slices.Contains(d.Warnings, message) {
		d.Warnings = append(d.Warnings, message)
	}
}

// identify records who drills with which waivers, and refuses in the middle of a restore.
func (d *drill) identify(ctx context.Context) error {
	waivers, err := check.ParseWaivers(d.options.Restore.SkipChecks, restore.CheckIDs())
	if err != nil {
		return err
	}
	d.cluster.AWS = cloud.Tune(d.cluster.AWS)
	d.Waivers, d.Caller = append(d.Waivers, waivers...), cloud.Caller(ctx, d.cluster.AWS)
	journals, err := restore.Status(ctx, d.cluster)
	if err != nil {
		return err
	}
	if len(journals.Runs) > 0 && journals.Runs[0].State == restore.Unfinished {
		return failure.Refused("this is no time for a drill: %s", journals.Standing).
			Next("`lifeboat status` shows whether it still runs.").Or(lists.Map(journals.Ways, runs.Way.String)...)
	}
	return nil
}

// step times do, and judges it by its error and the checks that it adds.
func (d *drill) step(name string, do func() error) error {
	step, had := Step{Name: name, Started: now(), Status: check.Pass}, len(d.Checks)
	err := do()
	added := d.Results("")[had:]
	switch {
	case err != nil || len(check.Failures(added)) > 0:
		step.Status = check.Fail
	case len(added) > 0 && len(withStatus(added, check.Skipped)) == len(added):
		step.Status = check.Skipped
	}
	step.Ended = now()
	d.Steps = append(d.Steps, step)
	return err
}

// found adds a result of the drill's own.
func (d *drill) found(result check.Result) { d.Checks = append(d.Checks, Check{phaseDrill, result}) }

func (d *drill) adopt(phase string, checks []restore.Check) {
	for _, c := range checks {
		d.Checks = append(d.Checks, Check{phase, c})
	}
}

func (d *drill) describe(set *snapshot.Set) {
	d.Set = &Set{ID: set.ID, Label: set.Label, Time: set.Time}
	if set.Import != nil {
		d.Source = set.Import.Source
	}
	d.Versions.Kops, d.Versions.Kubernetes = set.KopsVersion, set.KubernetesVersion
	for _, s := range set.Snapshots {
		if s.Etcd == mainEtcd {
			d.Versions.Etcd = cmp.Or(d.Versions.Etcd, s.EtcdVersion)
		}
	}
}

// prepare plans the restore of a set, which runs the whole preflight.
func (d *drill) prepare(ctx context.Context, from restore.Source) (*restore.Plan, error) {
	options := d.options.Restore
	options.Source = from
	plan, err := restore.Prepare(ctx, d.cluster, options)
	if err != nil {
		return nil, err
	}
	d.adopt(phasePreflight, plan.Summary().Checks)
	return plan, nil
}

func now() time.Time { return time.Now().UTC() }
