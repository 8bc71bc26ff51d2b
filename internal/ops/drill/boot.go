package drill

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/restore"
)

// countLimit is how long the live cluster may take to count its objects.
const countLimit = 2 * time.Minute

// boot loads each etcd cluster's data into etcd's storage engine. The preflight has found
// out whether the snapshots can be read, so from there on an error is a failure.
func (d *drill) boot(ctx context.Context, placements []restore.Placement) error {
	for _, skipped := range withStatus(d.Results(phasePreflight), check.Skipped) {
		if skipped.ID == check.Contents {
			d.found(check.Skip(checkBoot, "the data was not loaded, since %s", skipped.Detail).
				WithFix("Reading takes ebs:ListSnapshotBlocks, ebs:GetSnapshotBlock and kms:Decrypt, and volumes that etcd-manager wrote."))
			return nil
		}
	}
	client, sources := cloud.EBS(d.cluster.AWS), map[string][]disk.Source{}
	var etcds []string
	for _, p := range placements {
		if p.Snapshot == "" {
			continue
		}
		if sources[p.Etcd] = append(sources[p.Etcd], disk.OnSnapshot(client, p.Snapshot, p.Etcd, p.Name)); !slices.Contains(etcds, p.Etcd) {
			etcds = append(etcds, p.Etcd)
		}
	}
	if len(etcds) == 0 {
		d.found(check.Skip(checkBoot, "the set has no snapshot to load"))
	}
	for _, etcd := range etcds {
		progress.Of(d.cluster, "boot").Say("loading etcd %s from the set", etcd)
		result, err := d.serve(ctx, etcd, sources[etcd])
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			result = failedBy(checkBoot, err, "Find a valid set with `lifeboat list`, or take one: `lifeboat snapshot`.")
		}
		d.found(result.On(etcd))
	}
	return nil
}

// serve loads the most advanced of sources, and reads its keys.
func (d *drill) serve(ctx context.Context, name string, sources []disk.Source) (check.Result, error) {
	etcd, damaged, err := embedded.OpenMembers(ctx, sources)
	if err != nil {
		return check.Result{}, err
	}
	defer etcd.Close()
	counts, err := inspect.Count(ctx, etcd)
	if err != nil {
		return check.Result{}, err
	}
	report, total := etcd.Report, 0
	for _, resource := range slices.Sorted(maps.Keys(counts)) {
		if total += counts[resource]; name == mainEtcd {
			d.Objects = append(d.Objects, Count{Resource: resource, Set: counts[resource]})
		}
	}
	if name == mainEtcd {
		d.Versions.Etcd = cmp.Or(report.EtcdVersion, d.Versions.Etcd)
	}
	result := check.Passed(checkBoot, "etcd %s loaded the data of member %s and served %s at revision %d", name, report.Member, text.Count(total, "object"), report.Revision)
	if !report.Sound() {
		damaged = append(damaged, report)
	}
	if len(damaged) > 0 {
		result = check.Warned(checkBoot, "%s, despite damage: %s", result.Detail, &embedded.UnsoundError{Reports: damaged})
	}
	return result, nil
}

// compare holds the set's object counts against the live cluster's.
func (d *drill) compare(ctx context.Context) error {
	if len(d.Objects) == 0 {
		d.found(check.Skip(checkObjects, "no objects were read from the set, so there is nothing to compare"))
		return nil
	}
	resources := lists.Map(d.Objects, func(count Count) string { return count.Resource })
	return d.withProbe(ctx, func(ctx context.Context, probe *health.Probe) error {
		limited, cancel := context.WithTimeout(ctx, countLimit)
		defer cancel()
		live, err := probe.CountObjects(limited, resources)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			d.found(check.Skip(checkObjects, "the live cluster's objects were not counted: %s", cloud.Brief(err)))
			return nil // a rehearsal must work while the cluster is out of reach
		}
		for i, count := range d.Objects {
			if n, counted := live[count.Resource]; counted {
				d.Objects[i].Live = &n
			}
		}
		d.found(weigh(d.Objects))
		return nil
	})
}

// weigh warns where one side has less than half of the other's objects. It never
// fails, since a cluster may change in any way after a set is taken.
func weigh(counts []Count) check.Result {
	var set, live, resources int
	for _, count := range counts {
		if count.Live != nil {
			set, live, resources = set+count.Set, live+*count.Live, resources+1
		}
	}
	result := check.Passed(checkObjects, "the set holds %s and the live cluster %d, over %s", text.Count(set, "object"), live, text.Count(resources, "resource"))
	switch {
	case resources == 0:
		return check.Skip(checkObjects, "the live cluster's API lists none of the set's resources to this user")
	case 2*set < live:
		return check.Warned(checkObjects, "%s", result.Detail).WithFix("A restore would lose most of the cluster. Take a fresh set: `lifeboat snapshot`.")
	case 2*live < set:
		return check.Warned(checkObjects, "%s", result.Detail).WithFix("Most objects are gone since the set. If nobody meant that, keep the set with `lifeboat pin SET`.")
	}
	return result
}

func (d *drill) withProbe(ctx context.Context, do func(context.Context, *health.Probe) error) error {
	probe, err := health.New(ctx, d.cluster, d.options.Restore.Access)
	if err != nil {
		return err
	}
	defer probe.Close()
	return do(ctx, probe)
}
