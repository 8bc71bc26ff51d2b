package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

const markerFile = "etcd-cluster-created"

func controlPath(etcd string) string { return "backups/etcd/" + etcd + "/control/" }

// MarkerKey returns the key in Bucket of an etcd cluster's marker. Masters that boot without it discard their data.
func (c *Cluster) MarkerKey(etcd string) string { return c.Name + "/" + controlPath(etcd) + markerFile }

// command is a queued restore command.
type command struct {
	key    string
	backup string
}

// oldestCommand returns the restore command that etcd-manager would run next.
func (c *Cluster) oldestCommand(etcd string) (command, bool) {
	for _, object := range c.Account.Objects(Bucket, c.Name+"/"+controlPath(etcd)) {
		var body struct{ RestoreBackup *struct{ Backup string } }
		if strings.HasSuffix(object.Key, "/_command.json") && json.Unmarshal(object.Body, &body) == nil && body.RestoreBackup != nil {
			return command{object.Key, body.RestoreBackup.Backup}, true
		}
	}
	return command{}, false
}

// QueueRestore backs up an etcd cluster as it is now and queues etcd-manager's command to restore that backup.
// The command lies dormant until a master boots. It returns the command's key in Bucket.
func (c *Cluster) QueueRestore(ctx context.Context, etcd string) (string, error) {
	name, err := c.backUp(ctx, etcd)
	if err != nil {
		return "", err
	}
	path := controlPath(etcd) + name + "/_command.json"
	c.put(path, fmt.Sprintf(`{"timestamp":"%d","restoreBackup":{"clusterSpec":%s,"backup":%q}}`, time.Now().UnixNano(), c.controlSpec(), name))
	return c.Name + "/" + path, nil
}

// finishRestore copies a backup's keys into the etcd cluster that was emptied for it, then deletes the command.
// A command that names an unknown backup stays queued.
func (c *Cluster) finishRestore(ctx context.Context, e *etcdCluster, store engine.Store) error {
	c.mu.Lock()
	queued := e.restoring
	pairs, known := e.backups[queued.backup]
	c.mu.Unlock()
	if queued.key == "" {
		return nil
	}
	for _, pair := range pairs {
		if _, err := store.Apply(ctx, engine.Change{Key: pair.Key, Value: pair.Value}); err != nil {
			return err
		}
	}
	if known {
		c.Account.DeleteObject(Bucket, queued.key)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e.restoring = command{}
	return nil
}
