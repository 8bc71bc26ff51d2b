//go:build e2e

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat/lifeboat/internal/lists"
)

func TestE2EUndeleteThroughEtcd(t *testing.T) {
	c := newControlPlane(t)
	for _, guard := range etcdGuards { // No controller runs yet, so these need no pause.
		t.Run(guard.name, func(t *testing.T) {
			c.in(t).namespace(guard.name)
			guard.test(c.in(t), guard.name)
		})
	}
	t.Run("seeded", func(t *testing.T) { randomGraphsComeBack(c.in(t)) })
}

// randomGraphsComeBack has one accident hit the graphs of all seeds, so that they share the waiting.
func randomGraphsComeBack(c controlPlane) {
	const seeds = 6
	var all, victims []*kubeObject
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		graph := c.randomGraph(random, fmt.Sprint("seed", seed))
		all = append(all, graph...)
		victims = append(victims, graph[seed%4]) // a namespace or a definition
		for range 4 {
			victims = append(victims, graph[random.IntN(len(graph))])
		}
	}
	c.keepRunning("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500",
		"--controllers=namespace,garbagecollector,serviceaccount,root-ca-cert-publisher", "--root-ca-file=ca.crt")
	c.awaitCollector()
	want := c.states(all)
	c.forget()
	c.delete(victims...)
	c.await("the deletions", func() bool { return !slices.ContainsFunc(all, c.isAboutToGo) })
	gone := lists.Count(all, func(o *kubeObject) bool { return c.live(o) == nil })
	held := lists.Count(all, func(o *kubeObject) bool { return c.live(o) != nil && c.isDeleted(o) })
	c.t.Logf("of %d objects, %d are gone and %d are held by finalizers", len(all), gone, held)
	if gone <= len(victims) || held == 0 || gone+held == len(all) {
		c.t.Fatal("the accident must spread, leave some objects terminating, and spare some")
	}
	source := c.save()

	c.killDuringPause(c.undelete(source, "-A"))
	c.undelete(source, "-A --through etcd").exits(exitDone)
	finished := time.Now()
	same := func(when string) {
		if diff := cmp.Diff(want, c.states(all)); diff != "" {
			c.t.Fatalf("%s, the objects differ (-before +after):\n%s", when, diff)
		}
		c.wantAddressesHeld(all)
	}
	same("at once")
	c.awaitCollector()

	versions := func() []string {
		return lists.Map(all, func(o *kubeObject) string { return c.live(o).GetResourceVersion() })
	}
	before := versions()
	for _, source := range []string{source, c.save()} {
		if out := c.undelete(source, "-A").exits(exitDone).stdout.String(); !strings.Contains(out, "There is nothing to bring back") {
			c.t.Errorf("another run:\n%s", out)
		}
	}
	if !slices.Equal(before, versions()) {
		c.t.Error("another run wrote objects")
	}
	time.Sleep(time.Until(finished.Add(time.Minute)))
	same("a minute later")
}

// randomGraph creates two namespaces, two definitions, and objects that own each other.
func (c controlPlane) randomGraph(random *rand.Rand, name string) []*kubeObject {
	group := name + ".example.com"
	graph := []*kubeObject{
		c.namespace(name + "-0"), c.namespace(name + "-1"), c.definition("Widget", group, "Namespaced"), c.definition("Tenant", group, "Cluster"),
	}
	kinds := []string{
		`apiVersion: ` + group + `/v1, kind: Tenant, spec: {size: %d}`,
		`apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{apiGroups: [""], resources: [r%d], verbs: [get]}]`,
		`apiVersion: ` + group + `/v1, kind: Widget, status: {done: %d}`,
		`apiVersion: v1, kind: ConfigMap, data: {value: "%d"}`,
		`apiVersion: v1, kind: Secret, stringData: {password: "%d"}`,
		`apiVersion: v1, kind: Service, spec: {ports: [{port: %d}]}`,
		`apiVersion: v1, kind: Service, spec: {type: NodePort, ports: [{port: %d}]}`,
	}
	const clusterScoped = 2
	for i := range 25 {
		kind := random.IntN(len(kinds))
		o := c.parse("{"+kinds[kind]+"}", 1+random.IntN(9999))
		o.SetName(fmt.Sprint(name, "-object-", i))
		if kind >= clusterScoped {
			o.SetNamespace(graph[random.IntN(2)].GetName())
		}
		if random.IntN(5) == 0 {
			o.SetFinalizers([]string{"example.com/hold"})
		}
		owners := lists.Filter(graph[4:], func(owner *kubeObject) bool {
			return owner.GetNamespace() == "" || owner.GetNamespace() == o.GetNamespace()
		})
		random.Shuffle(len(owners), func(i, j int) { owners[i], owners[j] = owners[j], owners[i] })
		o.SetOwnerReferences(lists.Map(owners[:min(len(owners), random.IntN(2))], referenceTo))
		graph = append(graph, c.create(o))
	}
	return graph
}

