//go:build unix

package robustness

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

// BenchmarkOutage runs the binary's restore on the wall clock, and fails if it
// keeps the masters down too long or uses too much memory.
func BenchmarkOutage(b *testing.B) {
	const (
		latency      = 100 * time.Millisecond
		shutdown     = 2 * time.Second
		timeBudget   = 3 * time.Second
		memoryBudget = 100 << 20
	)
	// A child's peak counts what its parent held when it started, so stay small.
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	binary := filepath.Join(b.TempDir(), "lifeboat")
	if output, err := exec.Command("go", "build", "-o", binary, "../../../cmd/lifeboat").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	options := sandbox.Options{AWS: fakeaws.Settings{ShutdownTime: shutdown, Unkindness: fakeaws.Unkindness{Latency: latency}}, Loopback: true}
	restore := func(b *testing.B, c *sandboxtest.Cluster, flags ...string) int64 {
		peakMemory(b, c, binary, "snapshot", "--deep=false")
		peak := peakMemory(b, c, binary, append([]string{"restore", "latest", "--yes"}, flags...)...)
		overhead := outage(b, c.Account.Calls()) - shutdown
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(overhead.Seconds(), "s-beyond-shutdown")
		if overhead > timeBudget {
			b.Errorf("the outage took %s beyond the shutdown; the budget is %s", overhead, timeBudget)
		}
		return peak
	}
	b.Run("own-snapshots", func(b *testing.B) {
		for b.Loop() {
			peak := restore(b, sandboxtest.NewWith(b, options, sandbox.Spec{}), "--rebuild=false")
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
			if peak >= memoryBudget {
				b.Errorf("the restore took %d MiB; the budget is %d MiB", peak>>20, memoryBudget>>20)
			}
		}
	})
	// Real members make this process large, so the memory of a rebuild is left to the benchmark of the import.
	b.Run("rebuild", func(b *testing.B) {
		for b.Loop() {
			restore(b, realtest.NewWith(b, options, sandbox.Spec{}))
		}
	})
}

// peakMemory runs the binary and returns its largest resident set, in bytes.
func peakMemory(b *testing.B, c *sandboxtest.Cluster, binary string, args ...string) int64 {
	command := exec.CommandContext(b.Context(), binary, args...)
	command.Env = c.Env()
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", args, err, output)
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	return peak
}

// outage returns the time from the first call that scales a group down to the last that scales one up.
func outage(b *testing.B, calls []fakeaws.Call) time.Duration {
	var down, up time.Time
	for _, call := range calls {
		switch {
		case call.Action != "UpdateAutoScalingGroup":
		case call.Params["DesiredCapacity"] != "0":
			up = call.Time
		case down.IsZero():
			down = call.Time
		}
	}
	if down.IsZero() || !up.After(down) {
		b.Fatal("the masters were not scaled down and up again")
	}
	return up.Sub(down)
}
