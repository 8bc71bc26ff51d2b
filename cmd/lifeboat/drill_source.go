package main

import (
	"cmp"
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/ops/rebuild"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// importNow makes a set of the source that options name, if it has to be rebuilt, and names that set in its place.
func (o rebuildOptions) importNow(ctx context.Context, app *app, cluster volumes.Cluster, options *restore.Options) error {
	ref := o.ref(cmp.Or(options.Set, snapshot.Latest))
	if !o.rebuild && !rebuild.Needed(ref) && o.etcdName() == "main" {
		return nil
	}
	prepared, err := rebuild.Prepare(ctx, cluster, app.opener(ctx), rebuild.Options{Source: ref, Etcd: o.etcdName(), SkipChecks: options.SkipChecks})
	if err != nil {
		return err
	}
	defer prepared.Close()
	set, err := prepared.Execute(ctx)
	if err != nil {
		return err
	}
	options.Set = set.ID
	options.Before = time.Time{}
	return nil
}
