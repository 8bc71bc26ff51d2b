package blocks_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
)

func TestReadsAnyRangesWhateverThePages(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		// Clusters of blocks far apart, the last beyond what 32 bits of bytes or of sectors can address.
		index := rapid.Custom(func(rt *rapid.T) int32 {
			return rapid.SampledFrom([]int32{0, 2044, 9000, 8_000_000}).Draw(rt, "cluster") + rapid.Int32Range(0, 7).Draw(rt, "block")
		})
		pages := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		f := &fakeEBS{written: rapid.SliceOfDistinct(index, rapid.ID).Draw(rt, "written"), pageSize: func() int { return pages.IntN(4) }}
		slices.Sort(f.written)
		ranges := rapid.SliceOfN(rapid.Custom(func(rt *rapid.T) blocks.Range {
			return blocks.Range{
				Offset: int64(index.Draw(rt, "first"))*blockSize + rapid.Int64Range(0, blockSize).Draw(rt, "offset"),
				Length: rapid.Int64Range(0, 2*blockSize).Draw(rt, "length"),
			}
		}), 0, 6).Draw(rt, "ranges")

		device := f.open(t)
		defer device.Close()
		if err := f.verify(device, ranges...); err != nil {
			rt.Fatal(err)
		}
		for index := range f.gets {
			start := int64(index) * blockSize
			if !slices.ContainsFunc(ranges, func(r blocks.Range) bool { return r.Offset < start+blockSize && start < r.Offset+r.Length }) {
				rt.Fatalf("block %d was fetched, though no range covers it", index)
			}
		}
	})
}

func TestReadAtTheEdges(t *testing.T) {
	const last = 4096<<30/blockSize - 1
	f := &fakeEBS{written: []int32{last}}
	device := f.open(t)
	p := make([]byte, 1024)
	if n, err := device.ReadAt(p, device.Size()-512); !errors.Is(err, io.EOF) || !bytes.Equal(p[:n], f.expected(4096<<30-512, 512)) {
		t.Errorf("across the end: %d, %v", n, err)
	}
	if n, err := device.ReadAt(p, device.Size()); n != 0 || !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %d, %v", n, err)
	}
	if _, err := device.ReadAt(p, -1); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("before the start: %v", err)
	}
	if err := f.verify(device, whole(last, 2)); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("a stream past the end: %v", err)
	}
}

func TestSmallReadsShareOneFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeEBS{written: sequence(100), latency: time.Second}
		device := f.open(t)
		for range 2 {
			var readers errgroup.Group
			for i := range int64(20) {
				readers.Go(func() error { _, err := device.ReadAt(make([]byte, 4096), i*4096); return err })
			}
			check(t, readers.Wait())
		}
		if got, want := device.Stats(), (blocks.Stats{ListCalls: 1, BlockCalls: 1, Bytes: blockSize}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestKeepsManyCallsInFlightAcrossExtents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeEBS{written: sequence(1000), latency: time.Second}
		// A fragmented file, which goes backwards and comes back to each block twenty blocks later.
		var ranges []blocks.Range
		for i := range int64(200) {
			ranges = append(ranges, blocks.Range{Offset: (900 - 3*i) * blockSize, Length: 4096})
			if i >= 20 {
				ranges = append(ranges, blocks.Range{Offset: (960-3*i)*blockSize + 4096, Length: 4096})
			}
		}
		device, start := f.open(t), time.Now()
		check(t, f.verify(device, ranges...))
		if calls, trips := device.Stats().BlockCalls, time.Since(start)/f.latency; f.peak < 48 || f.peak > 64 || calls != 200 || trips > 6 {
			t.Errorf("%d calls, at most %d at once, in %d round trips", calls, f.peak, trips)
		}
	})
}

func TestStoppingEarlyWastesLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeEBS{written: sequence(1000), latency: time.Second}
		device := f.open(t)
		stream := device.Stream([]blocks.Range{whole(0, 1000)}, false)
		_, err := io.CopyN(io.Discard, stream, 4*blockSize)
		check(t, errors.Join(err, stream.Close()))
		synctest.Wait()
		if calls := device.Stats().BlockCalls; calls > 16 || f.inFlight != 0 {
			t.Errorf("%d calls for 4 blocks, %d still in flight", calls, f.inFlight)
		}
	})
}

func TestDevicesShareOneBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeEBS{written: sequence(1000), latency: time.Second}
		var devices []*blocks.Device
		for range 6 {
			devices = append(devices, f.open(t))
		}
		var readers errgroup.Group
		for _, device := range devices {
			readers.Go(func() error { return f.verify(device, whole(0, 40)) })
		}
		check(t, readers.Wait())
		if f.peak < 64 || f.peak > 96 {
			t.Errorf("six devices had %d calls in flight", f.peak)
		}
	})
}

func TestTheCacheIsBounded(t *testing.T) {
	f := &fakeEBS{written: sequence(100)}
	device := f.open(t)
	for _, index := range append(sequence(100), 99, 0) {
		_, err := device.ReadAt(make([]byte, 1), int64(index)*blockSize)
		check(t, err)
	}
	if f.gets[99] != 1 || f.gets[0] != 2 {
		t.Errorf("the newest block was fetched %d times and the oldest %d", f.gets[99], f.gets[0])
	}
}

func TestCloseEndsReadsAndReturnsTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeEBS{written: sequence(1000), latency: time.Second}
		for range 3 {
			f.peak = 0
			device, result := f.open(t), make(chan error)
			go func() {
				_, err := io.Copy(io.Discard, device.Stream([]blocks.Range{whole(0, 1000)}, true))
				result <- err
			}()
			time.Sleep(1500 * time.Millisecond)
			check(t, device.Close())
			if err := <-result; !errors.Is(err, fs.ErrClosed) || f.inFlight != 0 || f.peak != 64 {
				t.Fatalf("%v, with %d calls in flight after a peak of %d", err, f.inFlight, f.peak)
			}
		}
	})
}
