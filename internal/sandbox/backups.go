package sandbox

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine/database"
)

// Backup has etcd-manager back up every etcd cluster that has a quorum, as it
// does every 15 minutes, and returns the name of main's backup.
func (c *Cluster) Backup(ctx context.Context) (name string, err error) {
	for _, etcd := range c.spec.Etcd {
		made, failed := c.backUp(ctx, etcd)
		if etcd == "main" {
			name = made
		}
		err = errors.Join(err, failed)
	}
	return name, err
}

// backUp writes one of etcd-manager's backups to the state store, and returns its name.
func (c *Cluster) backUp(ctx context.Context, etcd string) (string, error) {
	store, err := c.Store(ctx, etcd)
	if err != nil {
		return "", err
	}
	pairs, _, err := store.List(ctx, "/")
	if err != nil {
		return "", fmt.Errorf("backing up etcd %s: %w", etcd, err)
	}
	file, err := database.Snapshot(pairs, c.spec.EtcdVersion)
	if err != nil {
		return "", err
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write(file)
	if err := errors.Join(err, zipper.Close()); err != nil {
		return "", err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	e, now := c.etcd[etcd], time.Now().UTC()
	if e.backups == nil {
		e.backups = map[string][]engine.Pair{}
	}
	name := fmt.Sprintf("%s-%06d", now.Format(time.RFC3339), len(e.backups))
	e.backups[name] = pairs
	dir := "backups/etcd/" + etcd + "/" + name
	c.put(dir+"/etcd.backup.gz", zipped.String())
	c.put(dir+"/_etcd_backup.meta", fmt.Sprintf(`{"etcdVersion":%q,"timestamp":"%d","clusterSpec":%s}`, c.spec.EtcdVersion, now.Unix(), c.controlSpec()))
	return name, nil
}

// BackUpEvery calls Backup now, and then at an interval until the cluster is closed. Under protokube it does nothing.
func (c *Cluster) BackUpEvery(ctx context.Context, interval time.Duration) error {
	if c.spec.Kops.protokube() {
		return nil
	}
	background, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-background.Done():
				return
			case <-time.After(interval):
			}
			attempt, cancel := context.WithTimeout(background, 5*probeTimeout)
			_, _ = c.Backup(attempt) // with no quorum there is no backup
			cancel()
		}
	})
	c.mu.Lock()
	c.closers = append(c.closers, stop, running.Wait)
	c.mu.Unlock()
	_, err := c.Backup(ctx)
	return err
}
