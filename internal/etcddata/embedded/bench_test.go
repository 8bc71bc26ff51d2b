package embedded_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

// BenchmarkEach reads 50,000 values of 1,900 bytes.
func BenchmarkEach(b *testing.B) {
	const keys, size = 50_000, 1900
	v, value := disktest.New("a"), fmt.Sprintf("%*s", size, "x")
	for i := range keys {
		v.Stored = append(v.Stored, disktest.Put(fmt.Sprintf("/registry/pods/shop/web-%09d", i), value).Put)
	}
	e, err := openVolume(b, v)
	must(b, err)
	defer e.Close()
	b.SetBytes(keys * size)
	for b.Loop() {
		must(b, e.Each(b.Context(), "/registry/pods/", func(string, []byte) error { return nil }))
	}
}

// BenchmarkIdle measures what an open copy allocates in a second while nobody reads it.
func BenchmarkIdle(b *testing.B) {
	const budget = 10_000
	e, err := openVolume(b, disktest.New("a"))
	must(b, err)
	defer e.Close()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		time.Sleep(time.Second)
	}
	runtime.ReadMemStats(&after)
	rate := float64(after.Mallocs-before.Mallocs) / b.Elapsed().Seconds()
	b.ReportMetric(rate, "allocs/s")
	if rate > budget {
		b.Errorf("%.0f allocations a second, of a budget of %d", rate, budget)
	}
}
