package sandbox_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

// api calls Kubernetes as the kubeconfig says to.
type api struct {
	operator
	config *rest.Config
}

func (o operator) api() api {
	config, err := clientcmd.RESTConfigFromKubeConfig(o.Kubeconfig())
	o.check(err)
	config.Dial = o.Dial
	return api{o, config}
}

// at returns the API of one master.
func (a api) at(address string, port int32) api {
	a.config = rest.CopyConfig(a.config)
	a.config.Host, a.config.ServerName = fmt.Sprintf("https://%s:%d", address, port), "kubernetes.default"
	return a
}

func (a api) call(method, path, body string) (int, []byte, error) {
	client, err := rest.HTTPClientFor(a.config)
	a.check(err)
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.config.Host+path, strings.NewReader(body))
	a.check(err)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

func (a api) want(code int, method, path, body string) []byte {
	a.t.Helper()
	got, reply, err := a.call(method, path, body)
	if err != nil || got != code {
		a.t.Fatalf("%s %s: %d %s, %v; want %d", method, path, got, reply, err, code)
	}
	return reply
}

func (a api) get(path string, into any) {
	a.t.Helper()
	a.check(json.Unmarshal(a.want(http.StatusOK, http.MethodGet, path, ""), into))
}

func (a api) masters() corev1.EndpointSubset { //nolint:staticcheck // the form that every version serves
	a.t.Helper()
	var endpoints corev1.Endpoints //nolint:staticcheck // as above
	a.get("/api/v1/namespaces/default/endpoints/kubernetes", &endpoints)
	return endpoints.Subsets[0]
}

const configMaps = "/api/v1/namespaces/default/configmaps"

func checkConfigMaps(t *testing.T, o operator) {
	a := o.api()
	var made corev1.ConfigMap
	a.check(json.Unmarshal(a.want(201, "POST", configMaps, `{"metadata":{"name":"one"},"data":{"value":"1"}}`), &made))
	a.want(409, "POST", configMaps, `{"metadata":{"name":"one"}}`)
	a.want(400, "POST", configMaps, `{`)
	update := `{"metadata":{"name":"one","resourceVersion":"` + made.ResourceVersion + `"},"data":{"value":"2"}}`
	a.want(200, "PUT", configMaps+"/one", update)
	a.want(409, "PUT", configMaps+"/one", update)
	o.wantValue("one", "2")

	o.MustPut("one-more", "3")
	var page corev1.ConfigMapList
	a.get(configMaps+"?limit=1", &page)
	if len(page.Items) != 1 || page.Items[0].UID != made.UID || *page.RemainingItemCount != 1 {
		t.Errorf("first page = %+v", page)
	}
	var next corev1.ConfigMapList
	if a.get(configMaps+"?limit=1&continue="+page.Continue, &next); next.Items[0].Name != "one-more" || next.Continue != "" {
		t.Errorf("second page = %+v", next)
	}
	a.want(200, "DELETE", configMaps+"/one", "")
	a.want(404, "GET", configMaps+"/one", "")
	for _, path := range []string{"/readyz", "/healthz", "/version", "/api/v1/events?limit=1", "/apis/coordination.k8s.io/v1/leases?limit=1"} {
		a.want(200, "GET", path, "")
	}
	a.config = &rest.Config{Host: a.config.Host, Dial: o.Dial, TLSClientConfig: rest.TLSClientConfig{CAData: a.config.CAData}}
	a.want(401, "GET", configMaps, "")
}

func TestConfigMaps(t *testing.T) { inBoth(t, sandbox.Spec{Masters: 1}, checkConfigMaps) }

func TestRestoredNodesOfDeadMastersStillSayReady(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, o operator) {
		a := o.api()
		var before, after corev1.Namespace
		a.get("/api/v1/namespaces/kube-system", &before)
		o.swap(o.snapshot())
		if _, _, err := a.call("GET", "/version", ""); err == nil {
			t.Error("the API answered with no master")
		}
		o.scale(1)
		o.MustBeHealthy()
		if a.get("/api/v1/namespaces/kube-system", &after); after.UID != before.UID || after.UID == "" {
			t.Errorf("kube-system went from %q to %q", before.UID, after.UID)
		}
		var nodes corev1.NodeList
		a.get("/api/v1/nodes", &nodes)
		ready := map[string]int{}
		for _, node := range nodes.Items {
			instance, _ := o.EC2.Instances.Get(node.Spec.ProviderID[strings.LastIndex(node.Spec.ProviderID, "/")+1:])
			if node.Status.Conditions[0].Status == corev1.ConditionTrue {
				ready[instance.State]++
			}
		}
		if ready["running"] != 5 || ready["terminated"] != 3 {
			t.Errorf("Ready nodes by instance state = %v", ready)
		}
	})
}

func TestTheLoadBalancerHidesAWedgedMember(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, o operator) {
		a := o.api()
		masters := a.masters()
		if len(masters.Addresses) != 3 {
			t.Fatalf("endpoints = %+v", masters)
		}
		o.SetWriteLoad(true)
		o.swap(o.snapshot())
		o.SetBootOrder("a", "b", "c")
		o.scale(1)
		o.stays(sandbox.Wedged, "main/c", "events/c")
		a.want(200, "GET", "/readyz", "")
		address := func(master int) string { return o.Instances(o.MasterGroups[master])[0].PrivateIP }
		a.at(address(0), masters.Ports[0].Port).want(200, "GET", "/readyz", "")
		a.at(address(2), masters.Ports[0].Port).want(500, "GET", "/readyz", "")
		a.at(address(2), masters.Ports[0].Port).want(500, "GET", "/api/v1/events", "")
		for _, closed := range []string{address(0) + ":4001", masters.Addresses[0].IP + ":443"} {
			if _, err := o.Dial(t.Context(), "tcp", closed); !errors.Is(err, syscall.ECONNREFUSED) {
				t.Errorf("dial %s: %v, want a refusal", closed, err)
			}
		}
	})
}
