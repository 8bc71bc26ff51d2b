package specs_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/specs"
)

func spec(cluster, group string) *specs.Spec {
	return &specs.Spec{Source: "a set", Cluster: "prod", ClusterSpec: cluster, InstanceGroups: map[string]string{"a": group, "b": group}}
}

func TestPhrasesShowNoSecretAndNoNoise(t *testing.T) {
	before := spec("spec: {fileAssets: [{content: old-secret}], kubernetesVersion: 1.34.3}", "spec: {image: old}")
	after := spec("metadata: {generation: 4, creationTimestamp: now}\nspec: {kubernetesVersion: 1.35.0, fileAssets: [{content: new-secret}]}",
		"metadata: {labels: {kops.k8s.io/cluster: prod}}\nspec: {image: new}")
	d, err := specs.Compare(before, after)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"kubernetesVersion 1.34.3 is now 1.35.0", "fileAssets[0].content changed", "image old is now new in 2 groups"}
	if diff := cmp.Diff(want, d.Phrases()); diff != "" {
		t.Error(diff)
	}
}

// kops create cluster stores groups without the label by which kops replace finds their cluster.
func TestEachGroupNamesItsCluster(t *testing.T) {
	text, err := spec("kind: Cluster", "kind: InstanceGroup").YAML()
	if err != nil || strings.Count(string(text), "kops.k8s.io/cluster: prod") != 2 || strings.Count(string(text), "\n---\n") != 2 {
		t.Errorf("got %v and:\n%s", err, text)
	}
}

func TestAFileThatIsNoObjectIsRefusedWithoutItsText(t *testing.T) {
	for _, text := range []string{"secret: [", "- secret", "null"} {
		_, err := specs.Compare(spec("kind: Cluster", "kind: InstanceGroup"), spec("kind: Cluster", text))
		if !errors.Is(err, failure.ErrRefused) || strings.Contains(err.Error(), "secret") {
			t.Errorf("for %q: %v", text, err)
		}
	}
}
