package restore_test

import (
	"bytes"
	"crypto/aes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apiserver/pkg/storage/value"
	aestransformer "k8s.io/apiserver/pkg/storage/value/encrypt/aes"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// plain is the provider that reads Secrets which are not encrypted.
const plain = "{identity: {}}"

func secretOf(fill byte) []byte { return bytes.Repeat([]byte{fill}, 32) }

func aescbc(name string, fill byte) string {
	return fmt.Sprintf("{aescbc: {keys: [{name: %s, secret: %s}]}}", name, base64.StdEncoding.EncodeToString(secretOf(fill)))
}

func (s *scene) storeEncryptionConfig(providers ...string) {
	s.SetEncryptionConfig("kind: EncryptionConfiguration\nresources:\n- resources: [secrets]\n  providers: [" + strings.Join(providers, ", ") + "]\n")
}

func (s *scene) encryptWith(providers ...string) {
	s.storeEncryptionConfig(providers...)
	s.must(s.KopsUpdate())
}

func (s *scene) rotate(keyset string) {
	s.CreateKeypair(keyset)
	s.PromoteKeypair(keyset)
	s.DistrustKeypairs(keyset)
	s.must(s.KopsUpdate())
}

func (s *scene) replace(keysets ...string) {
	for _, keyset := range keysets {
		s.ReplaceKeyset(keyset)
	}
	s.must(s.KopsUpdate())
}

// forgetKeys makes the set one that records only the CA, as earlier releases wrote it.
func (s *scene) forgetKeys() {
	for _, snap := range s.set.Snapshots {
		s.EC2.Snapshots.Edit(snap.SnapshotID, func(one *fakeaws.Snapshot) { one.Tags["lifeboat/versions"] = "ca=" + s.set.CA })
	}
}

func TestIdentity(t *testing.T) {
	const tokens, ca = "service-account", "kubernetes-ca"
	retake := func(s *scene) { s.must(s.KopsUpdate()); s.set = s.take() }
	for name, test := range map[string]struct {
		cause        func(*scene)
		status, says string
	}{
		"signing key replaced":          {func(s *scene) { s.ReplaceKeyset(tokens) }, "fail", "no longer trusted"},
		"cluster rebuilt":               {func(s *scene) { s.replace(tokens, ca) }, "fail", "no longer trusted"},
		"signing key rotated":           {func(s *scene) { s.rotate(tokens) }, "fail", "no longer trusted"},
		"signing key rotated after set": {func(s *scene) { s.CreateKeypair(tokens); retake(s); s.rotate(tokens) }, "fail", "no longer trusted"},
		"old signing key still trusted": {func(s *scene) { s.CreateKeypair(tokens); s.PromoteKeypair(tokens); s.must(s.KopsUpdate()) }, "pass", "service-account keys"},
		"CA rotated":                    {func(s *scene) { s.rotate(ca) }, "pass", "CA was rotated"},
		"CA replaced":                   {func(s *scene) { s.replace(ca) }, "warn", "replaced without a rotation"},
		"older set, cluster rebuilt":    {func(s *scene) { s.forgetKeys(); s.replace(tokens, ca) }, "fail", "rebuilt"},
		"older set, CA rotated":         {func(s *scene) { s.forgetKeys(); s.rotate(ca) }, "warn", "CA has changed"},
		"encryption added":              {func(s *scene) { s.encryptWith(aescbc("key1", 'a'), plain) }, "pass", "reads the set's Secrets"},
		"encryption added, no plain":    {func(s *scene) { s.encryptWith(aescbc("key1", 'a')) }, "fail", `need "identity"`},
		"encryption config as it was":   {func(s *scene) { s.storeEncryptionConfig(aescbc("key1", 'a')); retake(s) }, "pass", "the encryption config that it had"},
		"earlier signing key distrusted": {func(s *scene) {
			s.CreateKeypair(tokens)
			s.PromoteKeypair(tokens)
			retake(s)
			s.DistrustKeypairs(tokens)
			s.must(s.KopsUpdate())
		}, "warn", "only older tokens"},
		"encryption config changed, not applied": {func(s *scene) {
			s.storeEncryptionConfig(aescbc("key1", 'a'))
			retake(s)
			s.storeEncryptionConfig(aescbc("key1", 'b'))
		}, "fail", "has changed since the set"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, oneMaster, func(s *scene) {
				test.cause(s)
				plan := s.prepare(restore.Options{})
				s.finding(plan.Summary().Checks, "identity", test.status, test.says)
				if refused := plan.Err() != nil; refused != (test.status == "fail") {
					s.t.Errorf("the plan's error is %v", plan.Err())
				}
			})
		})
	}
}

