package sandbox

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// nodeState is what a machine's kubelet has written to the data that is now served.
type nodeState int

const (
	nodeUnknown nodeState = iota
	nodeNotReady
	nodeReady
)

var systemNamespaces = []string{"default", "kube-node-lease", "kube-public", "kube-system"}

// runKubernetes does the work of the API server's start-up and of the kubelets. Nothing removes the Node of a
// machine that is gone, so a restored one goes on saying Ready.
func (c *Cluster) runKubernetes(ctx context.Context) error {
	for _, e := range c.etcd {
		if proven, _ := c.candidates(e.name); len(proven) > 0 {
			if err := c.finishRestore(ctx, e, proven[0]); err != nil {
				return err
			}
		}
	}
	proven, _ := c.candidates("main")
	if len(proven) == 0 {
		return nil
	}
	store := proven[0]
	if err := c.seed(ctx, store); err != nil {
		return err
	}
	c.mu.Lock()
	machines := slices.Clone(c.machines)
	c.mu.Unlock()
	for _, m := range machines {
		if err := c.register(ctx, store, m); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) seed(ctx context.Context, store engine.Store) error {
	c.mu.Lock()
	seeded := c.seeded
	c.mu.Unlock()
	if seeded {
		return nil
	}
	_, err := standin.Namespaces.Get(ctx, store, "", "kube-system")
	for _, name := range systemNamespaces {
		if err := ensureNamespace(ctx, store, name); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if apierrors.IsNotFound(err) { // an empty cluster is spared the restart of every kubelet that it would really need
		for _, m := range c.machines {
			m.registered = false
		}
	}
	c.seeded = len(c.started("main")) > 0
	if c.seeded && c.upstream != nil {
		c.upstream.Start()
	}
	return nil
}

func ensureNamespace(ctx context.Context, store engine.Store, name string) error {
	err := standin.Namespaces.Create(ctx, store, &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}},
		Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
		Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
	})
	if errors.Is(err, engine.ErrConflict) {
		return nil
	}
	return err
}

// register writes a machine's Node if it is out of date. A master's kubelet needs that master's own member. A worker's
// Node that a restore has taken away stays away.
func (c *Cluster) register(ctx context.Context, store engine.Store, m *machine) error {
	c.mu.Lock()
	want := nodeNotReady
	if time.Since(m.Launched) >= m.boot.Ready {
		want = nodeReady
	}
	due, kops := m.booted && m.node != want && (m.master == "" || m.servesAPI()), c.spec.Kops
	mayCreate, silent := !m.registered || m.master != "", m.silent
	c.mu.Unlock()
	if !due {
		return nil
	}
	node := m.asNode(kops, want)
	node.Status.VolumesInUse = c.disksInUse(m)
	old, err := standin.Nodes.Get(ctx, store, "", node.Name)
	if err == nil {
		node.UID, node.CreationTimestamp = old.GetUID(), old.GetCreationTimestamp()
	}
	if !silent && (mayCreate || !apierrors.IsNotFound(err)) {
		if err := standin.Nodes.Put(ctx, store, node); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	m.node = want
	m.registered = true
	return nil
}

// SilenceKubelet stops a running machine's kubelet from writing to its Node. What it has mounted stays mounted.
func (c *Cluster) SilenceKubelet(instanceID string) {
	m := c.machineOf(instanceID)
	c.change(func() { m.silent = true })
}

func (m *machine) servesAPI() bool { return m.mounts["main"] != nil && m.mounts["main"].serves }

func (m *machine) nodeName(kops Kops) string {
	return since(kops, 24, m.ID, "ip-"+strings.ReplaceAll(m.PrivateIP, ".", "-")+".ec2.internal")
}

func (m *machine) asNode(kops Kops, state nodeState) *corev1.Node {
	role := "node"
	if m.master != "" {
		role = since(kops, 24, "control-plane", "master")
	}
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: metav1.Now()}
	if state != nodeReady {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "KubeletNotReady", "container runtime network not ready"
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.nodeName(kops), Labels: map[string]string{"node-role.kubernetes.io/" + role: "", corev1.LabelTopologyZone: m.Zone}},
		Spec:       corev1.NodeSpec{ProviderID: "aws:///" + m.Zone + "/" + m.ID},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{ready},
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: m.PrivateIP}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v" + kops.kubernetes()},
		},
	}
}
