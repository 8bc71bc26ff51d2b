package kops

import (
	"strings"
	"testing"
)

func TestSpecsAsEditorsSaveThem(t *testing.T) {
	const spec = "apiVersion: kops/v1alpha2\nspec:\n  kubernetesVersion: 1.34\n  subnets:\n  - zone: us-gov-west-1a\n  etcdClusters:\n  - name: main\n    etcdMembers:\n    - name: 1\n      instanceGroup: m\n"
	for name, text := range map[string]string{
		"plain":           spec,
		"Windows":         "\uFEFF" + strings.ReplaceAll(spec, "\n", "\r\n"),
		"document marker": "# edited\n---\n" + spec + "---\nkind: InstanceGroup\n",
	} {
		got, err := parseSpec([]byte(text))
		if err != nil || got.Etcd("main").Members[0].Name != "1" || got.Region() != "us-gov-west-1" {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAFieldOfTheWrongTypeIsNamed(t *testing.T) {
	const want = "spec.etcdClusters cannot be of type string"
	if _, err := parseSpec([]byte("spec:\n  etcdClusters: main\n")); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestThePrimaryKeyComesFirst(t *testing.T) {
	const keys = "  keys:\n  - id: \"9\"\n  - id: \"7000000000000000000000000001\"\n  - id: \"7000000000000000000000000002\"\n    distrustTimestamp: 2026-01-01T00:00:00Z\n"
	for header, want := range map[string]string{"spec:\n": "7000000000000000000000000001", "spec:\n  primaryId: \"9\"\n": "9"} {
		got, err := parseKeyset([]byte(header + keys))
		if got = trusted(got); err != nil || len(got) != 2 || got[0].ID != want {
			t.Errorf("%q: %+v, %v", header, got, err)
		}
	}
}

func FuzzStateFiles(f *testing.F) {
	f.Add([]byte("spec:\n  etcdClusters:\n  - name: main\n  keys:\n  - id: x\n"))
	f.Add([]byte(`{"memberCount":3,"etcdVersion":"3.5.9"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if spec, err := parseSpec(data); err == nil && len(spec.EtcdClusters) == 0 {
			t.Error("a spec with no etcd cluster")
		}
		if keys, err := parseKeyset(data); err == nil && len(keys) == 0 {
			t.Error("a keyset with no key")
		}
		if version, err := parseControlSpec(data); err == nil && version == "" {
			t.Error("a control spec with no version")
		}
		if version, ok := ParseVersion(string(data)); ok && version.Before(Version{}) {
			t.Errorf("version %v", version)
		}
	})
}
