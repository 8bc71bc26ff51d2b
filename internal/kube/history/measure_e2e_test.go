//go:build e2e

package history_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/metrics"
	"testing"
	"time"
)

// jobVariable makes the benchmark's process run one job, and nothing else.
const jobVariable = "LIFEBOAT_TEST_JOB"

// job is one command to measure.
type job struct {
	Command string
	Scene   scene
	// Output is the file for its usage.
	Output string
}

// usage is what a command took.
type usage struct {
	Time    time.Duration
	Heap    uint64
	Fetched int64
}

// measure holds a command to the budgets for heap and bytes, and returns how long it took. The command
// gets a process of its own, so that its heap holds neither the emulated account nor an earlier command's data.
func measure(b *testing.B, s scene, command string) time.Duration {
	output := filepath.Join(b.TempDir(), "usage")
	encoded, err := json.Marshal(job{command, s, output})
	must(b, err)
	process := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^"+b.Name()+"$", "-test.benchtime=1x")
	process.Env = append(os.Environ(), jobVariable+"="+string(encoded))
	if out, err := process.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, out)
	}
	encoded, err = os.ReadFile(output)
	must(b, err)
	var used usage
	must(b, json.Unmarshal(encoded, &used))

	cpu := process.ProcessState.UserTime() + process.ProcessState.SystemTime()
	b.Logf("%s: %.1f s, %.1f s of CPU, %d MiB read, a heap of %d MiB",
		command, used.Time.Seconds(), cpu.Seconds(), used.Fetched/mib, used.Heap/mib)
	if used.Heap > maxHeap || used.Fetched > oneDatabase {
		b.Errorf("%s is over its budget", command)
	}
	return used.Time
}

// runJob is the other side of measure.
func runJob(b *testing.B, encoded string) {
	var j job
	must(b, json.Unmarshal([]byte(encoded), &j))
	c := j.Scene.connect()
	peak := watchHeap()
	start := time.Now()
	c.run(b, j.Command)
	used, err := json.Marshal(usage{time.Since(start), peak(), c.fetched.Load()})
	must(b, err)
	must(b, os.WriteFile(j.Output, used, 0o600))
}

// watchHeap samples the heap, with its garbage, until the result is called.
func watchHeap() (peak func() uint64) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	result := make(chan uint64)
	go func() {
		for most := uint64(0); ; {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
			select {
			case result <- most:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-result }
}
