package vault

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
)

// collect reads the cluster's spec and keys. They stay in memory.
func collect(ctx context.Context, cluster *open.View, set *snapshot.Set, step progress.Step) ([]format.File, error) {
	state, err := cluster.Spec(ctx)
	if err != nil {
		return nil, err
	}
	home, err := store.OpenNamed(cluster.State, cluster.Name, cluster.AWS)
	if err != nil {
		return nil, err
	}
	files := []format.File{{Name: format.Config, Body: state.Config}}
	for _, name := range format.StateDirs {
		dir, err := state.Dir(home, name)
		if err != nil {
			return nil, err
		}
		found, err := collectDir(ctx, dir, name, step)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && (name == format.PKI || name == format.InstanceGroups) {
			return nil, failure.Refused("%s is empty, and the cluster cannot be made again without it", dir.URL("")).
				Next("Put the files back, from the bucket's older versions or with `lifeboat recover`.")
		}
		files = append(files, found...)
	}
	return files, checkKeys(ctx, state, set, files, step)
}

func collectDir(ctx context.Context, dir *store.Store, name string, step progress.Step) ([]format.File, error) {
	entries, err := dir.List(ctx, "")
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry store.Entry) bool {
		held := format.Holds(name + "/" + entry.Key)
		if !held && entry.Size > 0 { // S3's console makes an empty file for a folder.
			step.Warn("left out %q in %s: an archive cannot hold that name", entry.Key, dir.URL(""))
		}
		return !held
	})
	files := make([]format.File, len(entries))
	return files, wait.Limited(ctx, readers, entries, func(ctx context.Context, i int, entry store.Entry) (err error) {
		files[i].Name = path.Join(name, entry.Key)
		files[i].Body, _, err = dir.Get(ctx, entry.Key)
		return err
	})
}

// checkKeys asks whether today's keys are the ones that the set's data needs.
func checkKeys(ctx context.Context, state *kops.State, set *snapshot.Set, files []format.File, step progress.Step) error {
	const encryptionKeys = format.Secrets + "/encryptionconfig"
	if state.Spec.EncryptionConfig && !slices.ContainsFunc(files, func(f format.File) bool { return f.Name == encryptionKeys }) {
		return failure.Refused("the cluster encrypts its Secrets, and %s is missing from the kops state store", encryptionKeys).
			Next("Put it back with `kops create secret encryptionconfig`; a running master has it under /srv/kubernetes.")
	}
	authority, err := state.ClusterCA(ctx)
	if err != nil {
		return failure.New("an archive needs the cluster's CA: %w", err)
	}
	if !slices.ContainsFunc(authority.Fingerprints(), func(sum string) bool { return strings.HasPrefix(sum, set.CA) }) {
		step.Warn("the archive has today's keys, and the cluster had another CA when set %s was taken", set.ID)
	}
	return nil
}
