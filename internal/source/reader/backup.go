package reader

import (
	"context"
	"path"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/store"
)

func (o Opener) openBackup(ctx context.Context, ref source.Source, etcd string) (Data, error) {
	cluster, dir, err := o.backupStore(ctx, etcd)
	if err != nil {
		return Data{}, err
	}
	name := ref.Name
	if ref.IsLatest() {
		backups, err := cluster.Backups(ctx, etcd)
		if err != nil {
			return Data{}, err
		}
		if ref.Before.IsZero() && !ref.IsMoment() {
			backups = o.withoutGivenUp(ctx, cluster, backups)
		}
		if name = latestBackup(backups, ref); name == "" {
			return Data{}, failure.Refused("etcd-manager has no such backup in %s", dir.URL("")).Next("Check --etcd and --before, or name a set.")
		}
	}
	return o.openStored(ctx, dir, path.Join(name, kops.BackupFile))
}

// latestBackup returns the name of the backup that "latest" means, or "". With
// a time it is the first one after it, which may still hold that time.
func latestBackup(backups []kops.Backup, ref source.Source) (name string) {
	for _, backup := range backups {
		if !ref.Before.IsZero() && !backup.Time.Before(ref.Before) {
			break
		}
		name = backup.Name
		if !ref.At.IsZero() && !backup.Time.Before(ref.At) {
			break
		}
	}
	return name
}

// listBackups returns where etcd-manager keeps an etcd cluster's backups, and those, oldest first.
func (o Opener) listBackups(ctx context.Context, etcd string) (*store.Store, []kops.Backup, error) {
	cluster, dir, err := o.backupStore(ctx, etcd)
	if err != nil {
		return nil, nil, err
	}
	backups, err := cluster.Backups(ctx, etcd)
	return dir, backups, err
}

func (o Opener) backupStore(ctx context.Context, etcd string) (*open.View, *store.Store, error) {
	cluster, err := o.Cluster()
	if err != nil {
		return nil, nil, err
	}
	if cluster.State == "" {
		return nil, nil, failure.Usage("etcd-manager's backups are found through the state store, and none is named").
			Next("Pass --state, or set KOPS_STATE_STORE.")
	}
	state, err := cluster.Spec(ctx)
	if err != nil {
		return nil, nil, err
	}
	dir, err := state.Backups(etcd)
	return cluster, dir, err
}

// withoutGivenUp drops the newest backups if they hold data that a restore went back from.
func (o Opener) withoutGivenUp(ctx context.Context, cluster *open.View, backups []kops.Backup) []kops.Backup {
	journals, _ := cluster.Journals(ctx) // Without them nothing is known to be given up.
	givenUp := catalogue.GivenUp(journals)
	for len(backups) > 0 {
		newest := backups[len(backups)-1]
		run := givenUp.By(newest.Time)
		if run == "" {
			break
		}
		o.step().Warn("passed over %s%s: it holds data that %s went back from", backupPrefix, newest.Name, run)
		backups = backups[:len(backups)-1]
	}
	return backups
}
