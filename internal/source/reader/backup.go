package reader

import (
	"context"
	"path"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/store"
)

func (o Opener) openBackup(ctx context.Context, ref source.Source, etcd string) (Data, error) {
	state, dir, err := o.backupStore(ctx, etcd)
	if err != nil {
		return Data{}, err
	}
	name := ref.Name
	if ref.IsLatest() {
		backups, err := state.ListBackups(ctx, etcd)
		if err != nil {
			return Data{}, err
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
	state, dir, err := o.backupStore(ctx, etcd)
	if err != nil {
		return nil, nil, err
	}
	backups, err := state.ListBackups(ctx, etcd)
	return dir, backups, err
}

func (o Opener) backupStore(ctx context.Context, etcd string) (*kops.State, *store.Store, error) {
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
	return state, dir, err
}
