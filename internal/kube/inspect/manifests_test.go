package inspect_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func shop(t testing.TB) memory {
	archive, err := txtar.ParseFile("testdata/shop.txtar")
	must(t, err)
	m := memory{"/registry/secrets/shop-2/sealed": []byte("k8s:enc:aescbc:v1:key1:\x00\x01"), "/registry/masterleases/10.0.0.1": {1}}
	for _, file := range archive.Files {
		m.put(t, file.Name, string(file.Data))
	}
	return m
}

// get returns the manifests as YAML.
func (m memory) get(t testing.TB, words, namespace string, options inspect.Options) (*inspect.Summary, string) {
	t.Helper()
	var documents []string
	found, err := m.open(t).Get(t.Context(), query(t, words, namespace), options, func(manifest json.RawMessage) error {
		text, err := yaml.JSONToYAML(manifest)
		documents = append(documents, string(text))
		return err
	})
	must(t, err)
	return found, strings.Join(documents, "---\n")
}

func TestManifestsCanBeApplied(t *testing.T) {
	found, got := shop(t).get(t, "all", "shop", inspect.Options{ShowSecrets: true})
	const golden = "testdata/shop.golden.yaml"
	if *update {
		must(t, os.WriteFile(golden, []byte(got), 0o644))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Error(diff)
	}
	skipped := map[string]int{"owned by a controller": 1, "made by the cluster itself": 3, "finished, and would run again": 1}
	if !cmp.Equal(skipped, found.Skipped) {
		t.Errorf("skipped %v", found.Skipped)
	}
	for _, note := range []string{"will stay pending", "was being deleted", "apply a second time", "a new token"} {
		if !strings.Contains(fmt.Sprint(found.Notes), note) {
			t.Errorf("no note says %q: %v", note, found.Notes)
		}
	}
}

func TestOwnedObjectsAreGivenWhenNamed(t *testing.T) {
	_, cleaned := shop(t).get(t, "pods", "shop", inspect.Options{})
	_, raw := shop(t).get(t, "all", "shop", inspect.Options{Raw: true})
	for _, field := range []string{"ownerReferences", "nodeName", "phase"} {
		if !strings.Contains(cleaned, "web-1") || strings.Contains(cleaned, field) || !strings.Contains(raw, field) {
			t.Errorf("%s belongs only in the raw form:\n%s", field, cleaned)
		}
	}
}

func TestSecretsStayHidden(t *testing.T) {
	for _, words := range []string{"all", "secrets", "secret/db", "all,secrets"} {
		for _, raw := range []bool{false, true} {
			found, text := shop(t).get(t, words, "shop", inspect.Options{Raw: raw})
			if strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVyMg") {
				t.Errorf("%s shows the value:\n%s", words, text)
			}
			leftOut := words == "all" && !raw
			if (len(found.Withheld) == 1) != leftOut || (len(found.Redacted) > 0) == leftOut || strings.Contains(text, "password: '<redacted") == leftOut {
				t.Errorf("%s, raw %v: withheld %v, redacted %v\n%s", words, raw, found.Withheld, found.Redacted, text)
			}
		}
	}
}

func TestEncryptedValuesAreReported(t *testing.T) {
	found, text := shop(t).get(t, "secrets", "shop-2", inspect.Options{ShowSecrets: true})
	if text != "" || !strings.Contains(fmt.Sprint(found.Unreadable), "encrypted at rest (aescbc)") {
		t.Errorf("got %v and %q", found.Unreadable, text)
	}
}

func TestAnyTextSurvivesYAML(t *testing.T) {
	awkward := rapid.StringOf(rapid.RuneFrom([]rune("a1 \t\r\n:#-~<\x00\x1b\x7f\u0085\u009b\u2028\ufeff\uffff\U0001f600")))
	rapid.Check(t, func(rt *rapid.T) {
		type widget struct{ Text string }
		want, got := widget{rapid.OneOf(awkward, rapid.String()).Draw(rt, "text")}, widget{}
		value, _ := json.Marshal(want)
		_, text := memory{"/registry/a.org/widgets/w": value}.get(t, "widgets", "", inspect.Options{})
		err := yaml.Unmarshal([]byte(text), &got)
		if err != nil || got != want || strings.ContainsAny(text, "\x1b\x7f\u009b") {
			rt.Fatalf("%q came back as %q through %q: %v", want.Text, got.Text, text, err)
		}
	})
}
