package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/store"
)

func (o opener) openBackup(ctx context.Context, name string) (source, error) {
	if o.app.state == "" {
		return source{}, failure.Usage("etcd-manager's backups are found through the state store, and none is named").Next("Pass --state, or set KOPS_STATE_STORE.")
	}
	cluster, err := o.cluster()
	if err != nil {
		return source{}, err
	}
	state, err := kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS)
	if err != nil {
		return source{}, err
	}
	dir, err := state.Backups(o.etcd)
	if err != nil {
		return source{}, err
	}
	if isLatest(name) {
		backups, err := state.ListBackups(ctx, o.etcd)
		if err != nil {
			return source{}, err
		}
		backups = slices.DeleteFunc(backups, func(b kops.Backup) bool { return !o.before.IsZero() && !b.Time.Before(o.before) })
		if len(backups) == 0 {
			return source{}, failure.Refused("etcd-manager has no such backup in %s", dir.URL("")).Next("Check --etcd and --before, or name a set.")
		}
		name = backups[len(backups)-1].Name
	}
	return o.openStored(ctx, dir, path.Join(name, kops.BackupFile))
}

// openURL takes the URL of a file, or of the directory of one of etcd-manager's backups.
func (o opener) openURL(ctx context.Context, url string) (source, error) {
	location, err := store.Parse(url)
	if err != nil {
		return source{}, err
	}
	if location.Bucket == "" {
		return openPath(ctx, location.Path)
	}
	cfg, err := o.app.awsConfig(ctx)
	if err != nil {
		return source{}, err
	}
	cfg.Region = cmp.Or(cfg.Region, anyRegion)
	bucket, err := store.Open(store.Location{Bucket: location.Bucket}.String(), cfg)
	if err != nil {
		return source{}, err
	}
	if path.Ext(location.Path) == "" {
		location.Path = path.Join(location.Path, kops.BackupFile)
	}
	return o.openStored(ctx, bucket, location.Path)
}

func (o opener) openStored(ctx context.Context, dir *store.Store, key string) (source, error) {
	body, err := dir.Stream(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return source{}, failure.Refused("there is no backup at %s", dir.URL(key)).Next("Check the name, or use %slatest.", backupPrefix)
	}
	if err != nil {
		return source{}, err
	}
	defer body.Close()
	o.app.say(readStep, "reading %s", dir.URL(key))
	etcd, err := embedded.OpenFile(ctx, body)
	return source{etcd, dir.URL(key)}, err
}

func openPath(ctx context.Context, name string) (source, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, kops.BackupFile)
	}
	file, err := os.Open(name)
	if err != nil {
		return source{name: name}, errors.Unwrap(err)
	}
	defer file.Close()
	etcd, err := embedded.OpenFile(ctx, file)
	return source{etcd, name}, err
}
