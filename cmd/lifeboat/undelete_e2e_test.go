//go:build e2e

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// startControllers runs the controllers that take part in deleting a namespace and in filling it again.
func startControllers(t *testing.T, kubeconfig string) {
	controllers := exec.CommandContext(t.Context(), "kube-controller-manager",
		"--kubeconfig", kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=200",
		"--controllers=namespace,garbagecollector,serviceaccount,root-ca-cert-publisher,resourcequota,deployment,replicaset,"+
			"statefulset,job,endpoint,endpointslice,persistentvolume-binder,pvc-protection,pv-protection",
		"--pvclaimbinder-sync-period=1s", "--flex-volume-plugin-dir", t.TempDir())
	controllers.Env = []string{}
	if err := controllers.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = controllers.Wait() }) // The test's context kills it.
}

// state returns what must be the same after an undelete.
func (k kubectl) state() string {
	const kinds = "deployments,services,configmaps,secrets,widgets,statefulsets,serviceaccounts,pvc,resourcequotas"
	return k.run("", "get", kinds, "-n", "shop", "-o",
		`jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.ownerReferences[*].name} {.data.password} {.data.motd} {.imagePullSecrets} `+
			`{.spec.size} {.spec.clusterIP} {.spec.ports} {.spec.volumeName} {.spec.hard} {.spec.template.spec}{"\n"}{end}`) +
		k.run("", "get", "crd/widgets.example.com", "pc/shop", "clusterrole/shop", "clusterrolebinding/shop", "validatingwebhookconfiguration/shop", "-o",
			`jsonpath={range .items[*]}{.kind} {.spec} {.value} {.rules} {.subjects} {.webhooks}{"\n"}{end}`)
}

func (k kubectl) awaitRunning() {
	for _, name := range []string{"pvc/data-db-0", "pod/db-0", "cm/kube-root-ca.crt"} {
		k.run("", "wait", "-n", "shop", "--timeout=2m", "--for=create", name)
	}
	k.run("", "wait", "-n", "shop", "--timeout=2m", "--for=jsonpath={.status.phase}=Bound", "pvc/data-db-0")
	k.run("", "wait", "-n", "shop", "--timeout=2m", "--for=jsonpath={.metadata.ownerReferences[0].name}=db", "pvc/data-db-0")
	k.run("", "wait", "-n", "shop", "--timeout=2m", "--for=jsonpath={.status.replicas}=2", "deployment/web")
	k.run("", "wait", "-n", "shop", "--timeout=2m", "--for=jsonpath={.status.used.configmaps}", "quota/shop")
}

func (k kubectl) uid(name string) string {
	return k.run("", "get", name, "-n", "shop", "-o", "jsonpath={.metadata.uid}")
}

func TestE2EUndeleteThroughTheAPI(t *testing.T) {
	k, lifeboat := withKubernetes(t)
	k.run("", "create", "--dry-run=server", "-f", "../../internal/kube/object/testdata/old.golden.yaml")

	_, _ = k.try("", "apply", "-f", "testdata/shop.yaml") // The Widget fails until its definition is served.
	k.run("", "wait", "--for=condition=Established", "--timeout=2m", "crd/widgets.example.com")
	k.run("", "apply", "-f", "testdata/shop.yaml", "-f", "testdata/undelete.yaml")
	k.run("", "patch", "-n", "shop", "job/report", "--subresource=status", "-p", `{"status": {"startTime": "2026-01-01T00:00:00Z",
		"conditions": [{"type": "FailureTarget", "status": "True"}, {"type": "Failed", "status": "True"}]}}`) // An unfinished one is held back.
	startControllers(t, k.kubeconfig)
	k.awaitRunning()
	k.run("", "label", "-n", "shop", "cm/settings", "checked=yes")
	for _, kind := range []string{"Secret", "ConfigMap"} {
		k.run(fmt.Sprintf(`{"apiVersion": "v1", "kind": %q, "data": {"password": "bGFzdA=="}, "metadata": {"name": "last", "namespace": "shop",
			"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Widget", "name": "big", "uid": %q, "controller": true}]}}`,
			kind, k.uid("widget/big")), "create", "-f", "-")
	}
	want := k.state()

	k.run("", "delete", "--wait=false", "-n", "shop", "clusterrolebinding/shop", "deployment/web", "crd/widgets.example.com", "namespace/shop",
		"pc/shop", "clusterrole/shop", "validatingwebhookconfiguration/shop")
	lifeboat("snapshot --label terminating")
	k.run("", "wait", "--for=delete", "--timeout=2m", "namespace/shop", "crd/widgets.example.com")
	k.run("", "wait", "--timeout=2m", "--for=jsonpath={.status.phase}=Released", "pv/disk")
	lifeboat("snapshot")

	preview := lifeboat("undelete latest -n shop --through api")
	early := lifeboat("undelete terminating -n shop --through api")
	if count := regexp.MustCompile(`To bring back \d+ objects`); count.FindString(preview) == "" || count.FindString(early) != count.FindString(preview) {
		t.Errorf("a set from during the deletion gives another plan:\n%s", early)
	}
	lifeboat("undelete latest -n shop --through api --yes")
	k.awaitRunning()
	if diff := cmp.Diff(want, k.state()); diff != "" {
		t.Errorf("from\n%s\nthe namespace came back as\n%s", want, diff)
	}
	owners := k.run("", "get", "-n", "shop", "secret/last", "cm/last", "-o", "jsonpath={.items[*].metadata.ownerReferences[*].uid}")
	if widget := k.uid("widget/big"); owners != widget+" "+widget {
		t.Errorf("the owners are %s, and the Widget is %s", owners, widget)
	}
	k.run("", "patch", "-n", "shop", "secret/last", "-p", `{"data": {"password": "bmV3"}}`) // as a controller would
	if again := lifeboat("undelete latest -n shop --through api --yes"); !strings.Contains(again, "There is nothing to bring back") {
		t.Errorf("a second run:\n%s", again)
	}
}
