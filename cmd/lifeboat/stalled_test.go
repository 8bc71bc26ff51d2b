package main

import (
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

// fullPipe returns a pipe that takes no more, as a terminal does after Ctrl-S.
func fullPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { reader.Close(); writer.Close() })
	if err := writer.SetWriteDeadline(time.Now().Add(time.Second)); err != nil {
		t.Fatal(err)
	}
	if _, err := writer.Write(make([]byte, 4<<20)); !os.IsTimeout(err) {
		t.Fatalf("filling the pipe gave %v", err)
	}
	return writer
}

func TestAStalledTerminalHoldsUpNeitherARestoreNorSIGTERM(t *testing.T) {
	t.Parallel()
	c := sandboxtest.NewWith(t, quickSandbox, smallest)
	newProcess(t, c.Env(), "snapshot").exits(exitDone)
	p := newProcess(t, c.Env(), "restore", "latest", "--yes", "--cloudonly", "-o", "json")
	stalled := fullPipe(t)
	p.Stdout, p.Stderr = stalled, stalled
	p.start()
	await(t, "the scale-up", func() bool {
		calls := c.Account.Calls()
		down := slices.IndexFunc(calls, func(call fakeaws.Call) bool { return call.Params["DesiredCapacity"] == "0" })
		return down >= 0 && slices.ContainsFunc(calls[down:], func(call fakeaws.Call) bool { return call.Params["DesiredCapacity"] == "1" })
	})
	p.signal(syscall.SIGTERM).exits(exitInterrupted)
}
