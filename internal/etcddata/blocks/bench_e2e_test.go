//go:build e2e && linux

package blocks_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"golang.org/x/sync/errgroup"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
)

const mib, maxHeap, minSpeedup = 1 << 20, 256 * mib, 5

var shrink = flag.Int64("shrink", 1, "divide the benchmarks' data by this, for a quick trial")

// BenchmarkDeepCheck checks a 500 MiB database among 5 GiB of stale blocks, beside the usual tools. Like
// the other benchmark here it needs root, for a loop mount.
func BenchmarkDeepCheck(b *testing.B) {
	volume := ageVolume(b, 500*mib / *shrink, 5120*mib / *shrink)
	r := startServer(b, volume.image)
	var ours cost
	for b.Loop() {
		ours = checkMembers(b, r, volume, 1)
	}
	budget := fetchBudget(b, volume)
	theirs, written := baseline(b, r)
	speedup := theirs.Seconds() / ours.took.Seconds()
	b.Logf("lifeboat: %s; %.1f times sooner", ours, speedup)
	b.ReportMetric(float64(ours.fetched)/mib, "MiB-fetched")
	b.ReportMetric(float64(budget)/mib, "MiB-budget")
	b.ReportMetric(float64(written)/mib, "MiB-baseline")
	b.ReportMetric(theirs.Seconds(), "s-baseline")
	b.ReportMetric(speedup, "times-sooner")
	b.ReportMetric(float64(ours.heap)/mib, "MiB-heap")
	if ours.fetched > budget || ours.heap > maxHeap || speedup < minSpeedup && *shrink == 1 {
		b.Error("a target was missed")
	}
}

// BenchmarkDeepCheckHeap shows that memory follows neither the database's size nor the number of members.
func BenchmarkDeepCheckHeap(b *testing.B) {
	for _, c := range []struct{ size, members int64 }{{200, 1}, {2048, 1}, {200, 6}} {
		b.Run(fmt.Sprintf("%dx%dMiB", c.members, c.size), func(b *testing.B) {
			volume := ageVolume(b, c.size*mib / *shrink, 0)
			r := startServer(b, volume.image)
			var ours cost
			for b.Loop() {
				ours = checkMembers(b, r, volume, c.members)
			}
			b.ReportMetric(float64(ours.fetched)/mib, "MiB-fetched")
			b.ReportMetric(float64(ours.heap)/mib, "MiB-heap")
			if ours.heap > maxHeap {
				b.Errorf("the heap is too large: %s", ours)
			}
		})
	}
}

// TestE2EDeepCheckFetchesWithinBudget goes through every layer, from HTTP to etcd's keys, on a small volume.
func TestE2EDeepCheckFetchesWithinBudget(t *testing.T) {
	volume := ageVolume(t, 30*mib, 256*mib)
	if ours, budget := checkMembers(t, startServer(t, volume.image), volume, 1), fetchBudget(t, volume); ours.fetched > budget {
		t.Errorf("%s; the budget is %d MiB", ours, budget/mib)
	}
}

// fetchBudget is a fifth more than the database, the needed WAL and the live journal, plus 32 MiB.
func fetchBudget(tb testing.TB, volume agedVolume) int64 {
	image, err := os.Open(volume.image)
	check(tb, err)
	defer image.Close()
	fsys, err := ext4.Open(image, volumeGiB<<30)
	check(tb, err)
	journal := fsys.Replay().Bytes
	if journal == 0 {
		tb.Fatal("the volume needs no replay")
	}
	budget := (volume.database+volume.wal+journal)*6/5 + 32*mib
	tb.Logf("database %d MiB, needed WAL %d MiB, live journal %d MiB: budget %d MiB", volume.database/mib, volume.wal/mib, journal/mib, budget/mib)
	return budget
}

type cost struct {
	took          time.Duration
	fetched, heap int64
}

func (c cost) String() string {
	return fmt.Sprintf("%d MiB in %.2f s, with a heap of %d MiB", c.fetched/mib, c.took.Seconds(), c.heap/mib)
}

// meter counts every block that is asked for, even one that is then abandoned.
type meter struct {
	blocks.Client
	calls atomic.Int64
}

func (m *meter) GetSnapshotBlock(ctx context.Context, in *ebs.GetSnapshotBlockInput, options ...func(*ebs.Options)) (*ebs.GetSnapshotBlockOutput, error) {
	m.calls.Add(1)
	return m.Client.GetSnapshotBlock(ctx, in, options...)
}

// checkMembers runs the whole soundness check on a snapshot, several times at once.
func checkMembers(tb testing.TB, r remote, volume agedVolume, count int64) cost {
	client, peak, start := &meter{Client: r.client()}, watchHeap(), time.Now()
	var checks errgroup.Group
	for range count {
		checks.Go(func() error {
			report, err := disk.OnSnapshot(client, r.id, "main", "a").Check(tb.Context(), nil)
			if err == nil && (!report.Sound() || report.Objects != volume.objects) {
				err = fmt.Errorf("found %d of %d objects, and the problems %v", report.Objects, volume.objects, report.Problems)
			}
			return err
		})
	}
	err := checks.Wait()
	c := cost{took: time.Since(start), fetched: client.calls.Load() * blockSize, heap: peak()}
	check(tb, err)
	return c
}

// watchHeap samples the heap, garbage included, until the function that it returns is called for the peak.
func watchHeap() func() int64 {
	runtime.GC()
	result := make(chan int64)
	go func() {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}}
		for peak := int64(0); ; {
			metrics.Read(sample)
			peak = max(peak, int64(sample[0].Value.Uint64()+sample[1].Value.Uint64()))
			select {
			case result <- peak:
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	return func() int64 { return <-result }
}
