package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// listen opens the ports that outlive every master: the load balancer and, with real etcd, one for each member.
func (c *Cluster) listen() error {
	c.balancer, c.apiPort = net.JoinHostPort(c.network.newAddress(), "443"), 443
	if c.network.loopback {
		c.balancer = anyPort
	}
	l, err := c.network.listen(c.balancer)
	if err != nil {
		return err
	}
	if socket, ok := l.Addr().(*net.TCPAddr); ok {
		c.balancer, c.apiPort = socket.String(), socket.Port
	}
	c.serverTLS = sync.OnceValue(func() *tls.Config {
		host, _, _ := net.SplitHostPort(c.balancer)
		return c.kubernetesCA.TLS(c.kubernetesCA.Server("kubernetes-master", host, "127.0.0.1", "kubernetes", "kubernetes.default",
			"kubernetes.default.svc", "kubernetes.default.svc.cluster.local", "api."+c.Name, "api.internal."+c.Name))
	})
	if c.options.APIServer != "" {
		if c.upstream, err = c.newUpstream(); err != nil {
			_ = l.Close()
			return err
		}
	}
	c.closers = append(c.closers, c.serveAPI(l, c.Store))
	if c.options.Engine == nil {
		return nil
	}
	c.etcdEndpoints = map[seat]string{}
	for _, at := range c.spec.seats() {
		if c.etcdEndpoints[at], err = c.forwardEtcd(func(context.Context) engine.Member { return c.process(at) }); err != nil {
			return err
		}
	}
	return nil
}

// forwardEtcd opens a port that leads to whichever member pick returns, and returns its URL.
func (c *Cluster) forwardEtcd(pick func(context.Context) engine.Member) (string, error) {
	l, err := c.network.listen(anyPort)
	if err != nil {
		return "", err
	}
	c.closers = append(c.closers, forward(l, func(ctx context.Context) string { return addressOf(pick(ctx)) }))
	return "https://" + l.Addr().String(), nil
}

func addressOf(m engine.Member) string {
	if m == nil {
		return ""
	}
	return m.Address()
}

// openPorts opens a member's ports at its master's address, unless they are open already. They stay closed where
// the system has no loopback address but 127.0.0.1, as on macOS.
func (c *Cluster) openPorts(m *mount) {
	host := m.machine
	open := func(port int, serve func(net.Listener) func()) {
		if m.listening {
			return
		}
		if l, err := c.network.listen(net.JoinHostPort(host.PrivateIP, strconv.Itoa(port))); err == nil {
			host.stops = append(host.stops, serve(l))
		}
	}
	if m.etcd == "main" {
		open(c.apiPort, func(l net.Listener) func() {
			return c.serveAPI(l, func(_ context.Context, etcd string) (engine.Store, error) { return c.localStore(host, etcd) })
		})
	}
	if c.options.Engine != nil {
		open(clientPorts[m.etcd], func(l net.Listener) func() {
			return forward(l, func(context.Context) string { return addressOf(c.process(m.seat)) })
		})
	}
	m.listening = true
}

func (c *Cluster) serveAPI(l net.Listener, store func(context.Context, string) (engine.Store, error)) (stop func()) {
	api := sync.OnceValue(func() http.Handler {
		server := standin.Server{Version: c.Spec().Kops.kubernetes(), Store: store, Endpoints: c.endpoints, Reclaim: c.reclaim}
		if c.upstream != nil {
			server.Upstream = c.upstream
		}
		return server.Handler()
	})
	config := &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.serverTLS(), nil }}
	return serveHTTP(tls.NewListener(l, config), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		down := len(c.started("main")) == 0 || c.hangsUp != nil && c.hangsUp(r)
		c.mu.Unlock()
		if down {
			panic(http.ErrAbortHandler) // a load balancer with no target hangs up
		}
		if !c.servePortForward(w, r) {
			api().ServeHTTP(w, r)
		}
	}))
}

// HangUp has the API answer none of the requests that match. It calls match under the cluster's lock. nil ends that.
func (c *Cluster) HangUp(match func(*http.Request) bool) { c.change(func() { c.hangsUp = match }) }

func (c *Cluster) endpoints() ([]string, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.apiAddresses(), c.apiPort
}

// apiAddresses returns the addresses of the machines whose API has come up.
func (c *Cluster) apiAddresses() []string {
	var addresses []string
	for _, m := range c.machines {
		if m.servesAPI() || m.group.APIServer && m.booted && len(c.started("main")) > 0 {
			addresses = append(addresses, m.PrivateIP)
		}
	}
	slices.Sort(addresses)
	return addresses
}

// home returns the etcd cluster that holds what etcd would hold, had the cluster one of that name.
func (c *Cluster) home(etcd string) string {
	if c.etcd[etcd] == nil {
		return "main"
	}
	return etcd
}

// localStore returns a master's own member.
func (c *Cluster) localStore(host *machine, etcd string) (engine.Store, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := host.mounts[c.home(etcd)]; m != nil && m.process != nil {
		return m.process, nil
	}
	return nil, errors.New("etcd does not run on this master")
}

// process returns the running member in a seat, or nil.
func (c *Cluster) process(at seat) engine.Member {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.started(at.etcd) {
		if m.seat == at {
			return m.process
		}
	}
	return nil
}
