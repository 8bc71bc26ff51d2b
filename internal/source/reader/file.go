package reader

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/store"
)

// openURL takes the URL of a file, or of the directory of one of etcd-manager's backups.
func (o Opener) openURL(ctx context.Context, url string) (Data, error) {
	location, err := store.Parse(url)
	if err != nil {
		return Data{}, err
	}
	if location.Bucket == "" {
		return openPath(ctx, location.Path)
	}
	cfg, err := o.AWS()
	if err != nil {
		return Data{}, err
	}
	bucket, err := store.Open(store.Location{Bucket: location.Bucket}.String(), cfg)
	if err != nil {
		return Data{}, err
	}
	if path.Ext(location.Path) == "" {
		location.Path = path.Join(location.Path, kops.BackupFile)
	}
	return o.openStored(ctx, bucket, location.Path)
}

func (o Opener) openStored(ctx context.Context, dir *store.Store, key string) (Data, error) {
	body, err := dir.Stream(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return Data{}, failure.Refused("there is no backup at %s", dir.URL(key)).Next("Check the name, or use %slatest.", backupPrefix)
	}
	if err != nil {
		return Data{}, err
	}
	defer body.Close()
	o.step().Say("reading %s", dir.URL(key))
	etcd, err := embedded.OpenFile(ctx, body)
	return Data{Etcd: etcd, Name: dir.URL(key), Time: kops.BackupTime(path.Base(path.Dir(key)))}, err
}

func openPath(ctx context.Context, name string) (Data, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, kops.BackupFile)
	}
	file, err := os.Open(name)
	if err != nil {
		return Data{Name: name}, errors.Unwrap(err)
	}
	defer file.Close()
	etcd, err := embedded.OpenFile(ctx, file)
	return Data{Etcd: etcd, Name: name}, err
}
