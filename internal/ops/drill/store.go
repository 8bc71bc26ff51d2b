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
	body, err := store.Encode(d.Record)
	if err != nil {
		return err
	}
	key := path.Join(directory, d.ID+".json")
	if err := s.Put(ctx, key, body); err != nil {
		return err
	}
	step.Say("stored in %s", s.URL(key))
	return nil
}

// lastIn returns the newest record in s, or nil. Ids begin with their time.
func lastIn(ctx context.Context, s *store.Store) (*Record, error) {
	entries, err := s.List(ctx, directory)
	if err != nil {
		return nil, err
	}
	for _, entry := range slices.Backward(entries) {
		if !journal.IsDrill(path.Base(entry.Key)) || path.Ext(entry.Key) != ".json" {
			continue
		}
		body, _, err := s.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		return store.Decode[Record](s.URL(entry.Key), body, Format)
	}
	return nil, nil
}
