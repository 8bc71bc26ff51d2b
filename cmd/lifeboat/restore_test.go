package main

import (
	"os"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

func TestARestoreHoldsTheLockAndStopsCleanlyAtCtrlC(t *testing.T) {
	t.Parallel()
	c := sandboxtest.NewWith(t, quickSandbox, sandbox.Spec{Workers: -1})
	c.MustPut("data", "saved")
	newProcess(t, c.Env(), "snapshot").exits(exitDone)
	c.MustPut("data", "later")

	// A volume that does not detach keeps the restore in mid-outage.
	stuck := c.Volumes()[0].ID
	c.EC2.Volumes.Edit(stuck, func(v *fakeaws.Volume) { v.Attachment.Stuck = true })
	first := newProcess(t, c.Env(), "restore", "latest", "--yes").start()
	await(t, "the detach step", func() bool { return strings.Contains(first.stderr.String(), " detach: ") })

	for _, args := range [][]string{{"restore", "latest", "--yes"}, {"rollback", "--yes"}, {"volumes", "prune", "--yes"}} {
		if said := newProcess(t, c.Env(), args...).exits(exitLocked).stderr.String(); !strings.Contains(said, "restore-") {
			t.Errorf("%v does not name the holder:\n%s", args, said)
		}
	}

	if err := first.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	said := strings.Join(strings.Fields(first.exits(exitInterrupted).stderr.String()), " ")
	for _, want := range []string{"the masters are down", "`lifeboat restore --resume --yes`", "`lifeboat rollback --yes`"} {
		if !strings.Contains(said, want) {
			t.Errorf("after Ctrl-C it does not say %q:\n%s", want, said)
		}
	}
	if status := newProcess(t, c.Env(), "status").exits(exitDone).stdout.String(); !strings.Contains(status, "free") || !strings.Contains(status, "in step detach") {
		t.Errorf("status:\n%s", status)
	}

	c.EC2.Detach(stuck)
	newProcess(t, c.Env(), "restore", "--resume", "--yes").exits(exitDone)
	if got := c.MustGet("data"); got != "saved" {
		t.Errorf("the cluster holds %q", got)
	}
}
