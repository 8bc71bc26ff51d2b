package generate_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/volumes"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// hostile means something in each language that is generated.
const hostile = "a b'c\"d\\e $(f) ${G} `h` %i |<b> {{ j }} #k: ;\n```\né"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; -update rewrites it:\n%s", path, diff)
	}
}

func policyOf(t *testing.T, cluster volumes.Cluster, grant generate.Grant) *generate.Policy {
	t.Helper()
	policy, err := generate.IAM(t.Context(), cluster, grant)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}
