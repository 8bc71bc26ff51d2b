package scheduled

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/setlog"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// logLimit bounds a write to the log of sets, which Ctrl-C waits for.
const logLimit = 10 * time.Second

// log records the run's set for `lifeboat report`.
func (r *Result) log(ctx context.Context, cluster *open.View) {
	entry := setlog.EntryOf(r.Set)
	entry.Ended = time.Now().UTC()
	entry.Break = entry.Break || r.Proof != nil && r.Proof.Break != ""
	for _, copied := range r.Copies {
		if copied.State == snapshot.Complete {
			entry.Copies = append(entry.Copies, copied.Region)
		}
	}
	writeLog(ctx, cluster, entry, setlog.Add)
}

// LogCopy records a copy that was made outside a backup run, if it is complete.
func LogCopy(ctx context.Context, target volumes.Target, copied *snapshot.Set) {
	cluster := open.ViewOf(target)
	if copied.State == snapshot.Complete {
		writeLog(ctx, cluster, setlog.EntryOf(copied), setlog.AddCopy)
	}
}

// logCorruption keeps what a later read found in a set that is about to be deleted.
func logCorruption(ctx context.Context, cluster *open.View, set *snapshot.Set) {
	if set.Verdict == snapshot.Unsound {
		writeLog(ctx, cluster, setlog.EntryOf(set), setlog.Correct)
	}
}

// writeLog only warns of a failure, since a backup does not depend on lifeboat's store.
func writeLog(ctx context.Context, cluster *open.View, entry setlog.Entry, write func(context.Context, *store.Store, setlog.Entry) error) {
	if !cluster.HasStore() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logLimit)
	defer cancel()
	s, err := cluster.OwnStore()
	if err == nil {
		err = write(ctx, s, entry)
	}
	if err != nil {
		progress.Of(cluster, "record").Warn("`lifeboat report` will lack a record of set %s: %s", entry.Set, cloud.Brief(err))
	}
}
