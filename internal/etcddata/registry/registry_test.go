package registry_test

import (
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

var keys = map[string]string{ // resource, namespace and name
	"/registry/pods/shop/web":                              "pods shop web",
	"/registry/minions/i-1.ec2.internal":                   "nodes  i-1.ec2.internal",
	"/registry/services/specs/shop/web":                    "services shop web",
	"/registry/services/endpoints/shop/web":                "endpoints shop web",
	"/registry/controllers/shop/web":                       "replicationcontrollers shop web",
	"/registry/ingress/shop/web":                           "ingresses shop web",
	"/registry/clusterroles/system:node":                   "clusterroles  system:node",
	"/registry/example.com/widgets/shop/w":                 "widgets.example.com shop w",
	"/registry/apiregistration.k8s.io/apiservices/v1.apps": "apiservices.apiregistration.k8s.io  v1.apps",
	"/registry/masterleases/10.0.0.1":                      "",
	"/registry/ranges/serviceips":                          "",
	"/registry/health":                                     "",
	"compact_rev_key":                                      "",
}

func TestParse(t *testing.T) {
	for key, want := range keys {
		got := ""
		if k, ok := registry.Parse(key); ok {
			got = k.Resource + " " + k.Namespace + " " + k.Name
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for key := range keys {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		if k, ok := registry.Parse(key); ok && (!strings.HasPrefix(key, k.Directory+k.Namespace) || !strings.HasSuffix(key, k.Name)) {
			t.Errorf("%q parsed as %+v", key, k)
		}
	})
}
