package kops

import (
	"context"
	"encoding/json"
	"time"
)

// Created returns the time in an etcd cluster's marker, which is zero if it gives none.
func (s *State) Created(ctx context.Context, etcd string) (created time.Time, err error) {
	dir, err := s.Backups(etcd)
	if err != nil {
		return created, err
	}
	data, _, err := dir.Get(ctx, MarkerFile)
	if err != nil {
		return created, err
	}
	var marker struct{ Timestamp json.Number }
	_ = json.Unmarshal(data, &marker) // any content counts as a marker
	if nanoseconds, _ := marker.Timestamp.Int64(); nanoseconds > 0 {
		created = time.Unix(0, nanoseconds)
	}
	return created, nil
}
