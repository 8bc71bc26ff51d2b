//go:build e2e

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

const shopKinds = "deployments,services,configmaps,secrets,jobs,widgets"

// kubectl runs against one cluster, and nothing else.
type kubectl struct {
	t                *testing.T
	kubeconfig, home string
}

func (k kubectl) try(stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(k.t.Context(), "kubectl", append([]string{"--kubeconfig", k.kubeconfig}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"HOME=" + k.home}, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return stderr.String(), err
	}
	return string(out), nil
}

func (k kubectl) run(stdin string, args ...string) string {
	k.t.Helper()
	out, err := k.try(stdin, args...)
	if err != nil {
		k.t.Fatalf("kubectl %s: %v\n%s", args, err, out)
	}
	return out
}

func (k kubectl) apply(manifests string) {
	k.t.Helper()
	k.run(manifests, "apply", "-f", "-")
	k.run("", "wait", "--for=condition=Established", "--timeout=2m", "crd/widgets.example.com")
}

// shop returns what a user would miss of the namespace.
func (k kubectl) shop() string {
	return k.run("", "get", shopKinds, "-n", "shop", "-o",
		`jsonpath={range .items[*]}{.kind} {.metadata.name} {.data} {.spec.size} {.spec.replicas} {.spec.ports} {.spec.template.spec}{"\n"}{end}`)
}

// deleteShop also does the work of the namespace controller, which does not run here.
func (k kubectl) deleteShop() {
	k.run("", "delete", "namespace", "shop", "--wait=false")
	k.run("", "delete", shopKinds, "--all", "-n", "shop", "--wait=false")
	k.run(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`, "replace", "--raw", "/api/v1/namespaces/shop/finalize", "-f", "-")
	k.run("", "wait", "--for=delete", "--timeout=2m", "namespace/shop")
}

// withKubernetes starts a cluster with a real kube-apiserver. Its lifeboat returns the output of a command that must succeed.
func withKubernetes(t *testing.T) (k kubectl, lifeboat func(args string) string) {
	apiServer, err := exec.LookPath("kube-apiserver")
	if err != nil {
		t.Fatal(err)
	}
	options := quickSandbox
	options.APIServer = apiServer
	c := realtest.NewWith(t, options, sandbox.Spec{Masters: 1})
	return kubectl{t, c.KubeconfigPath(), t.TempDir()}, func(args string) string {
		return newProcess(t, c.Env(), strings.Fields(args)...).exits(0).stdout.String()
	}
}

func TestE2EDeletedNamespaceComesBack(t *testing.T) {
	manifests, err := os.ReadFile("testdata/shop.yaml")
	if err != nil {
		t.Fatal(err)
	}
	k, lifeboat := withKubernetes(t)
	definition, objects, _ := strings.Cut(string(manifests), "---\n")
	k.apply(definition)
	k.apply(objects)
	want := k.shop()
	lifeboat("snapshot")

	var all struct {
		Items []struct{ Name, Unreadable string }
	}
	if err := json.Unmarshal([]byte(lifeboat("ls latest all,clusterroles,flowschemas,apiservices,ip,priorityclasses -A -o json")), &all); err != nil {
		t.Fatal(err)
	}
	for _, item := range all.Items {
		if item.Unreadable != "" {
			t.Errorf("%s is %s", item.Name, item.Unreadable)
		}
	}

	redacted := lifeboat("get latest secret/db -n shop")
	if _, err := k.try(redacted, "apply", "-f", "-"); err == nil || k.shop() != want {
		t.Errorf("a redacted Secret was applied:\n%s", redacted)
	}
	if raw := lifeboat("get latest all -n shop --raw"); strings.Contains(raw, "hunter2") || strings.Contains(raw, "aHVudGVyMg") {
		t.Errorf("the Secret shows:\n%s", raw)
	}

	k.deleteShop()
	k.run("", "delete", "crd", "widgets.example.com")
	k.apply(lifeboat("get latest crd widgets.example.com -o json"))
	k.apply(lifeboat("get latest all -n shop -o yaml --show-secrets"))
	if diff := cmp.Diff(want, k.shop()); diff != "" || strings.Count(want, "\n") != 6 {
		t.Errorf("from\n%s\nthe namespace came back as\n%s", want, diff)
	}
}
