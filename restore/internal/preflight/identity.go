package preflight

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// The resources of the identity check, by which one finding can be waived.
const (
	onTokens  = "tokens"
	onSecrets = "secrets"
	onCA      = "ca"
)

// recorded returns what is on record of the keys and the Kubernetes that the data was written under.
func (s Subject) recorded() snapshottags.Stamp {
	if s.Rebuild != nil {
		return s.Rebuild.Stamp
	}
	set := s.Source.Set
	keys := snapshottags.Keys{ServiceAccounts: set.ServiceAccountKeys, Signer: set.SigningKey, EncryptionConfig: set.EncryptionConfig}
	return snapshottags.Stamp{CA: set.CA, Keys: keys, Kubernetes: set.KubernetesVersion}
}

func (s Subject) identity(ctx context.Context) []check.Result {
	if s.Rebuild != nil {
		return append(s.Rebuild.Strangers(ctx), s.keys(ctx)...)
	}
	return s.keys(ctx)
}

// keys checks that the keys which new masters get fit the set's tokens and Secrets.
func (s Subject) keys(ctx context.Context) []check.Result {
	set, stored := s.recorded(), s.storedSecretKeys()
	switch {
	case set.CA == "" && (s.OnlyAsks || !anyEncrypted(stored)):
		return []check.Result{check.Skip(check.Identity, "the set does not record the cluster's keys")}
	case s.Kops == nil:
		return []check.Result{notChecked(check.Identity, "the cluster's keys", s.KopsErr)}
	}
	now, err := s.Kops.Identity(ctx, s.access())
	if err != nil {
		return append(s.secrets(ctx, stored, now), notChecked(check.Identity, "the cluster's keys", err))
	}
	return append([]check.Result{s.tokens(ctx, now)}, s.secrets(ctx, stored, now)...)
}

// tokens goes by the service-account keys, which sign the tokens. Only where those
// are not known does it go by the CA.
func (s Subject) tokens(ctx context.Context, now kops.Identity) check.Result {
	set := s.recorded()
	if len(set.Keys.ServiceAccounts) == 0 || now.SigningKey == "" {
		return s.tokensByCA(ctx, now)
	}
	lost := slices.DeleteFunc(slices.Clone(set.Keys.ServiceAccounts), func(key string) bool {
		return slices.Contains(now.ServiceAccountKeys, key)
	})
	switch {
	case len(lost) == len(set.Keys.ServiceAccounts) || len(lost) > 0 && set.Keys.Signer != now.SigningKey:
		return s.tokensFail("the service-account key that signed the set's tokens is no longer trusted, so they will not verify")
	case len(lost) > 0:
		return check.Warned(check.Identity, "a service-account key that was trusted when the set was taken no longer is; only older tokens can be affected").
			On(onTokens).WithFix("If one is refused afterwards, delete its Secret of type kubernetes.io/service-account-token and make it again.")
	case slices.Contains(now.CAs, set.CA):
		return check.Passed(check.Identity, "the cluster has the CA and the service-account keys that it had when the set was taken")
	case s.OnlyAsks || s.Kops.HadCA(ctx, set.CA):
		return check.Passed(check.Identity, "the cluster has the set's service-account keys; its CA was rotated, which the data does not depend on")
	}
	return check.Warned(check.Identity, "the cluster has the set's service-account keys, but its CA was replaced without a rotation").On(onCA).
		WithFix("Run `kops export kubeconfig --admin`. Afterwards, roll with --cloudonly the workers that were launched under the old CA.")
}

func (s Subject) tokensByCA(ctx context.Context, now kops.Identity) check.Result {
	switch recorded := s.recorded().CA; {
	case recorded == "":
		return check.Skip(check.Identity, "the set does not record the cluster's CA and service-account keys").On(onTokens)
	case slices.Contains(now.CAs, recorded):
		return check.Passed(check.Identity, "the cluster has the CA that it had when the set was taken; the service-account keys could not be compared")
	case s.OnlyAsks || s.Kops.HadCA(ctx, recorded):
		return check.Warned(check.Identity, "the cluster's CA has changed since the set, and the service-account keys could not be compared").On(onTokens).
			WithFix("If those were rotated too, afterwards delete every Secret of type kubernetes.io/service-account-token and roll all workers.")
	}
	return s.tokensFail("the cluster never had the set's CA: it was rebuilt, so the service account tokens in the set will not verify")
}

// tokensFail gives every step. The nodeup config pins today's keys, so old keysets alone would stop every new master.
func (s Subject) tokensFail(detail string) check.Result {
	trust := ""
	if id := s.recorded().Keys.Signer; id != "" {
		trust = "If the key was rotated out, trust it again with `kops trust keypair service-account " + id + "`. "
	}
	return check.Failed(check.Identity, "%s", detail).On(onTokens).WithFix(
		"Pass --skip-check identity:%s, and afterwards delete every Secret of type kubernetes.io/service-account-token and roll all workers. "+
			"After a break-in that is the only safe way: whoever has the old key can sign tokens, also for the IAM roles of service accounts. "+
			"Only if nobody else can have the old key, you can keep the tokens instead. "+
			"%sIf the keys were replaced, put the old pki/ directory back in the kops state store. Then run %s and `kops export kubeconfig --admin`; "+
			"if the CA changes with that, roll the workers with --cloudonly after the restore.",
		onTokens, trust, kops.Update())
}
