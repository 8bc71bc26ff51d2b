package main

import (
	"context"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (o opener) openSet(ctx context.Context, selector string) (source, error) {
	cluster, err := o.cluster()
	if err != nil {
		return source{}, err
	}
	set, err := o.app.selectIn(ctx, cluster, selector, o.before)
	if err != nil {
		return source{}, err
	}
	members, err := o.membersOf(cluster, set)
	if err != nil {
		return source{}, err
	}
	o.app.say(readStep, "reading etcd %s of set %s, taken %s ago", o.etcd, set.ID, text.Age(set.Time))
	etcd, damaged, err := embedded.OpenMembers(ctx, members)
	if len(damaged) > 0 {
		o.app.warn(readStep, "passed over, so the last writes may be missing: %s", &embedded.UnsoundError{Reports: damaged})
	}
	return source{etcd, set.ID}, err
}

func (o opener) membersOf(cluster volumes.Cluster, set *snapshot.Set) (members []disk.Source, err error) {
	client := cloud.EBS(cluster.AWS)
	var etcds []string
	for _, m := range set.Roster {
		etcds = append(etcds, m.Etcd)
		i := slices.IndexFunc(set.Snapshots, func(s snapshot.Snapshot) bool { return s.Member == m && s.State == "completed" && !s.Archived })
		switch {
		case m.Etcd != o.etcd:
		case i < 0:
			o.app.warn(readStep, "set %s has no snapshot of %s that can be read, so the last writes may be missing", set.ID, m)
		default:
			members = append(members, disk.OnSnapshot(client, set.Snapshots[i].SnapshotID, m.Etcd, m.Name))
		}
	}
	switch {
	case len(members) > 0:
		return members, nil
	case len(etcds) > 0 && !slices.Contains(etcds, o.etcd):
		return nil, failure.Refused("set %s has no etcd cluster %q", set.ID, o.etcd).Next("Pass --etcd with one of: %s.", strings.Join(slices.Compact(etcds), ", "))
	}
	return nil, failure.Refused("set %s has no snapshot of etcd %s that can be read", set.ID, o.etcd).Next("`lifeboat show %s` says why.", set.ID)
}
