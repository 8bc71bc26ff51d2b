package scheduled

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// reading lets one set be read at a time. Reading takes far more memory than
// anything else, and many clusters may be at work in one process.
var reading = semaphore.NewWeighted(1)

func read(ctx context.Context, target volumes.Target, set *snapshot.Set) (*snapshot.Proof, error) {
	return readKeeping(ctx, open.ViewOf(target), set, nil)
}

func readKeeping(ctx context.Context, cluster *open.View, set *snapshot.Set, kept *disk.Keeper) (*snapshot.Proof, error) {
	if err := reading.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer reading.Release(1)
	proof, err := snapshot.ReadKeeping(ctx, cluster, set, kept)
	if err == nil {
		dateBreak(ctx, cluster, set, proof)
	}
	return proof, err
}

// validate reads the new set and records the verdict. It fails unless the set is
// on record as valid, or is of a kind that lifeboat never reads.
func (r *Result) validate(ctx context.Context, cluster *open.View, kept *disk.Keeper) (err error) {
	const again = "`lifeboat check %s --deep` tries again."
	step := progress.Of(cluster, "validate")
	if r.Proof, err = readKeeping(ctx, cluster, r.Set, kept); err != nil {
		return failure.Unhealthy("set %s was taken, but could not be validated: %w", r.ID, err).Next(again, r.ID)
	}
	unrecorded := snapshot.Record(ctx, cluster, r.Set, r.Proof)
	r.Reachable, _ = reachOfSet(ctx, cluster, r.Set)
	unread := slices.IndexFunc(r.Proof.Members, snapshot.MemberProof.Unreadable)
	switch {
	case r.Proof.Verdict == snapshot.Unsound:
		return corrupt(r.Set)
	case unread >= 0:
		return failure.Unhealthy("set %s was taken, but could not be validated: %s", r.ID, r.Proof.Members[unread].Detail).Next(snapshot.ReadNeeds+" "+again, r.ID)
	case unrecorded != nil:
		// Without the record, the next run would have nothing to compare its set with.
		return failure.Unhealthy("set %s is valid, but %w", r.ID, unrecorded).Next(again, r.ID)
	case r.Proof.Verdict == snapshot.Unread:
		step.Warn("set %s is not checked: lifeboat cannot read volumes of this kind", r.ID)
	}
	return nil
}

// validatePredecessor gives a set something to be compared with. If that fails, the set is still worth validating.
func validatePredecessor(ctx context.Context, cluster *open.View, set *snapshot.Set) {
	earlier, err := snapshot.UnreadPredecessor(ctx, cluster, set)
	if earlier != nil {
		var proof *snapshot.Proof
		if proof, err = read(ctx, cluster, earlier); err == nil {
			err = snapshot.Record(ctx, cluster, earlier, proof)
		}
	}
	if err != nil && ctx.Err() == nil {
		progress.Of(cluster, "validate").Warn("set %s may not be compared with the one before it: %s", set.ID, cloud.Brief(err))
	}
}

func corrupt(set *snapshot.Set) error {
	return failure.Unhealthy("set %s is corrupt: etcd may not start from it", set.ID).
		Next("Take another set in a minute. If that is corrupt too, the volume itself is damaged: `lifeboat doctor` says what to do.")
}

// openBreak fails while a break up to the new set has not been dealt with.
func (r *Result) openBreak(ctx context.Context, cluster *open.View) error {
	standing, err := snapshot.StandingOf(ctx, cluster, r.Set)
	switch {
	case err != nil:
		return failure.New("set %s was taken, but not compared with the sets before it: %w", r.ID, err).Next("`lifeboat check` does that.")
	case standing.Break != "":
		return failure.Unhealthy("set %s was taken, and may hold a disaster: %s; the last set before it is %s", r.ID, standing.Break, standing.BeforeBreak).
			Next("`lifeboat diff %s %s` shows what changed, and `lifeboat doctor` the way back. If it was intended, run `lifeboat pin %[2]s --accept-break`.",
				standing.BeforeBreak, r.ID)
	case r.Archive != nil && r.Archive.Break:
		return failure.Unhealthy("set %s was taken and archived, and may hold a disaster: %s", r.ID, r.Archive.WhyBreak).
			Next("If two clusters have this name, give each its own place for archives. If the change was intended, run `lifeboat pin %s --accept-break`.", r.ID)
	}
	return nil
}

// Contents returns a proof as checks, one for each member, or one for all if none was read.
func Contents(proof *snapshot.Proof) []check.Result {
	const id = check.Contents
	notRead := func(m snapshot.MemberProof, detail string) check.Result {
		if m.Unsupported {
			return check.Skip(id, "%s", detail)
		}
		return check.Failed(id, "%s", detail).WithFix(snapshot.ReadNeeds)
	}
	if len(proof.Members) > 0 && !slices.ContainsFunc(proof.Members, func(m snapshot.MemberProof) bool { return m.Verdict != snapshot.Unread }) {
		worst := proof.Members[max(0, slices.IndexFunc(proof.Members, snapshot.MemberProof.Unreadable))]
		return []check.Result{notRead(worst, "no snapshot could be read: "+worst.Detail)}
	}
	var results []check.Result
	for _, m := range proof.Members {
		result := check.Passed(id, "%s, revision %d, log %d/%d, etcd %s", text.Count(m.Objects, "object"), m.Revision, m.Term, m.Index, m.EtcdVersion)
		switch {
		case m.Verdict == snapshot.Unsound:
			result = check.Failed(id, "%s", m.Detail).WithFix(corruptFix)
		case m.Verdict != snapshot.Sound:
			result = notRead(m, m.Detail)
		case m.Warning != "":
			result = check.Warned(id, "%s; %s", m.Warning, result.Detail)
		}
		results = append(results, result.On(m.String()))
	}
	return results
}

const corruptFix = "Take another set with `lifeboat snapshot`. If that is corrupt too, run `lifeboat doctor`."
