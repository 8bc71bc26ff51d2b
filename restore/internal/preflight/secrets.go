package preflight

import (
	"context"
	"errors"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/snapshot"
)

// storedSecretKeys returns the keys that the set's Secrets need: as this run read
// them, or else by their recorded names. It is empty if they are not known.
func (s Subject) storedSecretKeys() []snapshot.SecretKey {
	if s.Rebuild != nil {
		return s.Rebuild.SecretKeys()
	}
	var keys []snapshot.SecretKey
	add := func(key snapshot.SecretKey) {
		if !slices.ContainsFunc(keys, func(known snapshot.SecretKey) bool { return known.Name == key.Name }) {
			keys = append(keys, key)
		}
	}
	for _, snap := range s.Source.Set.Snapshots {
		if snap.Etcd == kops.MainEtcd && s.Source.Usable(snap) {
			for _, key := range s.Source.Reading(snap.Member).SecretKeys {
				add(key)
			}
		}
	}
	for _, name := range s.Source.Set.SecretKeys {
		add(snapshot.SecretKey{Name: name})
	}
	return keys
}

func anyEncrypted(keys []snapshot.SecretKey) bool {
	return slices.ContainsFunc(keys, func(key snapshot.SecretKey) bool { return key.Name != registry.Unencrypted })
}

// secrets checks that new masters could read the set's Secrets.
func (s Subject) secrets(ctx context.Context, stored []snapshot.SecretKey, now kops.Identity) []check.Result {
	saved, spec := s.recorded().Keys.EncryptionConfig, s.Kops.Spec
	if now.EncryptionConfig == kops.NoEncryption || now.EncryptionConfig == "" && !spec.EncryptionConfig {
		hadConfig := saved != "" && saved != kops.NoEncryption
		switch encrypted := anyEncrypted(stored) || len(stored) == 0 && hadConfig; {
		case !encrypted:
			return nil
		case spec.KubeAPIServer.EncryptionProviderConfig != "":
			return []check.Result{check.Skip(check.Identity, "the cluster's encryption config is not kops's secret, so it is not compared with the set").On(onSecrets)}
		}
		return secretsFail("the set's Secrets are encrypted, and the cluster now has no encryption config")
	}
	if s.access() == kops.Public {
		return secretsByDigest(saved, now.EncryptionConfig)
	}
	// Masters get the secret as it is today, whichever hash the nodeup config has.
	config, err := s.Kops.EncryptionConfig(ctx)
	if err != nil {
		return append(secretsByDigest(saved, now.EncryptionConfig), notChecked(check.Identity, "the encryption config", err).On(onSecrets))
	}
	return secretsByConfig(config, saved, stored)
}

// secretsByDigest is for a caller that cannot read the config, and so cannot tell a harmless change from another.
func secretsByDigest(saved, now string) []check.Result {
	if saved == "" || now == "" || saved == now {
		return nil
	}
	return []check.Result{check.Warned(check.Identity, "the encryption config has changed since the set, and its keys were not compared with the set's Secrets").
		On(onSecrets).WithFix("Take a new set. For this one, a preview of `lifeboat restore` under the restore role tries the keys.")}
}

func secretsByConfig(config []byte, saved string, stored []snapshot.SecretKey) []check.Result {
	unchanged := saved == kops.Digest(config)
	if len(stored) == 0 && saved == kops.NoEncryption {
		stored = []snapshot.SecretKey{{Name: registry.Unencrypted}}
	}
	names, err := encryption.SecretKeyNames(config)
	switch {
	case len(stored) == 0 && unchanged:
		return []check.Result{check.Passed(check.Identity, "the cluster has the encryption config that it had when the set was taken").On(onSecrets)}
	case len(stored) == 0 && saved == "":
		return []check.Result{check.Skip(check.Identity, "the set does not record how its Secrets are encrypted").On(onSecrets)}
	case len(stored) == 0:
		return secretsFail("the encryption config has changed since the set, and which keys the set's Secrets need is not known")
	case err != nil:
		return secretsFail("the cluster's encryption config cannot be used: %v", err)
	}
	result := check.Passed(check.Identity, "the cluster's encryption config reads the set's Secrets")
	for _, key := range stored {
		if !slices.Contains(names, key.Name) {
			return secretsFail("Secrets in the set need %q, which the cluster's encryption config no longer has", key.Name)
		}
		switch err := tryKey(config, key); {
		case errors.Is(err, encryption.ErrNoKey):
			return secretsFail("the cluster's encryption key %q does not decrypt the set's Secrets: it is another key of the same name", key.Name)
		case err != nil && !unchanged:
			result = check.Warned(check.Identity, "the encryption config may have changed since the set; it has a key named %q, which was not tried on a Secret", key.Name)
		}
	}
	return []check.Result{result.On(onSecrets)}
}

// tryKey decrypts the key's sample. Any error but encryption.ErrNoKey means that it was not tried.
func tryKey(config []byte, key snapshot.SecretKey) error {
	if key.Name == registry.Unencrypted {
		return nil
	}
	if key.Sample == nil {
		return errors.New("the set was not read")
	}
	keys, err := encryption.Parse(config)
	if err == nil {
		_, err = keys.Decrypt(key.SampleKey, key.Sample)
	}
	return err
}

func secretsFail(format string, args ...any) []check.Result {
	return []check.Result{check.Failed(check.Identity, format, args...).On(onSecrets).WithFix(
		"The API would fail to read Secrets. Add the set's keys to the config, after today's (`identity: {}` reads plain Secrets); "+
			"an earlier version of secrets/encryptionconfig in the kops state store has them. "+
			"Store it with `kops create secret encryptionconfig -f FILE --force`, keep encryptionConfig: true in the spec, and run %s. "+
			"If you know that the config has them, pass --skip-check identity:%s.", kops.Update(), onSecrets)}
}
