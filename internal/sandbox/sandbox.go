// Package sandbox runs kops clusters in an emulated AWS account, for practice and for tests. Its masters
// choose volumes and start etcd by the rules of etcd-manager and protokube, so a wrong restore fails here as it
// would in AWS. It imports none of lifeboat's own logic.
//
// By default etcd is modelled and all connections are in memory, so a sandbox can live in a synctest bubble.
// Package etcd supplies the real server.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine/model"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// What every sandbox has in common.
const (
	Region     = "us-east-1"
	Bucket     = "kops-state"
	StateStore = "s3://" + Bucket
	AccessKey  = "AKIDSANDBOX"
	// Vault is an empty bucket with Object Lock, in another region, for archives.
	Vault = "vault"
)

// Options configures a sandbox. The zero value is a modelled one with no sockets.
type Options struct {
	// AWS holds the seed, the account's timings and its unkindness. The sandbox sets its disks and instance
	// callbacks. A zero ShutdownTime means one second, and a negative one none.
	AWS fakeaws.Settings
	// Engine runs etcd. Nil means the model; any other implies Loopback.
	Engine engine.Engine
	// Loopback serves AWS and Kubernetes on loopback sockets, so that other processes can use them.
	Loopback bool
	// APIServer is the path of a kube-apiserver to run in place of the stand-in. It needs a real Engine.
	APIServer string
	// Blocks, if set, gives the snapshot of a modelled disk what EBS direct serves of it.
	Blocks func(engine.Summary) (fakeaws.Content, error)
}

// Sandbox is an AWS account and the clusters in it.
type Sandbox struct {
	// Account and EC2 give the true state of the account and of its home region.
	Account *fakeaws.Account
	EC2     *fakeaws.Region

	options  Options
	network  *network
	disks    *disks
	endpoint string
	stopAWS  func()

	mu       sync.Mutex
	clusters map[string]*Cluster
}

// New returns a sandbox with no cluster. Close it when done, and in the same synctest bubble.
func New(options Options) (*Sandbox, error) {
	if options.APIServer != "" && options.Engine == nil {
		return nil, errors.New("a real kube-apiserver needs real etcd")
	}
	s := &Sandbox{options: options, clusters: map[string]*Cluster{}, stopAWS: func() {}}
	s.network = newNetwork(options.Loopback || options.Engine != nil)
	s.disks = &disks{sandbox: s, engine: options.Engine, byVolume: map[string]engine.Disk{}}
	if options.Engine == nil {
		s.disks.engine = &model.Engine{}
	}

	settings := options.AWS
	settings.ShutdownTime = max(cmp.Or(settings.ShutdownTime, time.Second), 0)
	settings.Disks, settings.NewAddress = s.disks, s.network.newAddress
	settings.OnStart = func(i fakeaws.Instance) { s.withCluster(i, (*Cluster).instanceStarted) }
	settings.OnStop = func(i fakeaws.Instance) { s.withCluster(i, (*Cluster).instanceStopped) }
	settings.OnForceDetach = func(v fakeaws.Volume, _ string) {
		for _, c := range s.allClusters() {
			c.volumeTorn(v.ID)
		}
	}
	s.Account = fakeaws.New(settings)
	s.EC2 = s.Account.Region(Region)
	s.Account.Buckets.Add(fakeaws.Bucket{Name: Bucket, Region: Region})
	s.Account.Buckets.Add(fakeaws.Bucket{Name: Vault, Region: "eu-west-1", ObjectLock: true})

	if s.network.loopback {
		listener, err := s.network.listen(anyPort)
		if err != nil {
			s.Account.Close()
			return nil, fmt.Errorf("serving AWS: %w", err)
		}
		s.endpoint, s.stopAWS = "http://"+listener.Addr().String(), serveHTTP(listener, s.Account)
	}
	return s, nil
}

// Config returns an AWS configuration that calls the account in process.
func (s *Sandbox) Config() aws.Config { return s.Account.Config(AccessKey, Region) }

// Endpoint returns the URL for AWS_ENDPOINT_URL, or "" without Loopback.
func (s *Sandbox) Endpoint() string { return s.endpoint }

// Dial connects to a load balancer or a master of this sandbox. It refuses any other address at once.
func (s *Sandbox) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	return s.network.dial(ctx, address)
}

// Close stops everything that the sandbox started.
func (s *Sandbox) Close() {
	s.stopAWS()
	s.Account.Close()
	for _, c := range s.allClusters() {
		c.close()
	}
}

func (s *Sandbox) withCluster(i fakeaws.Instance, tell func(*Cluster, fakeaws.Instance)) {
	s.mu.Lock()
	c := s.clusters[i.Tags[clusterTag]]
	s.mu.Unlock()
	if c != nil && i.Region == Region {
		tell(c, i)
	}
}

func (s *Sandbox) allClusters() []*Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.clusters))
}
