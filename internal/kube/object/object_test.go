package object_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode(t testing.TB, value []byte) *object.Object {
	t.Helper()
	o, err := object.Decoder{}.Decode("", value)
	must(t, err)
	return o
}

func fromYAML(t testing.TB, text string) *object.Object {
	t.Helper()
	value, err := yaml.YAMLToJSON([]byte(text))
	must(t, err)
	return decode(t, value)
}

func envelope(t testing.TB, apiVersion, kind string, raw []byte) []byte {
	data, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: apiVersion, Kind: kind}, Raw: raw}).Marshal()
	must(t, err)
	return append([]byte(registry.ProtobufMagic), data...)
}

// The e2e tests give the golden file to a real API server.
func TestOldVersionsAreConverted(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/old.txtar")
	must(t, err)
	var got strings.Builder
	for _, file := range archive.Files {
		o := fromYAML(t, string(file.Data))
		notes, err := object.ToManifest(strings.Fields(file.Name)[0], o, object.Target{})
		must(t, err)
		text, err := yaml.Marshal(o.Object)
		must(t, err)
		fmt.Fprintf(&got, "---\n# %s\n%s", strings.Join(append([]string{file.Name}, notes...), ": "), text)
	}
	const golden = "testdata/old.golden.yaml"
	if *update {
		must(t, os.WriteFile(golden, []byte(got.String()), 0o644))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Error(diff)
	}
}

// k8s.io/api keeps, for each of its last releases, every kind in every version with every field set.
func TestEveryFieldOfKubernetesOwnSamplesHasAPlace(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/api").Output()
	must(t, err)
	releases, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "testdata", "v1.*"))
	must(t, err)
	samples, err := filepath.Glob(filepath.Join(releases[0], "*[0-9][ab][le]*.pb"))
	must(t, err)
	// These are never stored, or are the alphas of an API that was then designed anew, or are not decoded.
	ignored := regexp.MustCompile(`Review|Scale\.|Rollback|Eviction|\.Event\.|APIGroupDiscovery|after_roundtrip|resource.k8s.io.v1alpha|autoscaling.v2beta1`)
	converted := 0
	for _, path := range samples {
		if ignored.MatchString(filepath.Base(path)) {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			value, err := os.ReadFile(path)
			must(t, err)
			o := decode(t, value)
			stored := o.GroupVersionKind()
			resource, _ := meta.UnsafeGuessKindToResource(stored)
			notes, err := object.ToManifest(resource.Resource, o, object.Target{})
			must(t, err)
			if o.GroupVersionKind() == stored {
				if !strings.Contains(fmt.Sprint(notes), "turned on") {
					t.Error("neither converted nor noted")
				}
				return
			}
			typed, err := scheme.Scheme.New(o.GroupVersionKind())
			must(t, err)
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, typed, true))
			converted++
		})
	}
	if converted < 50 {
		t.Errorf("only %d samples were converted", converted)
	}
}

func TestRecentKindsFollowTheClustersVersion(t *testing.T) {
	for minor, want := range map[int]string{0: "v1 v1", 20: "v1beta1 v1", 33: "v1beta1 v1", 34: "v1 v1"} {
		recent := fromYAML(t, `{apiVersion: storage.k8s.io/v1beta1, kind: VolumeAttributesClass, metadata: {name: a}}`)
		old := fromYAML(t, `{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}`)
		for resource, o := range map[string]*object.Object{"volumeattributesclasses": recent, "cronjobs": old} {
			_, err := object.ToManifest(resource, o, object.Target{Minor: minor})
			must(t, err)
		}
		if got := recent.GroupVersionKind().Version + " " + old.GroupVersionKind().Version; got != want {
			t.Errorf("Kubernetes 1.%d: got %s, want %s", minor, got, want)
		}
	}
}

func TestCustomResourcesGetAServedVersion(t *testing.T) {
	const versions = `versions: [{name: v1alpha1, served: false}, {name: v2, served: true}, {name: v1, served: true, storage: true}]`
	for _, tc := range []struct{ stored, conversion, want string }{
		{"v2", "Webhook", "example.com/v2 <nil>"},
		{"v1alpha1", "None", "example.com/v1 <nil>"},
		{"v1alpha1", "Webhook", "only its webhook can convert"},
	} {
		definition := fromYAML(t, `{spec: {`+versions+`, conversion: {strategy: `+tc.conversion+`}}}`)
		o := fromYAML(t, `{apiVersion: example.com/`+tc.stored+`, kind: Widget, metadata: {name: w}}`)
		_, err := object.ToManifest("widgets.example.com", o, object.Target{Definition: definition})
		if got := fmt.Sprint(o.GetAPIVersion(), " ", err); !strings.Contains(got, tc.want) {
			t.Errorf("%+v: got %s", tc, got)
		}
	}
}

func TestCBOR(t *testing.T) {
	want := fromYAML(t, `{apiVersion: example.com/v1, kind: Db, metadata: {name: pg}, spec: {size: 9007199254740993, ratio: 0.5, tags: [a]}}`)
	value, err := cbor.Marshal(want.Object)
	must(t, err)
	if diff := cmp.Diff(want, decode(t, append([]byte(registry.CBORMagic), value...))); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCannotBeReadIsNeverEmpty(t *testing.T) {
	for value, want := range map[string]string{
		"": "not an object", "{}": "not an object", "null": "not an object", registry.CBORMagic: "not an object",
		registry.ProtobufMagic:                                                              "does not parse",
		"k8s:enc:aesgcm:v1:key1:x":                                                          "encrypted at rest (aesgcm)",
		string(envelope(t, "v1", "Secret", nil)):                                            "does not parse",
		string(envelope(t, "v1", "Secret", []byte{0x0a, 0x7f})):                             "does not parse",
		string(envelope(t, "autoscaling/v2beta2", "HorizontalPodAutoscaler", []byte{0x0a})): "does not parse",
		string(envelope(t, "apps/v9", "Deployment", []byte{0x0a, 0})):                       "apps/v9, which this lifeboat does not know",
		string(envelope(t, "policy/v1beta1", "PodSecurityPolicy", []byte{0x0a, 0})):         "Kubernetes 1.25 removed",
	} {
		if o, err := (object.Decoder{}).Decode("", []byte(value)); o != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, %v; want %s", value, o, err, want)
		}
	}
}

func FuzzToManifest(f *testing.F) {
	archive, err := txtar.ParseFile("testdata/old.txtar")
	must(f, err)
	for _, file := range archive.Files {
		value, err := yaml.YAMLToJSON(file.Data)
		must(f, err)
		f.Add(strings.Fields(file.Name)[0], value)
	}
	f.Add("horizontalpodautoscalers", envelope(f, "autoscaling/v2beta2", "HorizontalPodAutoscaler", []byte{0x12, 2, 0x22, 0}))
	f.Fuzz(func(t *testing.T, resource string, value []byte) {
		stored, err := object.Decoder{}.Decode("", value)
		if err != nil {
			return
		}
		o := stored.DeepCopy()
		if _, err := object.ToManifest(resource, o, object.Target{Definition: stored}); err == nil && o.GetUID() != "" {
			t.Errorf("the manifest has a UID: %v", o)
		}
	})
}
