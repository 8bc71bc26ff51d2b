// Package sandboxtest gives a test a sandbox cluster in one line. Package realtest does the same with real etcd.
package sandboxtest

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

// timeout bounds every wait. It is long because it is only ever reached by a test that fails.
const timeout = 3 * time.Minute

// Cluster is a healthy cluster that is closed when its test ends. Its Must methods fail the test on an error.
type Cluster struct {
	*sandbox.Cluster
	t   testing.TB
	dir string
}

// New returns a modelled cluster with no sockets. To use it in a synctest bubble, call New there.
func New(t testing.TB, spec sandbox.Spec) *Cluster {
	t.Helper()
	return NewWith(t, sandbox.Options{}, spec)
}

// NewWith is New with a seed, timings, unkindness or sockets.
func NewWith(t testing.TB, options sandbox.Options, spec sandbox.Spec) *Cluster {
	t.Helper()
	s, err := sandbox.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return add(t, s, spec)
}

// Neighbour adds another cluster to the same account.
func (c *Cluster) Neighbour(spec sandbox.Spec) *Cluster {
	c.t.Helper()
	return add(c.t, c.Sandbox, spec)
}

func add(t testing.TB, s *sandbox.Sandbox, spec sandbox.Spec) *Cluster {
	t.Helper()
	c := &Cluster{t: t}
	c.must(func(ctx context.Context) (err error) {
		c.Cluster, err = s.AddCluster(ctx, spec)
		return err
	})
	return c
}

func (c *Cluster) must(do func(context.Context) error) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if err := do(ctx); err != nil {
		c.t.Fatalf("sandbox: %v", err)
	}
}

// retry is must for calls to etcd. Real etcd on a loaded machine may be holding an election, so it gets more tries.
func (c *Cluster) retry(do func(context.Context) error) {
	c.t.Helper()
	c.must(func(ctx context.Context) error {
		err := do(ctx)
		for tries := 20; err != nil && tries > 0 && len(c.EtcdEndpoints()) > 0; tries-- {
			time.Sleep(500 * time.Millisecond)
			err = do(ctx)
		}
		return err
	})
}

// KubeconfigPath returns the path of a file that holds the cluster's kubeconfig.
func (c *Cluster) KubeconfigPath() string {
	c.t.Helper()
	if c.dir == "" {
		c.dir = c.t.TempDir()
		c.must(func(context.Context) error {
			return os.WriteFile(filepath.Join(c.dir, "kubeconfig"), c.Kubeconfig(), 0o600)
		})
	}
	return filepath.Join(c.dir, "kubeconfig")
}

// Env returns the whole environment for a process that uses the cluster, which must be real or have Loopback set.
// Nothing in it comes from the test's own environment but PATH.
func (c *Cluster) Env() []string {
	c.t.Helper()
	if c.Endpoint() == "" {
		c.t.Fatal("sandbox: another process can reach a cluster only with Options.Loopback")
	}
	variables := c.Variables(c.KubeconfigPath())
	return append(variables, "HOME="+c.dir, "TMPDIR="+c.dir, "PATH="+os.Getenv("PATH"))
}

// MustPut sets a value.
func (c *Cluster) MustPut(name, value string) {
	c.t.Helper()
	c.retry(func(ctx context.Context) error { return c.Put(ctx, name, value) })
}

// MustGet returns a value, or "" if it is not set.
func (c *Cluster) MustGet(name string) string {
	c.t.Helper()
	var values map[string]string
	c.retry(func(ctx context.Context) (err error) {
		values, err = c.Values(ctx)
		return err
	})
	return values[name]
}

// MustBeHealthy waits until every member serves and every Node is Ready.
func (c *Cluster) MustBeHealthy() {
	c.t.Helper()
	c.must(c.WaitHealthy)
}

// MustCause causes a named disaster.
func (c *Cluster) MustCause(disaster string) {
	c.t.Helper()
	c.must(func(ctx context.Context) error { return c.Cause(ctx, disaster) })
}
