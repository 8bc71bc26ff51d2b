package kops

import (
	"cmp"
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
		name := path.Dir(entry.Key)
		backups = append(backups, Backup{Name: name, Time: cmp.Or(BackupTime(name), entry.Modified)})
	}
	slices.SortStableFunc(backups, func(a, b Backup) int { return a.Time.Compare(b.Time) })
	return backups, nil
}

// BackupTime returns the time that a backup's name begins with, or zero.
func BackupTime(name string) time.Time {
	stamp, _, _ := strings.Cut(name, "Z-")
	taken, _ := time.Parse(time.RFC3339, stamp+"Z")
	return taken
}
