package drill

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
)

// saveLimit bounds the writing of a record, which Ctrl-C waits for.
const saveLimit = 20 * time.Second

// save stores the record, also after ctx has ended. A store that fails does not fail the drill.
func (d *drill) save(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveLimit)
	defer cancel()
	if err := d.put(ctx); err != nil {
		progress.Of(d.cluster, "record").
			Warn("the drill's record was not stored, and a restore has to write to the same store: %s", cloud.Brief(err))
	}
}

func (d *drill) put(ctx context.Context) error {
	s, err := d.store()
	if err != nil {
		return err
	}
	step := progress.Of(d.cluster, "record")
	if last, err := journal.LastDrill(ctx, s); err != nil {
		step.Warn("the previous drill's record was not read: %s", cloud.Brief(err))
	} else if last != nil {
		d.Previous = &Previous{ID: last.ID, Kind: last.Kind, Verdict: last.Verdict, Started: last.Started}
	}
	key := journal.DrillKey(d.ID)
	if err := store.Save(ctx, s, key, d.Record); err != nil {
		return err
	}
	step.Say("stored in %s", s.URL(key))
	return nil
}
