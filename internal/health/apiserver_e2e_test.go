//go:build e2e

package health_test

import (
	"errors"
	"os/exec"
	"testing"

	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

func TestE2ERealAPIServer(t *testing.T) {
	program, err := exec.LookPath("kube-apiserver")
	if err != nil {
		t.Fatal(err)
	}
	b := withRealEtcd(t, sandbox.Options{APIServer: program}, sandbox.Spec{})
	api, err := b.probe().API()
	b.must(err)
	uid, err := api.SystemUID(t.Context())
	b.must(err)
	b.sees(health.Expectation{SystemUID: uid}, "", "pass api ", "pass api-read [events]", "pass api-write", "pass master-nodes", "pass system-uid", "pass etcd-hashes [events]")

	b.must(api.CreateConfigMap(t.Context(), "default", "canary", map[string]string{"a": "b"}))
	if err := api.CreateConfigMap(t.Context(), "default", "canary", nil); !errors.Is(err, apiserver.ErrExists) {
		t.Errorf("a second create gives %v", err)
	}
	if data, err := api.ConfigMap(t.Context(), "default", "canary"); data["a"] != "b" {
		t.Errorf("data = %v, %v", data, err)
	}
	b.must(errors.Join(api.DeleteConfigMap(t.Context(), "default", "canary"), api.DeleteConfigMap(t.Context(), "default", "canary")))
	if _, err := api.ConfigMap(t.Context(), "kube-system", "lifeboat-verify"); !errors.Is(err, apiserver.ErrNotFound) {
		t.Errorf("the mark is left: %v", err)
	}

	b.countsObjects()
	resources := []string{"secrets", "nodes", "namespaces", "priorityclasses", "services", "apiservices.apiregistration.k8s.io"}
	stored, err := b.probe().CountObjects(t.Context(), resources)
	b.must(err)
	served, err := api.Count(t.Context(), resources)
	b.must(err)
	for _, resource := range resources {
		if served[resource] != stored[resource] || served[resource] == 0 {
			t.Errorf("%s: the API counts %d, etcd %d", resource, served[resource], stored[resource])
		}
	}

	b.forwardsThroughTheRealAPIServer(api)

	b.editKubeconfig("certificate-authority-data", pki.NewCA("other").CertPEM)
	b.sees(anything, "api", "unknown authority")
}