func TestTheAdviceForReplacedKeysLeadsToMastersThatBoot(t *testing.T) {
	play(t, oneMaster, func(s *scene) {
		pki := s.Account.Objects(sandbox.Bucket, s.Name+"/pki/")
		s.replace("service-account", "kubernetes-ca")
		fix := s.finding(s.checks(), "identity", "fail", "will not verify").Fix
		for _, step := range []string{"old pki/", "kops update cluster --yes", "kops export kubeconfig", "--cloudonly", "kops trust keypair service-account " + s.set.SigningKey} {
			if !strings.Contains(fix, step) {
				s.t.Errorf("the fix lacks %q: %s", step, fix)
			}
		}
		if caveat := strings.Index(fix, "Only if nobody else can have the old key"); caveat < 0 || caveat > strings.Index(fix, "kops trust") {
			s.t.Errorf("the fix trusts the old key without a condition: %s", fix)
		}
		for _, file := range pki {
			s.Account.PutObject(sandbox.Bucket, file.Key, file.Body)
		}
		s.finding(s.checks(), "launch", "fail", "which the nodeup config pins")
		s.must(s.KopsUpdate())
		s.mustRestore(restore.Options{})
	})
}

func TestTheEncryptionKeysAreTriedOnTheSetsSecrets(t *testing.T) {
	t.Parallel()
	s := &scene{Cluster: realtest.New(t, oneMaster), t: t}
	s.target = volumes.Cluster{Name: s.Name, AWS: s.Config(), State: sandbox.StateStore}
	s.encryptWith(aescbc("key1", 'a'))
	store, err := s.Store(t.Context(), "main")
	s.must(err)
	put := func(name, keyName string, fill byte) {
		key := "/registry/secrets/default/" + name
		block, err := aes.NewCipher(secretOf(fill))
		s.must(err)
		sealed, err := aestransformer.NewCBCTransformer(block).TransformToStorage(t.Context(), []byte(`{"kind":"Secret"}`), value.DefaultContext(key))
		s.must(err)
		_, err = store.Apply(t.Context(), engine.Change{Key: key, Value: append([]byte("k8s:enc:aescbc:v1:"+keyName+":"), sealed...)})
		s.must(err)
	}
	put("password", "retired", 'z')
	put("password", "key1", 'a')
	s.set = s.take()
	proof, err := snapshot.Read(t.Context(), s.target, s.set)
	s.must(err)
	s.must(snapshot.Record(t.Context(), s.target, s.set, proof))
	if want := []string{"aescbc:v1:key1"}; !slices.Equal(s.set.SecretKeys, want) {
		t.Errorf("the set records %q, want %q", s.set.SecretKeys, want)
	}

	s.encryptWith(aescbc("key2", 'b'), aescbc("key1", 'a'))
	s.finding(s.checks(), "identity", "pass", "reads the set's Secrets")
	s.encryptWith(aescbc("key1", 'b'))
	s.finding(s.checks(), "identity", "fail", "another key of the same name")

	unread := func() []restore.Check {
		return s.prepare(restore.Options{SkipChecks: []string{"contents"}}).Summary().Checks
	}
	s.finding(unread(), "identity", "warn", "was not tried")
	s.encryptWith(aescbc("key2", 'b'))
	s.finding(unread(), "identity", "fail", `need "aescbc:v1:key1"`)
}
