package kops

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Idle reports whether the kops state store shows that an etcd cluster existed
// before from, and shows no sign that it ran between from and to. A volume that
// was made empty at from was then still blank at to. What cannot be read shows nothing.
func (s *State) Idle(ctx context.Context, etcd string, from, to time.Time) bool {
	dir, err := s.Backups(etcd)
	if err != nil {
		return false
	}
	data, _, err := dir.Get(ctx, MarkerFile)
	var marker struct{ Timestamp json.Number }
	if err != nil || json.Unmarshal(data, &marker) != nil {
		return false
	}
	if created, _ := marker.Timestamp.Int64(); created <= 0 || !from.After(time.Unix(0, created)) {
		return false
	}
	backups, err := s.ListBackups(ctx, etcd)
	return err == nil && !slices.ContainsFunc(backups, func(b Backup) bool { return b.Time.After(from) && b.Time.Before(to) })
}
