package restore

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/lock"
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
	s, journals, err := openStore(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if len(journals) == 0 { // "no restore yet" must not be the answer to a mistyped name
		if _, err := knownInventory(ctx, cluster); err != nil {
			return nil, err
		}
	}
	history := &History{Cluster: cluster.Name, Store: s.URL(""), Runs: []Run{}, Tasks: []Task{}}
	for _, j := range slices.Backward(journals) {
		history.Runs = append(history.Runs, describe(j))
	}
	if current := journals.Current(); current != nil {
		history.Tasks = tasks(cluster, current)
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
