//go:build e2e && linux

package rebuild_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

// heapAtCollection finds the heap's size at the end of marking, its peak, in the output of GODEBUG=gctrace=1.
var heapAtCollection = regexp.MustCompile(`\d+->(\d+)->\d+ MB`)

// BenchmarkImport runs the binary, so that the heap is lifeboat's alone.
func BenchmarkImport(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "lifeboat")
	if out, err := exec.Command("go", "build", "-o", binary, "../../../cmd/lifeboat").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, mib := range []int64{200, 2048} {
		b.Run(fmt.Sprint(mib, "MiB"), func(b *testing.B) {
			for b.Loop() {
				measureImport(b, binary, mib<<20)
			}
		})
	}
}

func measureImport(b *testing.B, binary string, size int64) {
	b.StopTimer()
	options := quick
	options.Loopback = true
	f := newFixture(b, sandboxtest.NewWith(b, options, small))
	f.setQuota(fmt.Sprint(2 * size))
	file := f.largeFile(size)
	info, err := os.Stat(file)
	f.must(err)
	command := exec.Command(binary, "import", file)
	command.Env = append(f.Env(), "GODEBUG=gctrace=1")
	b.StartTimer()
	out, err := command.CombinedOutput()
	if err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	uploaded, heap := f.uploaded(), 0
	for _, match := range heapAtCollection.FindAllSubmatch(out, -1) {
		mib, _ := strconv.Atoi(string(match[1]))
		heap = max(heap, mib)
	}
	b.ReportMetric(float64(info.Size()>>20), "database-MiB")
	b.ReportMetric(float64(uploaded>>20), "uploaded-MiB")
	b.ReportMetric(float64(heap), "heap-MiB")
	if budget := info.Size()*11/10 + 256<<20; uploaded > budget || heap == 0 || heap >= 256 {
		b.Errorf("%d MiB were uploaded, of a budget of %d, and the heap reached %d MiB, of 256", uploaded>>20, budget>>20, heap)
	}
}
