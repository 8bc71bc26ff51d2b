package sandbox

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

// Cluster is a kops cluster in a sandbox. It is safe for concurrent use.
type Cluster struct {
	*Sandbox
	Resources
	// Name is the cluster's name.
	Name string

	kubernetesCA, etcdCA, ciliumCA *pki.Keypair
	serviceAccount                 *pki.Keypair
	serverTLS                      func() *tls.Config
	admin                          func() *pki.Keypair
	balancer                       string // host and port
	apiPort                        int
	etcdEndpoints                  map[seat]string
	upstream                       *apiserver.Server // nil with the stand-in

	wake    chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup
	closers []func()

	mu        sync.Mutex
	spec      Spec
	machines  []*machine
	etcd      map[string]*etcdCluster
	boots     map[string]Boot // by master; "" is the workers
	order     []string
	preferred []string
	terraform map[seat]string // the volume ids in Terraform's state
	announced []string        // what dns-controller last wrote
	seeded    bool            // the system namespaces are in the data now served
	paused    bool            // no machine boots
	dnsStuck  bool            // dns-controller does not run
	encrypts  bool            // the spec asks for an encryption config
	load      bool
	written   int // counts the load's writes
	hangsUp   func(*http.Request) bool
	applied   applied
	deleted   []fakeaws.Group // the groups, after kops delete cluster
}

// AddCluster creates a cluster that has been running for a month, and returns once it is healthy.
func (s *Sandbox) AddCluster(ctx context.Context, spec Spec) (*Cluster, error) {
	spec, err := spec.complete()
	if err != nil {
		return nil, err
	}
	c := newCluster(s, spec)
	s.mu.Lock()
	_, exists := s.clusters[spec.Name]
	if !exists {
		s.clusters[spec.Name] = c
	}
	s.mu.Unlock()
	if exists {
		return nil, fmt.Errorf("the sandbox already has a cluster named %s", spec.Name)
	}
	if err := c.listen(); err != nil {
		return nil, fmt.Errorf("opening the ports of %s: %w", spec.Name, err)
	}
	c.provision()
	c.step(ctx)
	c.backdateMounts(c.MasterGroups, time.Now().Add(-age))
	background, cancel := context.WithCancel(context.Background())
	c.cancel = cancel
	c.running.Go(func() { c.run(background) })
	if err := c.WaitHealthy(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

func newCluster(s *Sandbox, spec Spec) *Cluster {
	c := &Cluster{
		Sandbox: s, Name: spec.Name, spec: spec,
		kubernetesCA:   pki.NewCA("kubernetes-ca"),
		serviceAccount: pki.NewCA("service-account"),
		wake:           make(chan struct{}, 1),
		cancel:         func() {},
		etcd:           map[string]*etcdCluster{},
		boots:          map[string]Boot{"": defaultBoot},
		terraform:      map[seat]string{},
	}
	c.etcdCA = c.kubernetesCA
	if !spec.Kops.protokube() {
		c.etcdCA = pki.NewCA("etcd-clients-ca")
	}
	if slices.Contains(spec.Etcd, "cilium") {
		c.ciliumCA = pki.NewCA("etcd-clients-ca-cilium")
	}
	c.admin = sync.OnceValue(func() *pki.Keypair { return c.kubernetesCA.Client("kubecfg", "system:masters") })
	for _, etcd := range spec.Etcd {
		c.etcd[etcd] = &etcdCluster{name: etcd}
	}
	for _, master := range spec.Members {
		c.boots[master] = defaultBoot
	}
	return c
}

// Spec returns the cluster's spec with its defaults filled in.
func (c *Cluster) Spec() Spec {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.spec
}

// EtcdCA returns the authority that signs an etcd cluster's servers and clients.
func (c *Cluster) EtcdCA(etcd string) *pki.Keypair {
	if etcd == "cilium" {
		return c.ciliumCA
	}
	return c.etcdCA
}

// draw returns a random number that depends only on the seed, the cluster and what it is drawn for, so that the
// scheduling of goroutines cannot change an outcome.
func (c *Cluster) draw(purpose string) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%s/%s", c.options.AWS.Seed, c.Name, purpose))
	return binary.BigEndian.Uint64(sum[:])
}

// change runs f under the lock and lets the machines react.
func (c *Cluster) change(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *Cluster) close() {
	c.cancel()
	c.running.Wait()
	c.mu.Lock()
	machines, closers := slices.Clone(c.machines), c.closers
	c.closers = nil
	c.mu.Unlock()
	for _, m := range machines {
		c.instanceStopped(m.Instance)
	}
	for _, stop := range closers {
		stop()
	}
}
