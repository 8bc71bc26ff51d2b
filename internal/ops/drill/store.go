package drill

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
)

const (
	directory = "drills"
	// saveLimit bounds the writing of a record, which Ctrl-C waits for.
	saveLimit = 20 * time.Second
)

// save stores the record, also after ctx has ended. A store that fails does not fail the drill.
func (d *drill) save(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveLimit)
	defer cancel()
	if err := d.put(ctx); err != nil {
		progress.Of(d.cluster, "record").Warn("the drill's record was not stored, and a restore has to write to the same store: %s", cloud.Brief(err))
	}
}

func (d *drill) put(ctx context.Context) error {
	s, err := d.store()
	if err != nil {
		return err
	}
	step := progress.Of(d.cluster, "record")
	if last, err := lastIn(ctx, s); err != nil {
		step.Warn("the previous drill's record was not read: %s", cloud.Brief(err))
	} else if last != nil {
		d.Previous = &Previous{ID: last.ID, Kind: last.Kind, Verdict: last.Verdict, Started: last.Started}
	}
	key := path.Join(directory, d.ID+".json")
	if err := store.Save(ctx, s, key, d.Record); err != nil {
		return err
	}
	step.Say("stored in %s", s.URL(key))
	return nil
}

// lastIn returns the newest record in s, or nil.
func lastIn(ctx context.Context, s *store.Store) (*Record, error) {
	keys, err := recordKeys(ctx, s)
	if len(keys) == 0 {
		return nil, err
	}
	record, _, err := store.Load[Record](ctx, s, keys[len(keys)-1], Format)
	return record, err
}

// Since returns the records of the drills that began at t or later, oldest first.
func Since(ctx context.Context, s *store.Store, t time.Time) ([]*Record, error) {
	keys, err := recordKeys(ctx, s)
	if err != nil {
		return nil, err
	}
	var records []*Record
	for _, key := range slices.Backward(keys) {
		record, _, err := store.Load[Record](ctx, s, key, Format)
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

// recordKeys returns the keys of the records, oldest first: ids begin with their time.
func recordKeys(ctx context.Context, s *store.Store) ([]string, error) {
	entries, err := s.List(ctx, directory)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, entry := range entries {
		if journal.IsDrill(path.Base(entry.Key)) && path.Ext(entry.Key) == ".json" {
			keys = append(keys, entry.Key)
		}
	}
	return keys, nil
}
