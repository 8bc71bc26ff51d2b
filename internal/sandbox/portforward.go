package sandbox

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/kube/kubelet"
)

// servePortForward answers a port-forward to the pod of an etcd-manager, as the API server and the kubelet of its
// master would together. It reports whether the request was one.
func (c *Cluster) servePortForward(w http.ResponseWriter, r *http.Request) bool {
	pod, ours := strings.CutPrefix(r.URL.Path, "/api/v1/namespaces/kube-system/pods/etcd-manager-")
	pod, forward := strings.CutSuffix(pod, "/portforward")
	if !ours || !forward {
		return false
	}
	etcd, node, _ := strings.Cut(pod, "-")
	at, found := c.seatOn(node, etcd)
	if !found || c.options.Engine == nil {
		http.Error(w, `pods "etcd-manager-`+pod+`" not found`, http.StatusNotFound)
		return true
	}
	kubelet.PortForward(w, r, func(_ context.Context, port string) string {
		if port != strconv.Itoa(clientPorts[etcd]) {
			return ""
		}
		return addressOf(c.process(at))
	})
	return true
}

// seatOn returns the member of an etcd cluster whose volume a node has mounted.
func (c *Cluster) seatOn(node, etcd string) (seat, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.machines {
		if mounted := m.mounts[etcd]; mounted != nil && m.nodeName(c.spec.Kops) == node {
			return mounted.seat, true
		}
	}
	return seat{}, false
}
