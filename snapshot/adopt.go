package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/volumes"
)

// wideSpread is the time between two members' snapshots that is worth a warning.
const wideSpread = 10 * time.Second

// AdoptOptions name snapshots that other tools made.
type AdoptOptions struct {
	// Snapshots are the ids of the snapshots, at most one for each member.
	Snapshots []string
	// Members assigns snapshots to members, by snapshot id, where neither a
	// snapshot's tags nor its source volume tell. These are adopted too.
	Members map[string]volumes.Member
	Label   string
}

// AdoptPlan is the outcome of PrepareAdopt.
type AdoptPlan struct {
	cluster  *open.View
	set      *Set
	warnings []string
}

// Set returns the set as it will be.
func (p *AdoptPlan) Set() *Set { return p.set }

// Warnings returns what the operator should know before relying on the set.
func (p *AdoptPlan) Warnings() []string { return append([]string{}, p.warnings...) }

// Execute adds lifeboat's tags to the snapshots, and changes nothing else about
// them. The same snapshots always make the same set, so it can be repeated.
func (p *AdoptPlan) Execute(ctx context.Context) (*Set, error) {
	client := cloud.EC2(p.cluster.AWS)
	for _, one := range p.set.Snapshots {
		if err := tag(ctx, client, []string{one.SnapshotID}, one.stamp.Tags()); err != nil {
			return nil, failure.New("cannot tag snapshot %s for set %s: %w", one.SnapshotID, p.set.ID, err).
				Next("The set is partial until every snapshot is tagged. Run the same command again.")
		}
	}
	return p.set, nil
}

// PrepareAdopt works out the set that snapshots made by hand, by Data Lifecycle
// Manager or by AWS Backup would make, and changes nothing. lifeboat never
// deletes an adopted snapshot.
func PrepareAdopt(ctx context.Context, target volumes.Target, options AdoptOptions) (*AdoptPlan, error) {
	cluster := open.ViewOf(target)
	label, err := cleanLabel(options.Label)
	if err != nil {
		return nil, err
	}
	inventory, err := cluster.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	sources, err := fetch(ctx, cluster, slices.AppendSeq(slices.Clone(options.Snapshots), maps.Keys(options.Members)))
	if err != nil {
		return nil, err
	}
	plan := &AdoptPlan{cluster: cluster}
	orphans, roster, err := plan.identify(ctx, inventory, sources, options.Members)
	if err != nil {
		return nil, err
	}
	common := snapshottags.Stamp{Cluster: cluster.Name, Time: orphans[0].started(), Roster: roster, Label: label}
	common.Set = snapshottags.NewID(common.Time, cluster.Name+" "+strings.Join(slices.Sorted(maps.Keys(sources)), " "))
	snapshots, order := make([]Snapshot, len(orphans)), map[string]int{}
	for i, o := range orphans {
		order[o.member.Etcd]++
		mark := common
		mark.Order = order[o.member.Etcd]
		if snapshots[i], err = o.adopted(mark); err != nil {
			return nil, err
		}
	}
	plan.set = assemble(cluster.AWS.Region, snapshots)
	plan.review(orphans)
	return plan, plan.set.usable(cluster)
}

var snapshotID = regexp.MustCompile(`^snap-[0-9a-f]+$`)

// fetch returns the snapshots with these ids, all of them or an error.
func fetch(ctx context.Context, cluster *open.View, wanted []string) (map[string]types.Snapshot, error) {
	for i, id := range wanted {
		if wanted[i] = strings.TrimSpace(id); !snapshotID.MatchString(wanted[i]) {
			return nil, failure.Usage("%q is not the id of a snapshot", id).Next("Name each snapshot as snap-0123456789abcdef0.")
		}
	}
	if len(wanted) == 0 {
		return nil, failure.Usage("no snapshot is named").Next("Name one snapshot of each member.")
	}
	found := map[string]types.Snapshot{}
	filters := []types.Filter{cloud.Filter("snapshot-id", wanted...)}
	if err := cloud.EachSnapshot(ctx, cloud.EC2(cluster.AWS), filters, func(s types.Snapshot) { found[aws.ToString(s.SnapshotId)] = s }); err != nil {
		return nil, fmt.Errorf("cannot describe the snapshots: %w", err)
	}
	for _, id := range wanted {
		switch source, ok := found[id]; {
		case !ok:
			return nil, failure.Refused("this account has no snapshot %s in %s", id, cluster.AWS.Region).
				Next("Check the id and --region. A snapshot that another account shares must first be copied into this one.")
		case source.State != types.SnapshotStateCompleted && source.State != types.SnapshotStatePending:
			return nil, failure.Refused("the state of snapshot %s is %s", id, source.State).Next("Name another snapshot of that member, or leave it out.")
		}
	}
	return found, nil
}

// adopted returns the snapshot as it will be with mark filled in and written.
func (o orphan) adopted(mark snapshottags.Stamp) (Snapshot, error) {
	if earlier := fromEC2(o.source); o.tags[snapshottags.SetKey] != "" && !inherited(o.source, earlier) {
		if earlier.stamp.Set != mark.Set {
			return Snapshot{}, failure.Refused("snapshot %s is in set %q already", o.id(), earlier.stamp.Set).
				Next("Use that set. To adopt the snapshot anew, first remove its tags that start with %s.", volumetags.Prefix)
		}
		mark.Label = cmp.Or(mark.Label, earlier.stamp.Label)
	} else if o.tags[snapshottags.SetKey] != "" {
		return Snapshot{}, failure.Refused("snapshot %s has inherited the tags of set %q, which are not true of it", o.id(), earlier.stamp.Set).
			Next("Remove the tags that start with %s from it and from volume %s.", volumetags.Prefix, sourceVolume(o.source))
	}
	mark.Member, mark.Volume, mark.Shape, mark.Identity = o.member, sourceVolume(o.source), o.shape(), o.identity(mark.Cluster, mark.Roster)
	all := maps.Clone(o.tags)
	maps.Copy(all, mark.Tags())
	if over := len(volumetags.Settable(all)) - snapshottags.Room; over > 0 && o.tags[snapshottags.SetKey] == "" {
		return Snapshot{}, failure.Refused("snapshot %s has no room for lifeboat's tags", o.id()).Next("Remove %d of its tags.", over)
	}
	o.source.Tags = cloud.TagList(all)
	return fromEC2(o.source), nil
}

func (p *AdoptPlan) review(orphans []orphan) {
	if spread := orphans[len(orphans)-1].started().Sub(p.set.Time); spread > wideSpread {
		p.warn("the snapshots were taken over %s; a restore brings back each etcd cluster as of its newest member, and the set is dated by the oldest", spread.Round(time.Second))
	}
	if missing := p.set.Missing(); len(missing) > 0 {
		p.warn("the set is partial: it lacks %s, so it is restored only by its id or label, and only if it holds a quorum", kops.List(missing))
	}
	for _, o := range orphans {
		if sourceVolume(o.source) == "" {
			p.warn("snapshot %s is a copy, so its data is older than its time says", o.id())
		}
		if o.model == nil {
			p.warn("no volume of member %s is left to tell its zone and type; a restore takes them from the cluster as it is then", o.member)
		}
	}
}

func (p *AdoptPlan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}
