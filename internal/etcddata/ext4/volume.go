package ext4

import (
	"io"
	"sync"
)

// maxCached bounds the cache of metadata, in bytes. It spares a remote device the same lookups over and over.
const maxCached = 1 << 20

// deviceRange is a stretch of a device, in bytes.
type deviceRange = struct{ Offset, Length int64 }

// streamer is a device that reads faster when it knows what will be read next.
type streamer interface {
	// Stream returns a reader of the ranges, one after another. toEnd says that all will probably be read.
	Stream(ranges []deviceRange, toEnd bool) io.ReadCloser
}

// volume is a device as it would be after its journal was written back.
type volume struct {
	device  io.ReaderAt
	size    int64
	overlay *overlay // nil before the replay, or without one

	mu    sync.Mutex
	cache map[int64][]byte
}

// read fills p from the given offset.
func (v *volume) read(p []byte, off int64) error {
	if off < 0 || int64(len(p)) > v.size-off {
		return corrupt("offset %d lies beyond the volume's %d bytes", off, v.size)
	}
	if !v.overlay.covers(off, int64(len(p))) {
		if n, err := v.device.ReadAt(p, off); n < len(p) {
			return readFailed(err)
		}
	}
	return v.overlay.patch(p, off)
}

// block returns a block of metadata, which the caller must not change.
func (f *FS) block(n int64) ([]byte, error) {
	if n < 0 || n >= f.blocks {
		return nil, corrupt("block %d lies outside the filesystem", n)
	}
	v := f.volume
	v.mu.Lock()
	data := v.cache[n]
	v.mu.Unlock()
	if data != nil {
		return data, nil
	}
	data = make([]byte, f.blockSize)
	if err := v.read(data, n*f.blockSize); err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cache == nil || len(v.cache)*len(data) >= maxCached {
		v.cache = map[int64][]byte{}
	}
	v.cache[n] = data
	return data, nil
}
