package journal

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/store"
)

// DrillFormat is the version of a drill's stored record.
const DrillFormat = 1

// The kind and the verdicts of a drill that matter outside it.
const (
	DrillLive   = "live"
	DrillPassed = "passed"
	DrillFailed = "failed"
)

const drillDir = "drills"

// DrillOutline is what others read of a drill's record.
type DrillOutline struct {
	ID, Kind, Caller string
	Verdict, Summary string
	Started          time.Time
	Set              *struct{ ID string }
	Source, Restore  string
	RecoveryTime     struct{ Seconds *float64 }
}

// DrillKey returns where a drill's record is stored.
func DrillKey(id string) string { return path.Join(drillDir, id+".json") }

// LastDrill returns the newest record in s, or nil.
func LastDrill(ctx context.Context, s *store.Store) (*DrillOutline, error) {
	keys, err := drillKeys(ctx, s)
	if len(keys) == 0 {
		return nil, err
	}
	record, _, err := store.Load[DrillOutline](ctx, s, keys[len(keys)-1], DrillFormat)
	return record, err
}

// DrillsSince returns the records of the drills that began at t or later, oldest first.
func DrillsSince(ctx context.Context, s *store.Store, t time.Time) ([]*DrillOutline, error) {
	keys, err := drillKeys(ctx, s)
	if err != nil {
		return nil, err
	}
	var records []*DrillOutline
	for _, key := range slices.Backward(keys) {
		record, _, err := store.Load[DrillOutline](ctx, s, key, DrillFormat)
		if err != nil {
			return nil, err
		}
		if record.Started.Before(t) {
			break
		}
		records = append(records, record)
	}
	slices.Reverse(records)
	return records, nil
}

// drillKeys returns the keys of the records, oldest first: ids begin with their time.
func drillKeys(ctx context.Context, s *store.Store) ([]string, error) {
	entries, err := s.List(ctx, drillDir)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, entry := range entries {
		if IsDrill(path.Base(entry.Key)) && path.Ext(entry.Key) == ".json" {
			keys = append(keys, entry.Key)
		}
	}
	return keys, nil
}
