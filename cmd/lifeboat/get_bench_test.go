package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

// BenchmarkGetAll prints 200,000 objects of about 2 KiB from a snapshot file.
func BenchmarkGetAll(b *testing.B) {
	const objects, budget = 200_000, 256 << 20
	file := databaseOfObjects(b, objects)
	for _, format := range []string{"yaml", "json"} {
		b.Run(format, func(b *testing.B) {
			runtime.GC()
			runtime.GC() // The second empties bbolt's pools.
			var peak uint64
			for b.Loop() {
				var stderr strings.Builder
				stdout := &manifestCounter{}
				peak = max(peak, peakHeapOf(func() {
					if code := run([]string{"get", file, "all", "-A", "-o", format}, stdout, &stderr); code != exitDone || stdout.count != objects {
						b.Errorf("exit code %d, %d objects: %s", code, stdout.count, &stderr)
					}
				}))
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-heap-MiB")
			if peak > budget {
				b.Errorf("the heap reached %d MiB", peak>>20)
			}
		})
	}
}

// databaseOfObjects writes namespaces of a hundred objects each: half ConfigMaps, half Deployments.
func databaseOfObjects(b *testing.B, objects int) string {
	v := disktest.New("a")
	put := func(key, value string) { v.Stored = append(v.Stored, disktest.Put("/registry/"+key, value).Put) }
	variables := strings.Repeat(`{"name":"SETTING","value":"some value that is of a usual length"},`, 25) + `{"name":"LAST"}`
	for i := range objects {
		namespace := fmt.Sprintf("team-%d", i/100)
		metadata := fmt.Sprintf(`"metadata":{"name":"app-%d","namespace":%q,"labels":{"bench":"^"}}`, i, namespace)
		switch {
		case i%100 == 0:
			put("namespaces/"+namespace, fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q,"labels":{"bench":"^"}}}`, namespace))
		case i%2 == 0:
			put(fmt.Sprintf("configmaps/%s/app-%d", namespace, i), fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap",%s,"data":{"a":"%01800d"}}`, metadata, i))
		default:
			put(fmt.Sprintf("deployments/%s/app-%d", namespace, i),
				fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"Deployment",%s,"spec":{"template":{"spec":{"containers":[{"env":[%s]}]}}}}`, metadata, variables))
		}
	}
	return filepath.Join(v.Write(b), disktest.DataDir, "snap", "db")
}

// manifestCounter counts the objects of databaseOfObjects by a byte that each has once.
type manifestCounter struct{ count int }

func (c *manifestCounter) Write(p []byte) (int, error) {
	c.count += bytes.Count(p, []byte{'^'})
	return len(p), nil
}

// peakHeapOf returns the most heap that was in use, garbage included, while work ran.
func peakHeapOf(work func()) (peak uint64) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for {
		metrics.Read(sample)
		peak = max(peak, sample[0].Value.Uint64())
		select {
		case <-done:
			return peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}
