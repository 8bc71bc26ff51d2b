package kops

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Idle reports whether the kops state store shows that an etcd cluster existed
// before from, and shows no sign that it ran between from and to. A volume that
// was made empty at from was then still blank at to. What cannot be read shows nothing.
func (s *State) Idle(ctx context.Context, etcd string, from, to time.Time) bool {
	created, backups, err := s.signsOfLife(ctx, etcd)
	if err != nil || created.IsZero() || !from.After(created) {
		return false
	}
	return !slices.ContainsFunc(backups, func(b Backup) bool { return b.Time.After(from) && b.Time.Before(to) })
}

// LastRan returns the last time at which the kops state store shows an etcd cluster
// running: its creation, or etcd-manager's newest backup of it.
func (s *State) LastRan(ctx context.Context, etcd string) (time.Time, error) {
	created, backups, err := s.signsOfLife(ctx, etcd)
	if len(backups) > 0 && backups[len(backups)-1].Time.After(created) {
		return backups[len(backups)-1].Time, nil
	} else if err == nil && created.IsZero() {
		dir, _ := s.Backups(etcd) // It was opened above.
		err = fmt.Errorf("%s does not say when etcd was created", dir.URL(MarkerFile))
	}
	return created, err
}

// signsOfLife returns the time in an etcd cluster's marker, which is zero if it gives none, and the backups.
func (s *State) signsOfLife(ctx context.Context, etcd string) (created time.Time, backups []Backup, err error) {
	dir, err := s.Backups(etcd)
	if err != nil {
		return created, nil, err
	}
	data, _, err := dir.Get(ctx, MarkerFile)
	if err != nil {
		return created, nil, err
	}
	var marker struct{ Timestamp json.Number }
	_ = json.Unmarshal(data, &marker) // any content counts as a marker
	if nanoseconds, _ := marker.Timestamp.Int64(); nanoseconds > 0 {
		created = time.Unix(0, nanoseconds)
	}
	backups, err = s.ListBackups(ctx, etcd)
	return created, backups, err
}
