package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

var smallest = sandbox.Spec{Masters: 1, Workers: -1}

// stalled returns a cluster whose snapshots stay pending.
func stalled(t *testing.T) *sandboxtest.Cluster {
	options := quickSandbox
	options.AWS.SnapshotTime = time.Hour
	return sandboxtest.NewWith(t, options, smallest)
}

func (p *process) awaitStderr(text string) *process {
	p.t.Helper()
	await(p.t, text, func() bool { return strings.Contains(p.stderr.String(), text) })
	return p
}

func (p *process) signal(signals ...syscall.Signal) *process {
	p.t.Helper()
	for _, s := range signals {
		if err := p.Process.Signal(s); err != nil {
			p.t.Fatal(err)
		}
	}
	return p
}

func mustHold(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestSignalEndsASnapshotWithItsResultAndMetrics(t *testing.T) {
	t.Parallel()
	for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		file := filepath.Join(t.TempDir(), "lifeboat.prom")
		p := newProcess(t, stalled(t).Env(), "snapshot", "--keep-last", "1", "--metrics-file", file, "-o", "json").
			start().awaitStderr("(0/2)").signal(s).exits(exitInterrupted)
		var result struct {
			State string
			Error struct {
				Message, Next string
				ExitCode      int
			}
		}
		if err := json.Unmarshal([]byte(p.stdout.String()), &result); err != nil || result.State != "pending" || result.Error.ExitCode != exitInterrupted {
			t.Errorf("%v: %v in %s", s, err, &p.stdout)
		}
		mustHold(t, result.Error.Message+result.Error.Next, "interrupted", "EC2 goes on with the snapshots")
		mustHold(t, contentOf(t, file), `lifeboat_last_run_success{cluster="sandbox.example.com",command="snapshot"} 0`)
	}
}

func TestSecondSignalExitsAtOnce(t *testing.T) {
	t.Parallel()
	// A gateway that does not answer keeps the first signal from ending the run.
	var pushing atomic.Bool
	release := make(chan struct{})
	gateway := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		pushing.Store(true)
		<-release
	}))
	defer gateway.Close()
	defer close(release)
	p := newProcess(t, stalled(t).Env(), "snapshot", "--pushgateway", gateway.URL).start().awaitStderr("(0/2)").signal(syscall.SIGINT)
	await(t, "the push", pushing.Load)
	p.awaitStderr("a second signal exits at once").signal(syscall.SIGINT).exits(exitInterrupted)
	if strings.Contains(p.stderr.String(), "Error:") {
		t.Errorf("the run went on to its end:\n%s", &p.stderr)
	}
}

func TestLosingTheTerminalDoesNotStopARun(t *testing.T) {
	t.Parallel()
	c := sandboxtest.NewWith(t, quickSandbox, smallest)
	var inChange atomic.Bool
	proceed := make(chan struct{})
	c.Account.Configure(func(s *fakeaws.Settings) {
		s.Before = func(call fakeaws.Call) error {
			if call.Action == "CreateSnapshot" {
				inChange.Store(true)
				select {
				case <-proceed:
				case <-t.Context().Done():
				}
			}
			return nil
		}
	})
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	p := newProcess(t, c.Env(), "snapshot", "-v")
	p.Stdout, p.Stderr = writer, writer
	p.start()
	await(t, "the first change", inChange.Load)
	reader.Close()
	p.signal(syscall.SIGHUP)
	close(proceed)
	p.exits(exitDone)
	if n := len(c.EC2.Snapshots.All()); n != 2 {
		t.Errorf("%d snapshots, want 2", n)
	}
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	t.Parallel()
	readOnly, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	p := newProcess(t, nil, "version", "-o", "json")
	p.Stdout = readOnly
	mustHold(t, p.exits(exitFailed).stderr.String(), "its output was lost")
}

func TestOverlappingRunsBothEndWithWholeSets(t *testing.T) {
	t.Parallel()
	c := sandboxtest.NewWith(t, quickSandbox, smallest)
	newProcess(t, c.Env(), "snapshot").exits(exitDone)
	file := filepath.Join(t.TempDir(), "lifeboat.prom")
	args := []string{"snapshot", "--keep-last", "2", "--metrics-file", file}
	for _, p := range []*process{newProcess(t, c.Env(), args...).start(), newProcess(t, c.Env(), args...).start()} {
		p.exits(exitDone)
	}
	type listed struct{ State string }
	var sets []listed
	if err := json.Unmarshal([]byte(newProcess(t, c.Env(), "list", "-o", "json").exits(exitDone).stdout.String()), &sets); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(sets, []listed{{"complete"}, {"complete"}}) {
		t.Errorf("the sets are %v, want two complete ones", sets)
	}
	mustHold(t, contentOf(t, file), `lifeboat_last_run_success{cluster="sandbox.example.com",command="snapshot"} 1`)
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
