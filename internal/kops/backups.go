package kops

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"
)

// BackupFile is the gzipped etcd snapshot within a backup's directory.
const BackupFile = "etcd.backup.gz"

// Backup is one of etcd-manager's own backups: a directory in the backup store.
type Backup struct {
	Name string
	Time time.Time
}

// ListBackups returns etcd-manager's finished backups of an etcd cluster, oldest first.
func (s *State) ListBackups(ctx context.Context, etcd string) ([]Backup, error) {
	dir, err := s.Backups(etcd)
	if err != nil {
		return nil, err
	}
	entries, err := dir.List(ctx, "")
	if err != nil {
		return nil, err
	}
	var backups []Backup
	for _, entry := range entries {
		if path.Base(entry.Key) != "_etcd_backup.meta" { // written last
			continue
		}
		backup := Backup{Name: path.Dir(entry.Key), Time: entry.Modified}
		if stamp, _, ok := strings.Cut(backup.Name, "Z-"); ok {
			if taken, err := time.Parse(time.RFC3339, stamp+"Z"); err == nil {
				backup.Time = taken
			}
		}
		backups = append(backups, backup)
	}
	slices.SortStableFunc(backups, func(a, b Backup) int { return a.Time.Compare(b.Time) })
	return backups, nil
}
