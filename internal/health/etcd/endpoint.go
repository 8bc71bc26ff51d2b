// Package etcd asks single etcd members about themselves.
package etcd

import (
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// clientPorts are the ports that kops gives each etcd cluster.
var clientPorts = map[string]int{"main": 4001, "events": 4002, "cilium": 4003, "leases": 4004}

// Endpoint is where some member takes clients.
type Endpoint struct {
	// Address is a host and a port.
	Address string
	// Plain marks an endpoint without TLS.
	Plain bool
	// Named marks an endpoint that the operator gave.
	Named bool
	// Pod, in place of Address, names a pod in kube-system, and Port its port.
	Pod  string
	Port int
}

func (e Endpoint) String() string {
	if e.Pod != "" {
		return "pod/" + e.Pod
	}
	return e.Address
}

var hostName = regexp.MustCompile(`^[A-Za-z0-9_]([A-Za-z0-9_.-]*)$`)

// ParseEndpoint reads HOST:PORT, https://HOST:PORT or http://HOST:PORT.
func ParseEndpoint(text string) (Endpoint, error) {
	scheme, address, ok := strings.Cut(strings.TrimSpace(text), "://")
	if !ok {
		scheme, address = "https", scheme
	}
	scheme = strings.ToLower(scheme)
	host, portText, splitErr := net.SplitHostPort(strings.TrimRight(address, "/"))
	port, portErr := strconv.ParseUint(portText, 10, 16)
	_, addressErr := netip.ParseAddr(host)
	if scheme != "https" && scheme != "http" || splitErr != nil || portErr != nil || port == 0 || addressErr != nil && !hostName.MatchString(host) {
		return Endpoint{}, failure.Usage("--etcd-endpoints %q is not an endpoint", text).
			Next("Give HOST:PORT or https://HOST:PORT for each member, with commas between; kops uses port 4001 for main and 4002 for events.")
	}
	return Endpoint{Address: net.JoinHostPort(host, strconv.FormatUint(port, 10)), Plain: scheme == "http", Named: true}, nil
}

// On returns where a master serves an etcd cluster, and false for one that kops does not know.
func On(address, etcd string) (Endpoint, bool) {
	port, ok := clientPorts[etcd]
	return Endpoint{Address: net.JoinHostPort(address, strconv.Itoa(port))}, ok && address != ""
}

// InPod returns where a node's etcd-manager serves an etcd cluster.
func InPod(node, etcd string) Endpoint {
	return Endpoint{Pod: "etcd-manager-" + etcd + "-" + node, Port: clientPorts[etcd]}
}

// Log returns the file on a master to which an etcd cluster's manager and member write.
func Log(etcd string) string {
	if etcd == kops.MainEtcd {
		return "/var/log/etcd.log"
	}
	return "/var/log/etcd-" + etcd + ".log"
}
