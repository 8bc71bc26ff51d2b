//go:build e2e

package main

import (
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

func TestE2ERestoreOnTheVersionsThatKopsShips(t *testing.T) {
	for minor, recorded := range map[string]string{"3.5": "3.5.21", "3.6": "3.6.12"} {
		t.Run(minor, func(t *testing.T) {
			c := realtest.NewOn(t, "etcd-"+minor, quickSandbox, sandbox.Spec{Etcd: []string{"main"}, EtcdVersion: recorded})
			run := func(args ...string) string { return newProcess(t, c.Env(), args...).exits(0).stdout.String() }
			c.MustPut("greeting", "before")
			c.SetWriteLoad(true)
			run("snapshot")
			c.SetWriteLoad(false)
			c.MustPut("greeting", "after")

			run("restore", "latest", "--yes")
			if got := c.MustGet("greeting"); got != "before" {
				t.Errorf("after the restore the greeting is %q", got)
			}
			verified := strings.Join(strings.Fields(run("verify", "--wait", "2m", "-v")), " ")
			for _, want := range []string{"each of 3 members of main serves, on etcd " + minor + ".", "3 members of main hold the same data"} {
				if !strings.Contains(verified, want) {
					t.Errorf("no %q in: %s", want, verified)
				}
			}
		})
	}
}
