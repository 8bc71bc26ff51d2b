package setlog

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// readers bounds the days that are read at once.
const readers = 16

// Since returns the entries from t on, oldest first, preceded by those back to
// the day of the last restorable set before t. If that set is not among them,
// the log has none.
func Since(ctx context.Context, s *store.Store, t time.Time) ([]Entry, error) {
	files, err := s.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, file := range files {
		if dayKey.MatchString(file.Key) {
			keys = append(keys, file.Key)
		}
	}
	first, _ := slices.BinarySearch(keys, key(t))
	entries, err := read(ctx, s, keys[first:])
	restorableBefore := func(e Entry) bool { return e.Unfit == "" && e.Time.Before(t) }
	for ; err == nil && first > 0 && !slices.ContainsFunc(entries, restorableBefore); first-- {
		var earlier []Entry
		earlier, err = read(ctx, s, keys[first-1:first])
		entries = append(entries, earlier...)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries, err
}

func read(ctx context.Context, s *store.Store, keys []string) ([]Entry, error) {
	days := make([][]Entry, len(keys))
	err := wait.Limited(ctx, readers, keys, func(ctx context.Context, i int, key string) error {
		d, _, err := store.Load[day](ctx, s, key, Format)
		if err == nil {
			days[i] = d.Sets
		}
		return err
	})
	return slices.Concat(days...), err
}