func referenceTo(owner *kubeObject) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}
}

// states returns, by name, all of each live object but its resourceVersion.
func (c controlPlane) states(objects []*kubeObject) map[string]*kubeObject {
	states := map[string]*kubeObject{}
	for _, o := range objects {
		if live := c.live(o); live != nil {
			live.SetResourceVersion("")
			states[o.GetName()] = live
		}
	}
	return states
}

// wantAddressesHeld checks that the cluster IP of each Service has its IPAddress.
func (c controlPlane) wantAddressesHeld(objects []*kubeObject) {
	addresses := c.api.Resource(networkingv1.SchemeGroupVersion.WithResource("ipaddresses"))
	for _, o := range objects {
		if ip, found, _ := unstructured.NestedString(o.Object, "spec", "clusterIP"); found {
			if _, err := addresses.Get(c.t.Context(), ip, metav1.GetOptions{}); err != nil {
				c.t.Errorf("the address of %s: %v", o.GetName(), err)
			}
		}
	}
}

func (c controlPlane) isDeleted(o *kubeObject) bool {
	live := c.live(o)
	return live == nil || live.GetDeletionTimestamp() != nil
}

// isAboutToGo reports whether a controller has yet to delete an object.
func (c controlPlane) isAboutToGo(o *kubeObject) bool {
	if c.isDeleted(o) {
		return false
	}
	if group := o.GroupVersionKind().Group; strings.HasSuffix(group, ".example.com") && c.isDeleted(c.parse(
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %ss.%s}}`, strings.ToLower(o.GetKind()), group)) {
		return true
	}
	if o.GetNamespace() != "" && c.isDeleted(c.parse(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, o.GetNamespace())) {
		return true
	}
	return slices.ContainsFunc(o.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		owner := c.parse(`{apiVersion: %s, kind: %s, metadata: {name: %s}}`, reference.APIVersion, reference.Kind, reference.Name)
		if reference.Kind == "Tenant" || reference.Kind == "Widget" {
			return false // The collector cannot look up an owner whose definition is gone.
		}
		if reference.Kind != "ClusterRole" {
			owner.SetNamespace(o.GetNamespace())
		}
		return c.live(owner) == nil
	})
}

// awaitCollector waits until the garbage collector deletes an orphan. That is a Lease, which no undelete brings back.
func (c controlPlane) awaitCollector() {
	orphan := c.create(c.parse(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: orphan, namespace: default,
		ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: none, uid: none}]}}`))
	c.await("the garbage collector", func() bool { return c.live(orphan) == nil })
}

// killDuringPause kills a lifeboat that holds the controllers' Lease, and waits until they work again.
func (c controlPlane) killDuringPause(lifeboat *process) {
	lease := c.parse(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: kube-controller-manager, namespace: kube-system}}`)
	paused := func() bool {
		holder, _, _ := unstructured.NestedString(c.live(lease).Object, "spec", "holderIdentity")
		return strings.HasPrefix(holder, "lifeboat")
	}
	lifeboat.start()
	c.await("the pause", func() bool {
		if out := lifeboat.stdout.String(); out != "" {
			c.t.Fatalf("there was no pause:\n%s%s", out, &lifeboat.stderr)
		}
		return paused()
	})
	c.must(lifeboat.Process.Kill())
	lifeboat.exits(-1)
	killed := time.Now()
	c.await("a new leader", func() bool { return !paused() })
	c.awaitCollector()
	if took := time.Since(killed); took > time.Minute {
		c.t.Errorf("the controllers worked again only %s after the kill", took)
	}
}
