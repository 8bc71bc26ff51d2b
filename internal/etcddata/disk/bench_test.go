package disk_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

// BenchmarkCheck checks local files whose database holds only live objects of 1,900 bytes.
func BenchmarkCheck(b *testing.B) {
	for _, mib := range []int{200, 2048} {
		b.Run(fmt.Sprintf("%dMiB", mib), func(b *testing.B) {
			objects := mib << 9
			source := disk.OnVolume(os.DirFS(large(objects).Write(b)), "main", "a")
			b.SetBytes(int64(mib) << 20)
			runtime.GC()
			runtime.GC() // The second empties bbolt's pools.
			peak := watchHeap()
			for b.Loop() {
				if report, err := source.Check(b.Context(), nil); err != nil || report.Objects != objects {
					b.Fatalf("got %+v, %v", report, err)
				}
			}
			b.ReportMetric(float64(peak())/(1<<20), "peak-heap-MiB")
		})
	}
}

func large(objects int) disktest.Volume {
	v, value := disktest.New("a"), []byte(fmt.Sprintf("%1900s", "x"))
	for i := range objects {
		v.Stored = append(v.Stored, &pb.PutRequest{Key: fmt.Appendf(nil, "/registry/pods/shop/web-%09d", i), Value: value})
	}
	return v
}

// watchHeap samples the heap until the function that it returns is called for the peak.
func watchHeap() func() uint64 {
	result := make(chan uint64)
	go func() {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for peak := uint64(0); ; {
			metrics.Read(sample)
			peak = max(peak, sample[0].Value.Uint64())
			select {
			case result <- peak:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-result }
}
