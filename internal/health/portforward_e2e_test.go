//go:build e2e

package health_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/kubelet"
)

// forwardsThroughTheRealAPIServer gives it a node whose kubelet leads port 4001 to a web server.
func (b *bench) forwardsThroughTheRealAPIServer(api *apiserver.Client) {
	pod := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "inside the pod") }))
	defer pod.Close()
	node := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kubelet.PortForward(w, r, func(_ context.Context, port string) string {
			return map[string]string{"/portForward/kube-system/probed 4001": pod.Listener.Addr().String()}[r.URL.Path+" "+port]
		})
	}))
	defer node.Close()
	create := exec.CommandContext(b.t.Context(), "kubectl", "--kubeconfig", b.KubeconfigPath(), "--cache-dir", b.t.TempDir(), "create", "--validate=false", "-f", "-")
	create.Stdin = strings.NewReader(fmt.Sprintf(`
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "host"},
 "status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probed", "namespace": "kube-system", "annotations": {"kubernetes.io/config.mirror": "x"}},
 "spec": {"nodeName": "host", "containers": [{"name": "c", "image": "none"}]}}`, node.Listener.Addr().(*net.TCPAddr).Port))
	if out, err := create.CombinedOutput(); err != nil {
		b.t.Fatalf("%v\n%s", err, out)
	}

	conn, err := api.Forward(b.t.Context(), "probed", 4001)
	b.must(err)
	defer conn.Close()
	b.must(conn.SetDeadline(time.Now().Add(time.Minute)))
	fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
	if answer, _ := io.ReadAll(conn); !strings.HasSuffix(string(answer), "inside the pod") {
		b.t.Errorf("the pod answers %q", answer)
	}
	if _, err := api.Forward(b.t.Context(), "absent", 4001); err == nil || !strings.Contains(err.Error(), "not found") {
		b.t.Errorf("a port-forward to no pod gives %v", err)
	}
}
