//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// cost is what one run of the binary took.
type cost struct {
	calls, throttled int
	// paced is the part of took that the rate limits impose.
	took, paced time.Duration
	peakMiB     float64
}

// BenchmarkAllClusters runs a freshly built binary over 10 and 100 clusters of six
// members, with 20 ms added to each call and EC2's rate limits enforced.
//
// Ten clusters fit in the burst that EC2 allows and a hundred do not, so time is
// held to linear growth after taking off the wait that those limits impose.
func BenchmarkAllClusters(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "lifeboat")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	commands := []string{"snapshot --deep=false", "list", "check --max-age 1h", "prune --deep=false --keep-last 1 --yes"} // modelled disks have no blocks
	small := map[string]cost{}
	for _, clusters := range []int{10, 100} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			c := regionWith(b, clusters)
			for _, command := range commands {
				var got cost
				b.Run(strings.Fields(command)[0], func(b *testing.B) {
					if got.calls == 0 { // Once, whatever b.N: a second prune would find nothing to do.
						got = measure(b, c, binary, command)
					}
					got.judge(b, small[command])
					if clusters == 10 {
						small[command] = got
					}
				})
			}
		})
	}
}

// regionWith returns the first of n clusters, each of which has one set.
func regionWith(b *testing.B, n int) *sandboxtest.Cluster {
	spec := func(i int) sandbox.Spec { return sandbox.Spec{Name: fmt.Sprintf("c%03d.example.com", i), Workers: -1} }
	c := sandboxtest.NewWith(b, quickSandbox, spec(0))
	for i := range n {
		if i > 0 {
			c.Neighbour(spec(i))
		}
		cluster := volumes.Cluster{Name: spec(i).Name, AWS: c.Config(), State: sandbox.StateStore}
		if _, err := snapshot.Take(b.Context(), cluster, snapshot.TakeOptions{}); err != nil {
			b.Fatal(err)
		}
	}
	c.Account.Configure(func(s *fakeaws.Settings) {
		s.Unkindness = fakeaws.Unkindness{TokenBuckets: true, Latency: 20 * time.Millisecond}
	})
	return c
}

func measure(b *testing.B, c *sandboxtest.Cluster, binary, command string) cost {
	// Each run may use a full burst, as a cron's would: let EC2's buckets refill.
	time.Sleep(5 * time.Second)
	c.Account.ClearCalls()
	p := newProcess(b, c.Env(), append(strings.Fields(command), "--all-clusters", "-o", "json")...)
	p.Path = binary
	began := time.Now()
	peak := watchPeak(p.start().Process.Pid)
	p.exits(exitDone)
	got := cost{took: time.Since(began), peakMiB: <-peak}
	byAction := map[string]int{}
	for _, call := range c.Account.Calls() {
		got.calls++
		if call.Error == "RequestLimitExceeded" {
			got.throttled++
		}
		if call.Service == "ec2" {
			byAction[call.Action]++
		}
	}
	for action, calls := range byAction {
		got.paced = max(got.paced, pacing(action, calls))
	}
	return got
}

// pacing returns the least time that so many calls take at four fifths of EC2's limits.
func pacing(action string, calls int) time.Duration {
	perSecond := 4
	switch {
	case strings.HasPrefix(action, "Describe"):
		perSecond = 16
	case strings.HasSuffix(action, "Tags"):
		perSecond = 8
	}
	return time.Duration(max(0, calls-80)) * time.Second / time.Duration(perSecond)
}

// watchPeak gives the peak resident memory of a process once it has ended. It
// reads /proc, since the figure from wait includes the parent's before exec.
func watchPeak(pid int) <-chan float64 {
	result := make(chan float64, 1)
	go func() {
		var peakKiB float64
		for ; ; time.Sleep(2 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			_, figure, _ := strings.Cut(string(status), "VmHWM:")
			if _, err := fmt.Sscan(figure, &peakKiB); err != nil {
				result <- peakKiB / 1024
				return
			}
		}
	}()
	return result
}

// judge reports c, and holds it to ten times small where that was measured.
func (c cost) judge(b *testing.B, small cost) {
	b.ReportMetric(float64(c.calls), "calls")
	b.ReportMetric(c.took.Seconds(), "s")
	b.ReportMetric(c.paced.Seconds(), "s-paced")
	b.ReportMetric(c.peakMiB, "peak-MiB")
	b.ReportMetric(0, "ns/op")
	if c.throttled > 0 || c.peakMiB == 0 || c.peakMiB >= 200 {
		b.Errorf("%d calls throttled and %.0f MiB at peak; want none, and under 200", c.throttled, c.peakMiB)
	}
	// The eleventh part allows for polls, whose number varies.
	if small.calls > 0 && (c.calls > 11*small.calls || c.took-c.paced > 10*small.took || c.peakMiB > 10*small.peakMiB) {
		b.Errorf("100 clusters cost %+v, which is more than ten times %+v", c, small)
	}
}
