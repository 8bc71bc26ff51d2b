package restore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/once"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/volumes"
)

// History is what the store knows of a cluster's restores and rollbacks.
type History struct {
	Cluster string `json:"cluster"`
	Store   string `json:"store"`
	// Lock is nil unless a run holds the lock, or died holding it.
	Lock *Holder `json:"lock"`
	// Runs holds every run, newest first.
	Runs []Run `json:"runs"`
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
func Status(ctx context.Context, cluster volumes.Cluster) (*History, error) {
	ctx = once.Scope(ctx)
	s, journals, err := openStore(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if journals, err = journal.Load(ctx, s); err != nil {
		return nil, err
	}
	if len(journals) == 0 {
		if err := confirmAddress(ctx, cluster); err != nil {
			return nil, err
		}
	}
	history := &History{Cluster: cluster.Name, Store: s.URL(""), Runs: []Run{}, Tasks: []Task{}}
	for _, j := range slices.Backward(journals) {
		history.Runs = append(history.Runs, describe(j))
	}
	if current := journals.Current(); current != nil && current.Completed() {
		kept := current.Replaced
		if inventory, err := volumes.List(ctx, cluster); err == nil { // the status needs only the store
			kept = surviving(current, inventory)
		}
		history.Tasks = tasks(cluster, current, kept)
	}
	record, err := lock.Peek(ctx, s, lock.Cluster)
	if err != nil {
		return nil, err
	}
	if record != nil {
		history.Lock = &Holder{record.Holder, record.Purpose, record.Since, record.Renewed}
	}
	return history, nil
}

// confirmAddress keeps "no restore yet" from being the answer to a mistyped name or state store.
func confirmAddress(ctx context.Context, cluster volumes.Cluster) error {
	if _, err := knownInventory(ctx, cluster); err != nil {
		return err
	}
	if _, err := kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS); errors.Is(err, store.ErrNotFound) {
		progress.Of(cluster, "status").Warn("%s has no cluster %s; if --state is mistyped, a run may be going on elsewhere", cluster.State, cluster.Name)
	}
	return nil
}
