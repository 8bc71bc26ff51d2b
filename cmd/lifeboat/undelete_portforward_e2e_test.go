//go:build e2e

package main

import (
	"context"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

// In a default cluster etcd's port is closed to the outside, and only the API leads there.
func TestE2EUndeleteThroughAPortForward(t *testing.T) {
	t.Setenv("LIFEBOAT_ETCD_ENDPOINTS", "")
	c := realtest.NewWith(t, quickSandbox, sandbox.Spec{Masters: 1})
	if err := c.Cause(t.Context(), "namespace-deleted"); err != nil {
		t.Fatal(err)
	}
	var out transcript
	app, config := newApp(&out, &out), c.Config()
	app.aws = &config
	app.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if strings.HasSuffix(address, ":4001") {
			return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
		}
		return c.Dial(ctx, network, address)
	}
	root := newRootCommand(app)
	root.SetArgs([]string{
		"undelete", "-n", sandbox.Shop, "--through", "etcd", "--yes", "--name", c.Name, "--state", sandbox.StateStore, "--kubeconfig", c.KubeconfigPath(),
	})
	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	if contents, err := c.Contents(t.Context(), sandbox.Shop); len(contents) == 0 {
		t.Errorf("the namespace is not back: %v\n%s", err, &out)
	}
}
