package restore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/volumes"
)

// Overview is what the store knows of a cluster's restores and rollbacks.
type Overview struct {
	Cluster string `json:"cluster"`
	Store   string `json:"store"`
	// Lock is nil unless a run holds the lock, or died holding it.
	Lock *Holder `json:"lock"`
	// Runs holds every run, newest first.
	Runs []Run `json:"runs"`
	// Standing says where the last run stands if it is unfinished or not fully
	// verified, and Ways are then the commands that lead on.
	Standing string `json:"standing,omitempty"`
	Ways     []Way  `json:"ways"`
	// Tasks holds what the run that the cluster now stands on left to do.
	Tasks []Task `json:"tasks"`
}

// Holder is a run that took the lock. A live one renews it every few seconds.
type Holder struct {
	Caller  string    `json:"caller"`
	Purpose string    `json:"purpose"`
	Since   time.Time `json:"since"`
	Renewed time.Time `json:"renewed"`
}

// Status reads the cluster's journals and lock.
func Status(ctx context.Context, target volumes.Target) (*Overview, error) {
	cluster := open.ViewOf(target)
	found := cluster.Read(ctx, open.Journals)
	if found.StoreErr != nil {
		return nil, found.StoreErr
	}
	journals, err := cluster.JournalsSince(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	if len(journals) == 0 {
		if err := confirmAddress(ctx, cluster); err != nil {
			return nil, err
		}
	}
	overview := &Overview{Cluster: cluster.Name, Store: found.StoreURL()}
	for _, j := range slices.Backward(journals) {
		overview.Runs = append(overview.Runs, describe(j))
	}
	if len(journals) > 0 { // the status needs only the store, so these may fail
		found.Read(ctx, open.Volumes|open.Groups)
	}
	found.Journals = journals
	state := found.ForRuns()
	if last := runs.Decide(state, runs.Request{Command: runs.Look}); len(last.Ways) > 0 && last.Run.Outcome != journal.Verified {
		overview.Standing, overview.Ways = last.Reason, last.Ways
	}
	current := journals.Current()
	if last := journals.Last(); last != nil && last.Completed() { // a repair leaves tasks too
		current = last
	}
	if current != nil {
		overview.Tasks = tasks(cluster, withoutGoneWorkers(ctx, cluster, current), state)
	}
	record, err := lock.Peek(ctx, found.Store, lock.Cluster)
	if err != nil {
		return nil, err
	}
	if record != nil {
		overview.Lock = &Holder{record.Holder, record.Purpose, record.Since, record.Renewed}
	}
	return overview, nil
}

// confirmAddress keeps "no restore yet" from being the answer to a mistyped name or state store.
func confirmAddress(ctx context.Context, cluster *open.View) error {
	if err := requireMembers(ctx, cluster); err != nil {
		return err
	}
	if _, err := cluster.Spec(ctx); errors.Is(err, store.ErrNotFound) {
		progress.Of(cluster, "status").Warn("%s has no cluster %s; if --state is mistyped, a run may be going on elsewhere", cluster.State, cluster.Name)
	}
	return nil
}
