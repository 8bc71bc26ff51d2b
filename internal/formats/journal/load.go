package journal

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// window is how many journals are read at a time, from the newest backwards.
const window = 20

// Journals are numbered, so their order does not depend on anyone's clock.
var journalKey = regexp.MustCompile(`^journals/(\d{6})\.json$`)

// Reader reads the journals in a cluster's store.
type Reader struct {
	Store *store.Store
	// Cache may be nil.
	Cache *store.Cache
}

// Recent reads the newest journals, which say what the cluster stands on now:
// Last, Unfinished, Current and the run that Current undoes are always right.
// Its cost does not grow with the number of runs.
func (r Reader) Recent(ctx context.Context) (List, error) {
	return r.load(ctx, func(List) bool { return true })
}

// Since is Recent, and goes back until the history Covers t.
func (r Reader) Since(ctx context.Context, t time.Time) (List, error) {
	return r.load(ctx, func(h List) bool { return h.Covers(t) })
}

// Covers reports whether h has the run that was the newest at t, and all later ones.
func (h List) Covers(t time.Time) bool {
	return len(h) == 0 || h[0].oldest || h[0].Started.Before(t)
}

// Changed reports whether any run has written a journal since h was read.
func (h List) Changed(ctx context.Context, s *store.Store) (bool, error) {
	r := Reader{Store: s}
	entries, err := r.list(ctx)
	switch {
	case err != nil:
		return false, err
	case len(entries) == 0 || len(h) == 0:
		return len(entries) != len(h), nil
	}
	now, err := r.read(ctx, entries[len(entries)-1].Key)
	if err != nil {
		return false, err
	}
	return now.key != h.Last().key || now.Writes != h.Last().Writes, nil
}

func (r Reader) load(ctx context.Context, enough func(List) bool) (List, error) {
	unread, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	// The listing alone shows an empty file, however old.
	if i := slices.IndexFunc(unread, func(e store.Entry) bool { return e.Size == 0 }); i >= 0 {
		if _, err := r.read(ctx, unread[i].Key); err != nil {
			return nil, err
		}
	}
	var journals List
	for len(unread) > 0 && (!journals.hasCurrent() || !enough(journals)) {
		from := max(0, len(unread)-window)
		older, err := r.readAll(ctx, unread[from:])
		if err != nil {
			return nil, err
		}
		older[0].oldest = from == 0
		journals = append(older, journals...)
		unread = unread[:from]
	}
	// A run takes over with one write, its own. What it took over from ends here.
	for i, j := range journals {
		if i+1 < len(journals) && j.Unfinished() {
			j.Outcome, j.Ended = Superseded, journals[i+1].Started
		}
	}
	return journals, nil
}

// hasCurrent reports whether h has the current run, and the one that it undoes.
func (h List) hasCurrent() bool {
	current := h.Current()
	return current != nil && (current.Undoes == "" || h.Find(current.Undoes) != nil)
}

func (r Reader) list(ctx context.Context) ([]store.Entry, error) {
	entries, err := r.Cache.List(ctx, r.Store, "journals")
	return slices.DeleteFunc(entries, func(e store.Entry) bool { return !journalKey.MatchString(e.Key) }), err
}

func (r Reader) readAll(ctx context.Context, entries []store.Entry) (List, error) {
	journals := make(List, len(entries))
	// A read may be shared with other callers, so one that fails does not end the others.
	return journals, wait.Limited(ctx, 10, entries, func(_ context.Context, i int, entry store.Entry) (err error) {
		journals[i], err = r.read(ctx, entry.Key)
		return err
	})
}

// read decodes anew for each caller, since a run changes its journal.
func (r Reader) read(ctx context.Context, key string) (*Journal, error) {
	data, version, err := r.Cache.Get(ctx, r.Store, key)
	if err != nil {
		return nil, err
	}
	j, err := store.Decode[Journal](r.Store.URL(key), data, Format)
	if err != nil {
		return nil, err
	}
	if j.ID == "" || !slices.Contains(j.Steps(), j.Step()) || len(j.Placements) == 0 {
		return nil, failure.Refused("%s is damaged: it lacks an id, a known step or its placements", r.Store.URL(key)).
			Next("Put back the file that lifeboat wrote, or move this one away.")
	}
	j.key, j.version = key, version
	return j, nil
}
