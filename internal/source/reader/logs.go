package reader

import (
	"context"
	"path"
	"slices"
	"sync"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// copies returns the set that ref names, the earlier sets, and etcd-manager's backups.
func (o Opener) copies(ctx context.Context, ref source.Source, etcd string) (timeline.Copies, error) {
	cluster, err := o.Cluster()
	if err != nil {
		return timeline.Copies{}, err
	}
	sets, err := snapshot.List(ctx, cluster)
	if err != nil {
		return timeline.Copies{}, err
	}
	named, err := o.withLog(ctx, cluster, sets, ref, etcd)
	if err != nil {
		return timeline.Copies{}, err
	}
	if _, err := o.membersOf(cluster, named, etcd); err != nil {
		return timeline.Copies{}, err
	}
	o.step().Say("reading the log of etcd %s in set %s, taken %s ago", etcd, named.ID, text.Age(named.Time))
	client := cloud.EBS(cluster.AWS)
	copies := timeline.Copies{
		Sets:    []timeline.Set{timelineSet(client, o.without(named), etcd)},
		Backups: sync.OnceValue(func() []timeline.Backup { return o.bases(ctx, cluster, etcd) }),
		Step:    o.step(),
	}
	for _, set := range sets[1+slices.IndexFunc(sets, func(s *snapshot.Set) bool { return s.ID == named.ID }):] {
		if set = o.without(set); holdsLog(set, etcd) {
			copies.Sets = append(copies.Sets, timelineSet(client, set, etcd))
		}
	}
	return copies, nil
}

// withLog returns the set that ref names. Here "latest" is the newest set that
// can be read, even one that holds the disaster: the way back is in its log.
func (o Opener) withLog(ctx context.Context, cluster *open.View, sets []*snapshot.Set, ref source.Source, etcd string) (*snapshot.Set, error) {
	if !ref.IsLatest() {
		return Select(ctx, cluster, ref.Name, ref.Before)
	}
	for _, set := range sets {
		switch {
		case !ref.Before.IsZero() && !set.Time.Before(ref.Before):
		case holdsLog(set, etcd) && lostLog(set, etcd):
			o.step().Warn("set %s is passed over, as it is corrupt: no log of etcd %s can be read", set.ID, etcd)
		case holdsLog(set, etcd):
			return set, nil
		case set.State == snapshot.Pending:
			o.step().Warn("set %s is passed over, as it is still pending: its snapshots cannot be read until they are complete", set.ID)
		}
	}
	return Select(ctx, cluster, ref.Name, ref.Before) // It says what is missing.
}

// holdsLog reports whether a set has a snapshot of an etcd cluster that can be read.
func holdsLog(set *snapshot.Set, etcd string) bool {
	return set.Problem == "" && set.OfLiveVolumes() && slices.ContainsFunc(set.Snapshots, func(s snapshot.Snapshot) bool { return s.Etcd == etcd && s.Usable() })
}

// lostLog reports whether a deep read found, in every member of an etcd cluster, damage that keeps its log from being read.
func lostLog(set *snapshot.Set, etcd string) bool {
	return !slices.ContainsFunc(set.Snapshots, func(s snapshot.Snapshot) bool {
		return s.Etcd == etcd && s.Usable() && disk.Kind(s.Damage).KeepsLog()
	})
}

func timelineSet(client blocks.Client, set *snapshot.Set, etcd string) timeline.Set {
	found := timeline.Set{Name: set.ID, Time: set.Time}
	for _, s := range set.Snapshots {
		if s.Etcd != etcd || !s.Usable() {
			continue
		}
		found.Members = append(found.Members, disk.OnSnapshot(client, s.SnapshotID, s.Etcd, s.Name))
		if s.VolumeID != "" {
			found.Volumes = append(found.Volumes, s.VolumeID)
		}
		if s.Time.After(found.Time) {
			found.Time = s.Time
		}
		found.Revision = max(found.Revision, s.Revision)
	}
	roster := slices.DeleteFunc(slices.Clone(set.Roster), func(m volumes.Member) bool { return m.Etcd != etcd })
	found.Quorum = kops.Majority(len(roster))
	return found
}

// bases returns etcd-manager's backups. Without them a set still reaches some way back, so a failure is a warning.
func (o Opener) bases(ctx context.Context, cluster *open.View, etcd string) (bases []timeline.Backup) {
	if cluster.State == "" {
		o.step().Warn("etcd-manager's backups may reach further back: pass --state, or set KOPS_STATE_STORE")
		return nil
	}
	dir, backups, err := o.listBackups(ctx, etcd)
	if err != nil {
		o.step().Warn("etcd-manager's backups may reach further back, but cannot be listed: %s", cloud.Brief(err))
		return nil
	}
	for _, backup := range backups {
		read := func(ctx context.Context) (*embedded.Etcd, error) {
			data, err := o.openStored(ctx, dir, path.Join(backup.Name, kops.BackupFile))
			return data.Etcd, err
		}
		bases = append(bases, timeline.Backup{Name: backupPrefix + backup.Name, Time: backup.Time, Open: read})
	}
	return bases
}
