package kops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// Access says which files of the state store a caller expects to be allowed to read.
type Access bool

const (
	// Public is all that the scheduled job may read: nothing with a private key in it.
	Public Access = false
	// Private adds the keysets and the encryption config.
	Private Access = true
)

// need is a file without which nodeup stops.
type need struct {
	// what names the file in a sentence.
	what string
	// dir is the URL of the directory that is listed to find the file.
	dir string
	key string
	// keyset and pin are set for a keyset, which must hold the key with the id pin.
	keyset, pin string
}

// CheckBoots checks what nodeup checks before it starts anything: its config, that
// file's hash, and the keys, manifests and encryption config that the file names.
// It returns a result for each thing that is wrong or could not be looked at.
// With Public access it sees whether a keyset exists, and not which keys it holds.
func CheckBoots(ctx context.Context, boots []Boot, access Access, cfg aws.Config, cache *store.Cache) []check.Result {
	needs := make([][]need, len(boots))
	results := make([]check.Result, len(boots))
	_ = wait.Each(boots, func(i int, boot Boot) error {
		needs[i], results[i] = boot.needs(ctx, cfg, cache)
		return nil
	})
	needsIn := map[string][]need{}
	for _, n := range slices.Concat(needs...) {
		if !slices.Contains(needsIn[n.dir], n) {
			needsIn[n.dir] = append(needsIn[n.dir], n)
		}
	}
	inDirs := wait.Gather(slices.Sorted(maps.Keys(needsIn)), func(dir string) []check.Result {
		return checkNeeds(ctx, dir, needsIn[dir], access, cfg, cache)
	})
	results = append(results, slices.Concat(inDirs...)...)
	return slices.DeleteFunc(results, func(r check.Result) bool { return r.Status == "" })
}

// needs reads the nodeup config. If nodeup would stop there, the result says why.
func (b Boot) needs(ctx context.Context, cfg aws.Config, cache *store.Cache) ([]need, check.Result) {
	base, err := store.Open(b.ConfigBase, cfg)
	if err != nil {
		return nil, notChecked("the nodeup config of "+b.InstanceGroupName, b.InstanceGroupName, err)
	}
	key := nodeupKey(b.InstanceGroupRole, b.InstanceGroupName)
	file, err := readNodeup(ctx, cache, base, key)
	if isGone(err) {
		return nil, wouldStop(b.InstanceGroupName, "nodeup config %s is missing", base.URL(key)).WithFix(rewrite, Update())
	} else if err != nil {
		return nil, notChecked("the nodeup config of "+b.InstanceGroupName, b.InstanceGroupName, err)
	}
	if file.hash() != b.NodeupConfigHash {
		return nil, wouldStop(b.InstanceGroupName, "nodeup config %s does not have the hash that the launch template asks for", file.url).
			WithFix("Do not replace any master. The file was edited, or an update was interrupted. Run %s, which writes both again.", Update())
	}
	config, err := file.parse()
	if err != nil {
		return nil, notChecked("the nodeup config of "+b.InstanceGroupName, b.InstanceGroupName, err)
	}
	return config.needs(ctx, base), check.Result{}
}

func (c *nodeupConfig) needs(ctx context.Context, base *store.Store) []need {
	pki, secrets := c.ConfigStore.Keypairs, c.ConfigStore.Secrets
	if pki == "" { // older releases take both from the applied spec
		applied, _, _ := readApplied(ctx, base) // without one, they are in their usual places
		pki = cmp.Or(applied.KeyStore, base.URL("pki"))
		secrets = cmp.Or(applied.SecretStore, base.URL("secrets"))
	}
	var needs []need
	for _, name := range slices.Sorted(maps.Keys(c.KeypairIDs)) {
		needs = append(needs, need{"keyset", pki + "/private", keysetFile(name), name, c.KeypairIDs[name]})
	}
	manifests := slices.Clone(c.EtcdManifests)
	if c.ChannelsManifest != "" {
		manifests = append(manifests, c.ChannelsManifest)
	}
	for _, static := range c.StaticManifests {
		manifests = append(manifests, base.URL(static.Path))
	}
	for _, url := range manifests {
		dir, name := path.Split(url)
		needs = append(needs, need{what: "manifest", dir: dir, key: name})
	}
	if c.APIServerConfig.EncryptionConfigSecretHash != "" {
		needs = append(needs, need{what: "encryption config", dir: secrets, key: encryptionSecret})
	}
	return needs
}

// checkNeeds looks for the files that one directory must hold. A listing needs no
// permission to read them.
func checkNeeds(ctx context.Context, url string, needs []need, access Access, cfg aws.Config, cache *store.Cache) []check.Result {
	dir, err := store.Open(url, cfg)
	if err != nil {
		return []check.Result{notChecked(url, url, err)}
	}
	entries, err := cache.List(ctx, dir, "")
	if err != nil && !isGone(err) {
		return []check.Result{notChecked(dir.URL(""), dir.URL(""), err)}
	}
	exists := func(key string) bool {
		return slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Key == key })
	}
	return wait.Gather(needs, func(n need) check.Result {
		if old := oldKeysetNames[n.keyset]; old != "" && !exists(n.key) && exists(keysetFile(old)) {
			n.key = keysetFile(old)
		}
		switch {
		case !exists(n.key):
			return n.missing(dir)
		case n.keyset != "" && access == Private:
			return n.checkPin(ctx, cache, dir)
		}
		return check.Result{}
	})
}

// The fixes for a file that kops can write again, and for a keyset, which it cannot.
const (
	rewrite = "Do not replace any master. Run %s, which writes it again."
	putBack = "Do not replace any master. Put the keyset back from an earlier version of the bucket. " +
		"If the change is meant, run %s so that the nodeup config pins today's keys."
)

func (n need) missing(dir *store.Store) check.Result {
	result := wouldStop(cmp.Or(n.keyset, n.key), "%s %s is missing", n.what, dir.URL(n.key))
	switch {
	case n.keyset != "":
		return result.WithFix(putBack, Update())
	case n.key == encryptionSecret:
		return result.WithFix("Do not replace any master. Put the same config back with `kops create secret encryptionconfig -f FILE`. " +
			"A running master has a copy in /srv/kubernetes/kube-apiserver/encryptionconfig.yaml.")
	}
	return result.WithFix(rewrite, Update())
}

func (n need) checkPin(ctx context.Context, cache *store.Cache, dir *store.Store) check.Result {
	keys, err := readAllKeys(ctx, cache, dir, n.key)
	switch {
	case errors.Is(err, errNotKeyset):
		return wouldStop(n.keyset, "%v", err).WithFix(putBack, Update())
	case err != nil:
		return notChecked("keyset "+n.keyset, n.keyset, err)
	case !slices.ContainsFunc(keys, func(k keysetKey) bool { return k.ID == n.pin && len(k.Private) > 0 }):
		return wouldStop(n.keyset, "keyset %s lacks key %s, which the nodeup config pins", dir.URL(n.key), n.pin).WithFix(putBack, Update())
	}
	return check.Result{}
}

func isGone(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrNoStore)
}

func wouldStop(resource, format string, args ...any) check.Result {
	return check.Failed(check.Launch, format+", so a new instance would stop in nodeup", args...).On(resource)
}

func notChecked(what, resource string, err error) check.Result {
	return check.Skip(check.Launch, "cannot look at %s: %s", what, cloud.Brief(err)).On(resource)
}
