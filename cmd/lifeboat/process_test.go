package main

import (
	"bytes"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// process is a lifeboat that a Go test runs, for what a script cannot do, such
// as sending a signal at the right moment.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr transcript
}

// transcript is output that may be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// newProcess returns a lifeboat that has not started and sees only env.
func newProcess(t testing.TB, env []string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), "lifeboat", args...), t: t}
	p.Env, p.Stdout, p.Stderr = append([]string{"AWS_EC2_METADATA_DISABLED=true", "HOME=" + t.TempDir()}, env...), &p.stdout, &p.stderr
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// exits starts the process if need be, waits for it, and checks its exit code.
func (p *process) exits(want int) *process {
	p.t.Helper()
	if p.Process == nil {
		p.start()
	}
	if err := p.Wait(); p.ProcessState.ExitCode() != want {
		p.t.Fatalf("%s: %v, want exit code %d\n%s%s", strings.Join(p.Args, " "), err, want, &p.stdout, &p.stderr)
	}
	return p
}

// await waits until something has happened.
func await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
