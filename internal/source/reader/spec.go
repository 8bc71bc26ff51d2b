package reader

import (
	"context"
	"io"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/specs"
)

// Spec returns the cluster spec and the instance groups of a set or an archive.
// For "now" it returns those in the kops state store, and takes no set.
func (o Opener) Spec(ctx context.Context, ref source.Source) (*specs.Spec, error) {
	if err := Check(ref); err != nil {
		return nil, err
	}
	if ref.Kind == source.Archive {
		return o.archivedSpec(ctx, ref)
	}
	if ref.Kind != source.Set {
		return nil, failure.Usage("an etcd-manager backup or a snapshot file holds no cluster spec").Next("Name a set or an archive.")
	}
	cluster, err := o.Cluster()
	if err != nil {
		return nil, err
	}
	if ref.IsNow() {
		return specs.Current(ctx, cluster)
	}
	set, err := Select(ctx, cluster, ref.Name, ref.Before)
	if err != nil {
		return nil, err
	}
	spec, err := specs.OfSet(ctx, cluster, set)
	if err == nil && len(spec.InstanceGroups) == 0 {
		o.step().Warn("set %s did not record the instance groups, so only its cluster spec is used", set.ID)
	}
	return spec, err
}

func (o Opener) archivedSpec(ctx context.Context, ref source.Source) (*specs.Spec, error) {
	found, identity, err := o.findArchive(ctx, ref)
	if err != nil {
		return nil, err
	}
	o.step().Say("reading %s", found.URL)
	contents, err := found.Read(ctx, identity, func(string, io.Reader) error { return nil })
	if err != nil {
		return nil, explainUnreadable(found.URL, err)
	}
	return specs.OfArchive(found.URL, contents), nil
}
