// Package rebuild is the stage of a restore that builds fresh volumes from one copy of
// etcd's data, and imports them as a set of snapshots.
//
// Every member gets the same database under a new cluster token, with the
// revision bumped and marked compacted. So no member is ahead of another, and a
// watch that resumes is told to list again.
package rebuild

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Import is a source that has been read, for a cluster as it was found. The caller must Close it.
type Import struct {
	*open.State
	// sets are newest first, and etcds has main first.
	sets  []*snapshot.Set
	etcds []etcdCluster

	opener reader.Opener
	// api is nil if there is no kubeconfig.
	api     *apiserver.Client
	source  source.Source
	scratch *scratch.Dir
	// contents holds what each etcd cluster gets, and primary that of the source's own.
	contents map[string]*content
	primary  *content
	// notes say what the other etcd clusters get from the same set, and fallbacks what they get from elsewhere.
	notes, fallbacks []string

	// The rest is filled in by Plan. Stamp has what all snapshots have in common.
	Stamp  snapshottags.Stamp
	Origin snapshot.Import
	// members are in the order of the roster.
	members []memberVolume
	// Earlier is the set that an earlier import made of the same data, or nil.
	Earlier *snapshot.Set
}

// Read copies a source into scratch space. It changes nothing in AWS.
func Read(ctx context.Context, found *open.State, opener reader.Opener, api *apiserver.Client, from source.Source) (i *Import, err error) {
	i = &Import{State: found, opener: opener, api: api, source: from}
	if i.sets, err = snapshot.List(ctx, found.Cluster); err != nil {
		return nil, err
	}
	if err := i.describeEtcds(ctx); err != nil {
		return nil, err
	}
	if err := i.checkEtcd(); err != nil {
		return nil, err
	}
	if i.scratch, err = scratch.New(); err != nil {
		return nil, err
	}
	switch err = i.readAll(ctx); {
	case err == nil:
		return i, nil
	case scratch.IsFull(err):
		err = noSpace(err)
	case errors.Is(err, failure.ErrUnhealthy): // to a reader damage is a finding; here it is a refusal
		err = failure.Refused("%w", err)
	}
	return nil, errors.Join(err, i.Close())
}

func noSpace(cause error) error {
	return failure.Refused("there is too little scratch space in %s: %w", os.TempDir(), cause).Next(scratch.Advice)
}

func (i *Import) checkEtcd() error {
	names := lists.Map(i.etcds, func(etcd etcdCluster) string { return etcd.name })
	switch name := i.source.EtcdName(); {
	case !slices.Contains(names, name):
		return failure.Usage("cluster %s has no etcd cluster %q", i.Cluster.Name, name).Next("Pass --etcd with one of: %s.", strings.Join(names, ", "))
	case name != kops.MainEtcd && i.source.Kind != source.File:
		return failure.Usage("--etcd says what a file holds, and %s holds every etcd cluster", i.source).Next("Leave out --etcd.")
	}
	return nil
}

// Digest is equal for sources with the same data.
func (i *Import) Digest() string { return i.primary.digest }

// SystemUID returns the UID of the namespace kube-system, or "".
func (i *Import) SystemUID() string { return i.main().identity.systemUID }

// SecretKeys returns the encryption keys that the Secrets need, with a sample each.
func (i *Import) SecretKeys() []snapshot.SecretKey { return i.main().identity.secretKeys }

// Sets returns the cluster's sets, newest first.
func (i *Import) Sets() []*snapshot.Set { return i.sets }

func (i *Import) main() *content { return i.contents[kops.MainEtcd] }

// Source returns what was read, by a name that does not move on as "latest" does.
func (i *Import) Source() source.Source {
	exact := i.primary.exact
	exact.Relative = ""
	return exact
}

// Resources counts the objects that etcd cluster main gets.
func (i *Import) Resources() map[string]int { return i.contents[kops.MainEtcd].resources }

// Close deletes the copy of the data.
func (i *Import) Close() error { return i.scratch.Remove() }
