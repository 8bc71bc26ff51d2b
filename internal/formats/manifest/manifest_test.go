package manifest_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	set = "20260301-040000-9f2c1e"
	key = "manifests/" + set + ".json"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stored returns a store that holds the frozen manifest with old replaced, and that text.
func stored(t *testing.T, old, replacement string) (*store.Store, string) {
	t.Helper()
	data, err := os.ReadFile("testdata/format1.json")
	must(t, err)
	s, err := store.Open("file://"+t.TempDir(), aws.Config{})
	must(t, err)
	text := strings.Replace(string(data), old, replacement, 1)
	must(t, s.Put(t.Context(), key, []byte(text)))
	return s, text
}

func TestFormat1IsFrozen(t *testing.T) {
	s, frozen := stored(t, "", "")
	m, err := manifest.Load(t.Context(), s, set)
	must(t, err)
	if m.Tags(volumes.Member{Etcd: "main", Name: "a"})["team"] != "core" || m.Tags(volumes.Member{Etcd: "events", Name: "a"}) != nil {
		t.Errorf("read %+v", m)
	}
	must(t, m.Save(t.Context(), s))
	if written, _, _ := s.Get(t.Context(), key); string(written) != frozen {
		t.Errorf("written:\n%s", written)
	}
}

func TestWhatCannotBeReadIsRefusedAndLeftAlone(t *testing.T) {
	for text, edit := range map[string][2]string{
		"has format 2": {`"format": 1`, `"format": 2`},
		"is damaged":   {`"volumes": [`, `"volumes": `},
		"another set":  {set, "20260101-000000-000000"},
	} {
		s, was := stored(t, edit[0], edit[1])
		_, err := manifest.Load(t.Context(), s, set)
		for _, err := range []error{err, manifest.Release(t.Context(), s, set, "eu-west-1")} {
			if !errors.Is(err, failure.ErrRefused) || !strings.Contains(err.Error(), text) {
				t.Errorf("got %v; want a refusal with %q", err, text)
			}
		}
		if is, _, _ := s.Get(t.Context(), key); string(is) != was {
			t.Errorf("%s: the file changed", text)
		}
	}
}

func TestManifestGoesWithItsLastRegion(t *testing.T) {
	s, _ := stored(t, "", "")
	must(t, errors.Join(manifest.Hold(t.Context(), s, set, "us-west-2"), manifest.Hold(t.Context(), s, set, "us-west-2")))
	must(t, errors.Join(manifest.Release(t.Context(), s, set, "eu-west-1"), manifest.Release(t.Context(), s, set, "ap-south-1")))
	if sets, err := manifest.Sets(t.Context(), s); err != nil || !sets[set] {
		t.Fatalf("got %v, %v", sets, err)
	}
	must(t, errors.Join(manifest.Release(t.Context(), s, set, "us-west-2"), manifest.Hold(t.Context(), s, set, "eu-west-1")))
	if _, err := manifest.Load(t.Context(), s, set); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

// A copy and a prune rewrite the manifest. They must add nothing to one that has no instance groups, and drop nothing.
func TestEditsKeepAManifestAsItIs(t *testing.T) {
	for file, state := range map[string]manifest.SpecState{"format1.json": "", "format1-groups.json": manifest.Running} {
		frozen, err := os.ReadFile("testdata/" + file)
		must(t, err)
		s, _ := stored(t, "", "")
		must(t, s.Put(t.Context(), key, frozen))
		must(t, manifest.Hold(t.Context(), s, set, "us-west-2"))
		must(t, manifest.Release(t.Context(), s, set, "us-west-2"))
		if written, _, _ := s.Get(t.Context(), key); string(written) != string(frozen) {
			t.Errorf("%s became:\n%s", file, written)
		}
		m, err := manifest.Load(t.Context(), s, set)
		must(t, err)
		if m.SpecState != state || (m.InstanceGroups["control-plane-a"] != "") != (state != "") {
			t.Errorf("%s reads as %+v", file, m)
		}
	}
}
