package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

func TestDrillLeavesNoVolume(t *testing.T) {
	t.Parallel()
	// midway returns a drill that is waiting for the six volumes that it has asked for.
	midway := func(t *testing.T, args ...string) (*sandboxtest.Cluster, *process) {
		c := sandboxtest.NewWith(t, quickSandbox, sandbox.Spec{Workers: -1})
		newProcess(t, c.Env(), "snapshot").exits(0)
		c.Account.Inject(fakeaws.Fault{Action: "CreateVolume", Match: func(call fakeaws.Call) bool { return call.Mutating }, Times: 6, Applied: true, Hang: true})
		p := newProcess(t, c.Env(), append([]string{"drill"}, args...)...).start()
		await(t, "the new volumes", func() bool { return len(c.EC2.Volumes.All()) == 12 })
		return c, p
	}
	onlyLive := func(t *testing.T, c *sandboxtest.Cluster) {
		t.Helper()
		if all, live := len(c.EC2.Volumes.All()), len(c.Volumes()); all != 6 || live != 6 {
			t.Errorf("%d volumes are left, %d of them live", all, live)
		}
	}

	t.Run("after Ctrl-C", func(t *testing.T) {
		t.Parallel()
		page := filepath.Join(t.TempDir(), "drill.html")
		c, p := midway(t, "--report", page)
		if err := p.Process.Signal(syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		p.exits(exitInterrupted)
		onlyLive(t, c)
		if html, err := os.ReadFile(page); err != nil || !strings.Contains(string(html), "<h1>Rehearsal interrupted</h1>") {
			t.Errorf("report: %v\n%s", err, html)
		}
	})

	t.Run("after a kill and a rerun", func(t *testing.T) {
		t.Parallel()
		c, p := midway(t)
		if err := p.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		p.exits(-1)
		// The lock would run out by itself, as the drill package's tests see on a clock of their own.
		c.Account.DeleteObject(sandbox.Bucket, "lifeboat/"+c.Name+"/drill-lock.json")
		newProcess(t, c.Env(), "drill").exits(0)
		onlyLive(t, c)
	})
}
