// Package apiserver runs a real kube-apiserver on a sandbox cluster's etcd.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

// Config says what to run, and on which etcd.
type Config struct {
	Program              string
	CA, EtcdCA           *pki.Keypair
	EtcdMain, EtcdEvents string // URLs
}

// Server is a kube-apiserver that can be started and stopped, and a handler that passes requests to it as an
// administrator's. Start, Stop and Close must not be called concurrently.
type Server struct {
	httputil.ReverseProxy
	config    Config
	dir       string
	transport *http.Transport
	address   atomic.Pointer[string]
	cancel    context.CancelFunc // nil while stopped
	running   sync.WaitGroup
}

// New writes the server's keys to a private directory. It does not start it.
func New(config Config) (*Server, error) {
	dir, err := os.MkdirTemp("", "lifeboat-sandbox-api-")
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, dir: dir, transport: &http.Transport{TLSClientConfig: config.CA.TLS(config.CA.Client("admin", "system:masters"))}}
	s.address.Store(new(""))
	s.Transport, s.FlushInterval = s.transport, -1
	s.Rewrite = func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "https", *s.address.Load() }
	s.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) {
		http.Error(w, "kube-apiserver is starting", http.StatusServiceUnavailable)
	}
	for name, pair := range map[string]*pki.Keypair{
		"ca": config.CA, "server": config.CA.Server("kube-apiserver", "127.0.0.1"),
		"etcd-ca": config.EtcdCA, "etcd": config.EtcdCA.Client("kube-apiserver"),
	} {
		stem := filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(stem+".crt", pair.CertPEM, 0o600), os.WriteFile(stem+".key", pair.KeyPEM, 0o600))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Start keeps the server running until Stop, as a kubelet would. It does nothing to one that runs.
func (s *Server) Start() {
	if s.cancel != nil {
		return
	}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	s.running.Go(func() {
		for ctx.Err() == nil {
			_ = s.run(ctx) // the cause is in the log, which Ready quotes
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	})
}

func (s *Server) run(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.address.Store(new(free.Addr().String()))
	_ = free.Close()
	cmd := exec.CommandContext(ctx, s.config.Program,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", free.Addr().(*net.TCPAddr).Port),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=100.64.0.0/24", "--authorization-mode=AlwaysAllow", "--anonymous-auth=false",
		"--client-ca-file=ca.crt", "--tls-cert-file=server.crt", "--tls-private-key-file=server.key",
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=server.crt", "--service-account-signing-key-file=server.key",
		"--etcd-servers="+s.config.EtcdMain, "--etcd-servers-overrides=/events#"+s.config.EtcdEvents,
		"--etcd-cafile=etcd-ca.crt", "--etcd-certfile=etcd.crt", "--etcd-keyfile=etcd.key",
		"--disable-admission-plugins=ServiceAccount", "--enable-priority-and-fairness=false", "--watch-cache=false", "--profiling=false")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, []string{}, log, log
	defer dieWithParent(cmd)()
	if err := cmd.Run(); err != nil {
		_, _ = fmt.Fprintln(log, err)
	}
	return nil
}

// Ready returns nil if the server says that it is ready, and otherwise an error with the end of its log.
func (s *Server) Ready(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+*s.address.Load()+"/readyz", nil)
	if err != nil {
		return err
	}
	if response, err := s.transport.RoundTrip(request); err == nil {
		_ = response.Body.Close()
		if response.StatusCode == http.StatusOK {
			return nil
		}
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return fmt.Errorf("kube-apiserver is not ready; its log ends: %s", log[max(len(log)-500, 0):])
}

// Stop kills the server, and with it everything that it had cached.
func (s *Server) Stop() {
	if s.cancel != nil {
		s.cancel()
		s.running.Wait()
		s.cancel = nil
	}
	s.address.Store(new(""))
	s.transport.CloseIdleConnections()
}

// Close stops the server and removes its files.
func (s *Server) Close() {
	s.Stop()
	_ = os.RemoveAll(s.dir)
}
