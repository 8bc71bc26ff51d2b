package kops

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/store"
)

// specTimeout keeps a state store that does not answer from holding up a command which can do without it.
const specTimeout = 10 * time.Second

// Directories returns where kops keeps the files of a cluster, or of all clusters for "". If the
// spec cannot be read, that is only the cluster's own directory.
func Directories(ctx context.Context, url, cluster string, cfg aws.Config) []store.Location {
	home, err := store.OpenNamed(url, cluster, cfg)
	if err != nil {
		return nil
	}
	dirs := []store.Location{home.Location()}
	if state := tryRead(ctx, url, cluster, cfg); state != nil {
		dirs = append(dirs, state.Directories()...)
	}
	return dirs
}

// tryRead returns nil unless the cluster can be read soon.
func tryRead(ctx context.Context, url, cluster string, cfg aws.Config) *State {
	if cluster == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, specTimeout)
	defer cancel()
	state, _ := Read(ctx, url, cluster, cfg) // The command that needs the spec says why not.
	return state
}

// Directories returns the cluster's base directory, and those that its spec names for keys, secrets and backups.
func (s *State) Directories() []store.Location {
	dirs := []store.Location{s.dir.Location()}
	urls := []string{s.Spec.KeyStore, s.Spec.SecretStore}
	for _, etcd := range s.Spec.EtcdClusters {
		urls = append(urls, etcd.Backups.BackupStore)
	}
	for _, url := range urls {
		if dir, err := store.Parse(url); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// CheckStore refuses a lifeboat store at own that shares files with the cluster in the state
// store at url. It makes no call for the default store, which is "".
func CheckStore(ctx context.Context, url, cluster, own string, cfg aws.Config) error {
	if own == "" {
		return nil
	}
	dir, err := store.ForCluster(cluster, url, own, cfg)
	if err != nil {
		return err
	}
	// Where no state store is named, lifeboat's may be one.
	state := tryRead(ctx, cmp.Or(url, own), cluster, cfg)
	if state == nil {
		return nil
	}
	if url == "" {
		return dir.CheckApart(cluster, dir.Location())
	}
	return dir.CheckApart(cluster, state.Directories()...)
}
