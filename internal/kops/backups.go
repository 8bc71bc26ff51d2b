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

// metaFile is written last, and describes the backup.
const metaFile = "_etcd_backup.meta"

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
		if path.Base(entry.Key) != metaFile {
			continue
		}
		name := path.Dir(entry.Key)
		backups = append(backups, Backup{Name: name, Time: cmp.Or(BackupTime(name), entry.Modified)})
	}
	slices.SortStableFunc(backups, func(a, b Backup) int { return a.Time.Compare(b.Time) })
	return backups, nil
}

// LastBackupVersion returns the etcd version that ran at etcd-manager's newest backup, or "" if that cannot be read.
func (s *State) LastBackupVersion(ctx context.Context, etcd string) string {
	backups, err := s.ListBackups(ctx, etcd)
	if err != nil || len(backups) == 0 {
		return ""
	}
	dir, _ := s.Backups(etcd) // It was opened above.
	data, _, err := dir.Get(ctx, path.Join(backups[len(backups)-1].Name, metaFile))
	if err != nil {
		return ""
	}
	version, _ := parseControlSpec(data) // Both files give the version in the same field.
	return version
}

// BackupTime returns the time that a backup's name begins with, or zero.
func BackupTime(name string) time.Time {
	stamp, _, _ := strings.Cut(name, "Z-")
	taken, _ := time.Parse(time.RFC3339, stamp+"Z")
	return taken
}
