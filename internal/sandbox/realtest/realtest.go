// Package realtest gives a test a sandbox cluster whose masters run real etcd. It needs the wall clock, so it
// cannot be used in a synctest bubble.
package realtest

import (
	"os/exec"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine/etcd"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

// New returns a healthy cluster that serves on loopback and is closed when the test ends.
func New(t testing.TB, spec sandbox.Spec) *sandboxtest.Cluster {
	t.Helper()
	return NewWith(t, sandbox.Options{}, spec)
}

// NewWith is New with a seed, timings, unkindness or a real kube-apiserver.
func NewWith(t testing.TB, options sandbox.Options, spec sandbox.Spec) *sandboxtest.Cluster {
	t.Helper()
	engine, err := etcd.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	options.Engine = engine
	return sandboxtest.NewWith(t, options, spec)
}

// NewOn is NewWith for members that run an etcd program on PATH, such as etcd-3.5.
func NewOn(t testing.TB, program string, options sandbox.Options, spec sandbox.Spec) *sandboxtest.Cluster {
	t.Helper()
	path, err := exec.LookPath(program)
	if err == nil {
		options.Engine, err = etcd.NewOf(t.TempDir(), path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return sandboxtest.NewWith(t, options, spec)
}
