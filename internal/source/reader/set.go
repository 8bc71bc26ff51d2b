package reader

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Select returns the set that selector names. It warns of what "latest" passed over, and of a break.
func Select(ctx context.Context, cluster *open.View, selector string, before time.Time) (*snapshot.Set, error) {
	selection, err := snapshot.Select(ctx, cluster, selector, before)
	if err != nil {
		return nil, err
	}
	step := progress.Of(cluster, "select")
	for _, skipped := range selection.Skipped {
		step.Warn("%s", skipped)
	}
	if selection.Break != "" {
		step.Warn("set %s may hold the disaster: %s. The last set before that is %s.", selection.Set.ID, selection.Break, selection.BeforeBreak)
	}
	return selection.Set, nil
}

func (o Opener) openSet(ctx context.Context, ref source.Source, etcd string) (Data, error) {
	cluster, err := o.Cluster()
	if err != nil {
		return Data{}, err
	}
	set, err := Select(ctx, cluster, ref.Name, ref.Before)
	if err != nil {
		return Data{}, err
	}
	return o.readSet(ctx, cluster, set, etcd)
}

// OpenSet opens an etcd cluster of a set that the caller has at hand.
func OpenSet(ctx context.Context, cluster *open.View, set *snapshot.Set, etcd string) (Data, error) {
	data, err := Of(cluster).readSet(ctx, cluster, set, etcd)
	if err != nil {
		return data, explainUnreadable(data.Name, err)
	}
	return data, nil
}

func (o Opener) readSet(ctx context.Context, cluster *open.View, set *snapshot.Set, etcd string) (Data, error) {
	members, err := o.membersOf(cluster, set, etcd)
	if err != nil {
		return Data{}, err
	}
	o.step().Say("etcd %s of set %s, %s old", etcd, set.ID, text.Age(set.Time))
	opened, damaged, err := embedded.OpenMembers(ctx, members)
	if warning := embedded.PassedOver(set.ID, damaged); warning != "" {
		o.step().Warn("%s", warning)
	}
	return Data{Etcd: opened, Name: set.ID, Time: set.Time}, err
}

func (o Opener) leavesOut(m volumes.Member) bool {
	return slices.ContainsFunc(o.LeaveOut, func(typed string) bool { return strings.Join(strings.Fields(typed), "") == m.String() })
}

// without returns a set that lacks the snapshots of the members that are left out.
func (o Opener) without(set *snapshot.Set) *snapshot.Set {
	rest := *set
	rest.Snapshots = slices.DeleteFunc(slices.Clone(set.Snapshots), func(s snapshot.Snapshot) bool { return o.leavesOut(s.Member) })
	return &rest
}

func (o Opener) membersOf(cluster *open.View, set *snapshot.Set, etcd string) (members []disk.Source, err error) {
	client := cloud.EBS(cluster.AWS)
	var etcds []string
	for _, m := range set.Roster {
		etcds = append(etcds, m.Etcd)
		i := slices.IndexFunc(set.Snapshots, func(s snapshot.Snapshot) bool { return s.Member == m && s.Usable() })
		switch {
		case m.Etcd != etcd || o.leavesOut(m):
		case i < 0:
			o.step().Warn("set %s has no snapshot of %s that can be read, so the last writes may be missing", set.ID, m)
		default:
			members = append(members, disk.OnSnapshot(client, set.Snapshots[i].SnapshotID, m.Etcd, m.Name))
		}
	}
	switch {
	case len(members) > 0:
		return members, nil
	case slices.ContainsFunc(set.Roster, func(m volumes.Member) bool { return m.Etcd == etcd && o.leavesOut(m) }):
		return nil, failure.Refused("set %s has no snapshot of etcd %s that can be read and is not left out", set.ID, etcd).
			Next("Name fewer members in --leave-out, or use another set.")
	case len(etcds) > 0 && !slices.Contains(etcds, etcd):
		return nil, failure.Refused("set %s has no etcd cluster %q", set.ID, etcd).Next("Pass --etcd with one of: %s.", strings.Join(slices.Compact(etcds), ", "))
	}
	return nil, failure.Refused("set %s has no snapshot of etcd %s that can be read", set.ID, etcd).Next("`lifeboat show %s` says why.", set.ID)
}

// settle checks a source, and takes the set that "now" stands for. The set is not validated: reading it does that.
func (o Opener) settle(ctx context.Context, ref source.Source) (source.Source, error) {
	if err := Check(ref); err != nil || !ref.IsNow() || !o.TakesSets {
		return ref, err
	}
	cluster, err := o.Cluster()
	if err != nil {
		return ref, err
	}
	set, err := snapshot.Take(ctx, cluster.Cluster, snapshot.TakeOptions{})
	if cloud.Denied(err) {
		return ref, failure.Like(err, "cannot take a set to read: %w", err).Next("To read a set that exists, name it, such as latest.")
	}
	if err != nil {
		return ref, err
	}
	ref.Name = set.ID
	return ref, nil
}
