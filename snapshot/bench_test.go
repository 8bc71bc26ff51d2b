package snapshot_test

import (
	"maps"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/snapshot"
)

const maxHeapMiB = 200

// catalogue returns a cluster with hourly sets, and their manifests, that add up to at least n snapshots.
func catalogue(b *testing.B, n int) *fixture {
	f := over(b, sandboxtest.New(b, sandbox.Spec{}))
	model, err := snapshot.Take(b.Context(), f.cluster, snapshot.TakeOptions{})
	f.must(err)
	originals, key := f.EC2.Snapshots.All(), "lifeboat/"+f.Name+"/manifests/"+model.ID+".json"
	manifest, _ := f.Account.Object(sandbox.Bucket, key)
	for hours := 1; hours*len(originals) < n; hours++ {
		at := model.Time.Add(-time.Duration(hours) * time.Hour)
		id := snapshottags.NewID(at, "")
		for _, s := range originals {
			mark, err := snapshottags.Parse(s.Tags)
			f.must(err)
			mark.Set, mark.Time = id, at
			mark.Proof = &snapshottags.Proof{Token: snapshottags.Digest("token"), SystemUID: strings.Repeat("u", 36), Revision: int64(n - hours), Objects: 5000}
			s.ID, s.Started, s.Description, s.Content, s.Tags = "", at, mark.Description(), nil, maps.Clone(mark.NewTags(nil))
			f.EC2.Snapshots.Add(s)
		}
		f.Account.PutObject(sandbox.Bucket, strings.Replace(key, model.ID, id, 1), []byte(strings.Replace(string(manifest.Body), model.ID, id, 1)))
	}
	return f
}

type cost struct {
	calls int
	took  time.Duration
	// peakMiB is the highest heap. It includes the emulated account and its garbage.
	peakMiB float64
}

func measure(f *fixture, work func()) (c cost) {
	f.Account.ClearCalls()
	runtime.GC()
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
			metrics.Read(heap)
			c.peakMiB = max(c.peakMiB, float64(heap[0].Value.Uint64())/(1<<20))
			select {
			case <-done:
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	})
	begun := time.Now()
	work()
	took := time.Since(begun)
	close(done)
	watching.Wait()
	c.took, c.calls = took, len(f.Account.Calls())
	return c
}

// scale runs work over 1,000 and 10,000 snapshots, and fails unless its cost is
// linear. Time may be off by a factor of two, for a busy machine.
func scale(b *testing.B, maxCalls func(snapshots int) int, work func(f *fixture, sets int)) {
	var costs []cost
	for _, size := range []struct {
		name      string
		snapshots int
	}{{"1000", 1000}, {"10000", 10000}} {
		b.Run(size.name, func(b *testing.B) {
			var c cost
			for b.Loop() {
				f := catalogue(b, size.snapshots)
				c = measure(f, func() { work(f, (size.snapshots+5)/6) })
				f.Close()
			}
			b.ReportMetric(float64(c.took), "ns/op")
			b.ReportMetric(float64(c.calls), "calls")
			b.ReportMetric(c.peakMiB, "peak-MiB")
			if costs = append(costs, c); c.calls > maxCalls(size.snapshots) || c.peakMiB > maxHeapMiB {
				b.Errorf("%+v; want at most %d calls and %d MiB", c, maxCalls(size.snapshots), maxHeapMiB)
			}
		})
	}
	if len(costs) == 2 && (costs[1].took > 2*10*costs[0].took || costs[1].peakMiB > 10*costs[0].peakMiB) {
		b.Errorf("ten times the snapshots cost %+v against %+v", costs[1], costs[0])
	}
}

func BenchmarkList(b *testing.B) {
	pagesAndJournals := func(snapshots int) int { return snapshots/1000 + 3 }
	scale(b, pagesAndJournals, func(f *fixture, sets int) { same(f.t, "sets", len(f.list()), sets) })
}

func BenchmarkPrune(b *testing.B) {
	// A set of six costs six deletions, two calls for its manifest and a share of a second look.
	perSnapshot := func(snapshots int) int { return snapshots * 14 / 10 }
	scale(b, perSnapshot, func(f *fixture, sets int) {
		same(f.t, "removed", len(f.prune(snapshot.Rules{Last: 24})), sets-24)
	})
}

// BenchmarkRequestGap measures the longest time between two requests for one etcd cluster's snapshots.
func BenchmarkRequestGap(b *testing.B) {
	settings := fakeaws.Settings{SnapshotInterval: -1, Unkindness: fakeaws.Unkindness{Latency: trip}}
	f := over(b, sandboxtest.NewWith(b, sandbox.Options{AWS: settings}, sandbox.Spec{Masters: 5}))
	var gap time.Duration
	var c cost
	for b.Loop() {
		c = measure(f, func() {
			set, err := snapshot.Take(b.Context(), f.cluster, snapshot.TakeOptions{})
			f.must(err)
			for etcd := range slices.Chunk(set.Snapshots, 5) {
				for i := range etcd[1:] {
					gap = max(gap, etcd[i+1].Time.Sub(etcd[i].Time))
				}
			}
		})
	}
	b.ReportMetric(float64(gap.Milliseconds()), "gap-ms")
	b.ReportMetric(float64(c.calls), "calls")
	b.ReportMetric(c.peakMiB, "peak-MiB")
	// A round trip is the latency and the work at both ends. A second one would double it.
	if gap >= trip*3/2 || c.peakMiB > 100 {
		b.Errorf("requests were up to %s apart, with %s of latency and a heap of %.0f MiB", gap, trip, c.peakMiB)
	}
}
