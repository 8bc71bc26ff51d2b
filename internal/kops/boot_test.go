package kops_test

import (
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

const (
	bucket, cluster = "kops-state", "prod1.k8s.local"
	nodeupConfig    = "igconfig/control-plane/control-plane-us-east-1a/nodeupconfig.yaml"
)

// written holds what the real kops wrote.
var written = os.DirFS("testdata/kops-1.36.2")

// manifests are those that the nodeup config names. nodeup needs only that they exist.
var manifests = []string{
	"manifests/channels/kops-channels.yaml",
	"manifests/etcd/events-control-plane-us-east-1a.yaml",
	"manifests/etcd/main-control-plane-us-east-1a.yaml",
	"manifests/static/kube-apiserver-healthcheck.yaml",
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := fs.ReadFile(written, name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// stateStore is a bucket with the files that kops wrote.
type stateStore struct {
	*fakeaws.Account
	t *testing.T
}

func newStateStore(t *testing.T) stateStore {
	s := stateStore{fakeaws.New(fakeaws.Settings{}), t}
	t.Cleanup(s.Close)
	s.Buckets.Add(fakeaws.Bucket{Name: bucket, Region: "us-east-1"})
	for _, manifest := range manifests {
		s.put(manifest, []byte("kind: Pod\n"))
	}
	err := fs.WalkDir(written, "state", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.put(strings.TrimPrefix(name, "state/"), fixture(t, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s stateStore) put(key string, body []byte) { s.PutObject(bucket, cluster+"/"+key, body) }

func (s stateStore) remove(key string) { s.DeleteObject(bucket, cluster+"/"+key) }

func (s stateStore) checkBoot(access kops.Access) []check.Result {
	boot := kops.ParseUserData(fixture(s.t, "user-data-plain"))
	return kops.CheckBoots(s.t.Context(), []kops.Boot{*boot}, access, s.Config("key", "us-east-1"), nil)
}

func (s stateStore) read() *kops.State {
	state, err := kops.Read(s.t.Context(), "s3://"+bucket, cluster, s.Config("key", "us-east-1"))
	if err != nil {
		s.t.Fatal(err)
	}
	return state
}

func TestUserDataInEveryForm(t *testing.T) {
	plain := fixture(t, "user-data-plain")
	want := kops.ParseUserData(plain)
	if want == nil || want.ConfigBase != "s3://kops-state/prod1.k8s.local" || want.InstanceGroupRole != "ControlPlane" {
		t.Fatalf("got %+v", want)
	}
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	if _, err := zip.Write(plain); err != nil || zip.Close() != nil {
		t.Fatal(err)
	}
	for name, script := range map[string][]byte{
		"compressed, in MIME": fixture(t, "user-data-compressed-mime"),
		"gzipped whole":       zipped.Bytes(),
		"CRLF":                bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n")),
	} {
		if diff := cmp.Diff(want, kops.ParseUserData(script)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	for name, script := range map[string][]byte{
		"a worker's":       fixture(t, "user-data-worker"),
		"before kops 1.22": bytes.ReplaceAll(plain, []byte("NodeupConfigHash"), []byte("Other")),
		"none":             nil,
	} {
		if got := kops.ParseUserData(script); got != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func FuzzUserData(f *testing.F) {
	f.Add(fixture(f, "user-data-plain"))
	f.Add(fixture(f, "user-data-compressed-mime"))
	f.Fuzz(func(t *testing.T, script []byte) {
		if boot := kops.ParseUserData(script); boot != nil && (boot.ConfigBase == "" || boot.NodeupConfigHash == "") {
			t.Errorf("nothing can be checked against %+v", boot)
		}
	})
}

func TestWhatKopsWroteBootsUntilAFileIsLost(t *testing.T) {
	if results := newStateStore(t).checkBoot(kops.Private); len(results) > 0 {
		t.Errorf("untouched: %+v", results)
	}
	for _, key := range append(slices.Clone(manifests), nodeupConfig, "secrets/encryptionconfig", "pki/private/etcd-peers-ca-events/keyset.yaml") {
		s := newStateStore(t)
		s.remove(key)
		if results := s.checkBoot(kops.Public); len(results) != 1 || results[0].Status != check.Fail || !strings.Contains(results[0].Detail, key) {
			t.Errorf("without %s: %+v", key, results)
		}
	}
}

func TestAKeysetUnderItsOldNameServes(t *testing.T) {
	s := newStateStore(t)
	for name, old := range map[string]string{"kubernetes-ca": "ca", "service-account": "master"} {
		s.put("pki/private/"+old+"/keyset.yaml", fixture(t, "state/pki/private/"+name+"/keyset.yaml"))
		s.remove("pki/private/" + name + "/keyset.yaml")
	}
	identity, err := s.read().Identity(t.Context(), kops.Private)
	if results := s.checkBoot(kops.Private); len(results) > 0 || err != nil || len(identity.ServiceAccountKeys) != 1 {
		t.Errorf("%+v, %+v, %v", results, identity, err)
	}
}

func TestTheNodeupConfigAndTheKeysetsNameTheSameKeys(t *testing.T) {
	s := newStateStore(t)
	state := s.read()
	got, err := state.Identity(t.Context(), kops.Public)
	if err != nil || len(got.CAs) != 1 || len(got.ServiceAccountKeys) != 1 {
		t.Fatalf("%+v, %v", got, err)
	}
	s.remove(nodeupConfig)
	want, err := state.Identity(t.Context(), kops.Private)
	config, configErr := state.EncryptionConfig(t.Context())
	want.EncryptionConfig = kops.Digest(config)
	if diff := cmp.Diff(want, got); diff != "" || err != nil || configErr != nil {
		t.Errorf("%v, %v\n%s", err, configErr, diff)
	}
}
