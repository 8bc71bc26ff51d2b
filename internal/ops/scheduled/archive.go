package scheduled

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Archive writes an archive of a set. One valid member of each etcd cluster is enough.
// A set that was never read is validated first, since only that shows a break.
func Archive(ctx context.Context, target volumes.Target, set *snapshot.Set, to vault.Destination) (*vault.Archive, error) {
	cluster := open.ViewOf(target)
	if err := to.Validate(cluster.Address()); err != nil {
		return nil, err
	}
	kept := &disk.Keeper{}
	defer kept.Close()
	if set.Verdict == snapshot.Unread {
		validatePredecessor(ctx, cluster, set)
		if invalid := (&Result{Set: set}).validateKeeping(ctx, cluster, kept); invalid != nil {
			progress.Of(cluster, "validate").Warn("%s", cloud.Brief(invalid))
		}
	}
	written, err := archiveWith(ctx, cluster, set, to, kept)
	if err == nil && written.Break {
		progress.Of(cluster, "archive").Warn("set %s may hold a disaster: %s", set.ID, written.WhyBreak)
	}
	return written, err
}

// validateKeeping is validate, and leaves the data of a valid set in kept.
func (r *Result) validateKeeping(ctx context.Context, cluster *open.View, kept *disk.Keeper) error {
	if invalid := r.validate(ctx, cluster, kept); invalid != nil {
		return errors.Join(invalid, kept.Close()) // The most advanced member may be the corrupt one, or one that was not read.
	}
	return nil
}

// archiveWith fetches only the etcd clusters that kept has no copy of.
func archiveWith(ctx context.Context, cluster *open.View, set *snapshot.Set, to vault.Destination, kept *disk.Keeper) (*vault.Archive, error) {
	if err := reading.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer reading.Release(1)
	return vault.Write(ctx, cluster, set, to, func(ctx context.Context, etcd string) (*embedded.Etcd, error) {
		if data := kept.Take(etcd); data != nil {
			return embedded.Open(ctx, data)
		}
		data, err := reader.OpenSet(ctx, cluster, set, etcd)
		return data.Etcd, err
	})
}

// keeping lets one cluster at a time keep copies of its data, which take space in $TMPDIR.
var keeping = semaphore.NewWeighted(1)

// examine validates the new set and archives it, as far as options ask, and fetches its blocks once for both.
func (r *Result) examine(ctx context.Context, cluster *open.View, options Options) (invalid error) {
	if options.Archive == nil && options.SkipValidation {
		return nil
	}
	validatePredecessor(ctx, cluster, r.Set)
	if options.Archive == nil {
		return r.validate(ctx, cluster, nil)
	}
	if err := keeping.Acquire(ctx, 1); err != nil {
		return r.unarchived(context.Cause(ctx), *options.Archive)
	}
	defer keeping.Release(1)
	kept := &disk.Keeper{}
	defer kept.Close()
	invalid = r.validateKeeping(ctx, cluster, kept)
	var err error
	if r.Archive, err = archiveWith(ctx, cluster, r.Set, *options.Archive, kept); err != nil {
		return both(r.unarchived(err, *options.Archive), invalid)
	}
	return invalid
}

func (r *Result) unarchived(cause error, to vault.Destination) error {
	if r.Verdict == snapshot.Unsound && errors.Is(cause, failure.ErrRefused) { // Trying this set again would not help.
		return failure.New("set %s was taken, but not archived: %w", r.ID, cause).Next("Take another set in a minute.")
	}
	words := []string{"lifeboat", "archive", r.ID, "--to", to.URL, "--recipient", "KEY"}
	if to.Lock > 0 {
		words = append(words, "--lock", strings.NewReplacer("ms", "ms", "m", "min").Replace(text.Duration(to.Lock))) // --lock refuses m
	}
	return failure.New("set %s was taken, but not archived: %w", r.ID, cause).Next("`%s` archives it.", text.Line(words...))
}
