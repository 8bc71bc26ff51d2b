package backup

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// reader lets one set be read at a time. Reading takes far more memory than
// anything else, and many clusters may be at work in one process.
var reader = semaphore.NewWeighted(1)

// Prove reads the etcd inside a set and records the verdict on the set. A
// verdict that cannot be recorded, as under a read-only role, still stands.
func Prove(ctx context.Context, cluster volumes.Cluster, set *snapshot.Set) (*snapshot.Proof, error) {
	if err := reader.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	proof, err := snapshot.Read(ctx, cluster, set)
	reader.Release(1)
	if err != nil {
		return nil, err
	}
	if err := snapshot.Record(ctx, cluster, set, proof); err != nil {
		progress.Of(cluster, "prove").Warn("the verdict on set %s is not recorded: %s", set.ID, cloud.Brief(err))
	}
	return proof, nil
}

// Contents returns a proof as checks, one for each member, or one for all if none was read.
func Contents(proof *snapshot.Proof) []check.Result {
	const id = check.Contents
	var results []check.Result
	if len(proof.Members) > 0 && !slices.ContainsFunc(proof.Members, func(m snapshot.MemberProof) bool { return m.Verdict != snapshot.Unread }) {
		return []check.Result{check.Skip(id, "no snapshot could be read: %s", proof.Members[0].Detail)}
	}
	for _, m := range proof.Members {
		result := check.Passed(id, "%s, revision %d, log %d/%d, etcd %s", text.Count(m.Objects, "object"), m.Revision, m.Term, m.Index, m.EtcdVersion)
		switch {
		case m.Verdict == snapshot.Unsound:
			result = check.Failed(id, "%s", m.Detail).WithFix("Take another set with `lifeboat snapshot --deep`.")
		case m.Verdict != snapshot.Sound:
			result = check.Skip(id, "%s", m.Detail)
		case m.Warning != "":
			result = check.Warned(id, "%s; %s", m.Warning, result.Detail)
		}
		results = append(results, result.On(m.String()))
	}
	return results
}
