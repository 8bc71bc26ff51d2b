// Package scheduled is what a cron runs. Run takes a set, validates and archives it, copies
// it to other regions and prunes. Check asks whether a restore could start today.
package scheduled

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Options says what a run does besides taking a set.
type Options struct {
	snapshot.TakeOptions
	// SkipValidation leaves the new set unread, unless an archive or a prune needs its verdict.
	SkipValidation bool
	Copies         []snapshot.CopyOptions
	// Archive, if set, is where an archive of the set goes.
	Archive *vault.Destination
	// NoRecipients is why the archive that was asked for cannot be encrypted. The run goes on without it, and fails.
	NoRecipients error
	// Keep, if set, prunes the cluster's region and those of Copies.
	Keep *snapshot.Rules
}

// Result is the new set and what became of it.
type Result struct {
	*snapshot.Set
	Proof   *snapshot.Proof `json:"proof,omitempty"`
	Copies  []*snapshot.Set `json:"copies"`
	Pruned  []*Pruning      `json:"pruned"`
	Archive *vault.Archive  `json:"archive,omitempty"`
	// Reachable is the span that ends with the set, if a deep read has recorded one.
	Reachable *Span `json:"reachable,omitempty"`
	// BytesRead is how much the run fetched from snapshots, which AWS bills.
	BytesRead int64 `json:"bytesRead"`
}

// Run takes a set and does what options ask. It prunes only when everything
// before has succeeded, so a bad set never displaces a good one. Once there is
// a set, there is a result, even with an error. An open break is an error.
func Run(ctx context.Context, address volumes.Cluster, options Options) (*Result, error) {
	if err := options.validate(address); err != nil {
		return nil, err
	}
	fetched := cloud.Meter(&address.AWS)
	cluster := open.ViewOf(address)
	set, err := snapshot.Take(ctx, cluster, options.TakeOptions)
	if set == nil {
		return nil, err
	}
	result := &Result{Set: set}
	if err == nil || set.State == snapshot.Partial && ctx.Err() == nil {
		err = both(err, result.secure(ctx, cluster, options))
	}
	result.log(ctx, cluster)
	if options.NoRecipients != nil {
		err = both(err, failure.New("set %s was taken, but not archived: %s", set.ID, cloud.Brief(options.NoRecipients)).
			Next("Put the file of public keys back. `lifeboat archive %s --to URL --recipient KEY` archives this set.", set.ID))
	}
	if ctx.Err() == nil {
		err = both(err, result.openBreak(ctx, cluster))
	}
	if options.Keep != nil {
		err = result.pruneIfSafe(ctx, cluster, options, err)
	}
	result.BytesRead = fetched.Load()
	return result, err
}

// pruneIfSafe prunes unless the run has failed with err.
func (r *Result) pruneIfSafe(ctx context.Context, cluster *open.View, options Options, err error) error {
	if err != nil {
		progress.Of(cluster, "prune").Warn("nothing is pruned, since this run failed")
		return err
	}
	if err := r.prune(ctx, cluster, options); err != nil || r.Proof != nil {
		return err
	}
	// The prune may have been the first to read the set.
	if newest := r.Pruned[0].set(r.ID); newest != nil {
		r.Set = newest
	}
	if r.Verdict == snapshot.Unsound {
		return corrupt(r.Set)
	}
	return r.openBreak(ctx, cluster)
}

// both returns an error that tells of two, with the kind and next steps of the first.
func both(first, second error) error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return fmt.Errorf("%w\n%s", first, cloud.Brief(second))
}

func (o Options) validate(cluster volumes.Cluster) error {
	for _, destination := range o.Copies {
		if err := destination.Validate(cluster); err != nil {
			return err
		}
	}
	if o.Archive != nil {
		if err := o.Archive.Validate(cluster); err != nil {
			return err
		}
	}
	if o.Keep != nil {
		return o.Keep.Validate()
	}
	return nil
}

// secure validates and archives the set, and then copies it, so that the copies carry the
// verdict. A corrupt or partial set is copied too: a quorum of it restores.
func (r *Result) secure(ctx context.Context, cluster *open.View, options Options) error {
	invalid := r.examine(ctx, cluster, options)
	if ctx.Err() != nil && invalid != nil {
		return invalid
	}
	copies := make([]*snapshot.Set, len(options.Copies))
	uncopied := wait.Each(options.Copies, func(i int, destination snapshot.CopyOptions) (err error) {
		if copies[i], err = snapshot.Copy(ctx, cluster, r.Set, destination); err != nil {
			return failure.New("%w", err).Next("Set %s was taken; `lifeboat copy %[1]s --to-region %s%s` copies it.", r.ID, destination.Region, keyFlag(destination))
		}
		return nil
	})
	r.Copies = present(copies)
	return both(uncopied, invalid)
}

func keyFlag(destination snapshot.CopyOptions) string {
	if destination.KMSKey == "" {
		return ""
	}
	return " --kms-key " + text.Quote(destination.KMSKey)
}

func (r *Result) prune(ctx context.Context, cluster *open.View, options Options) error {
	regions := []string{cluster.AWS.Region}
	for _, destination := range options.Copies {
		regions = append(regions, destination.Region)
	}
	pruned := make([]*Pruning, len(regions))
	err := wait.Each(regions, func(i int, region string) (err error) {
		if pruned[i], err = Prune(ctx, cluster.In(region), PruneOptions{Rules: *options.Keep, Execute: true}); err != nil {
			return failure.New("set %s is complete, but pruning %s failed: %w", r.ID, region, err).
				Next("The next run prunes again.")
		}
		return nil
	})
	r.Pruned = present(pruned)
	return err
}

func present[T any](list []*T) []*T {
	return slices.DeleteFunc(list, func(item *T) bool { return item == nil })
}
