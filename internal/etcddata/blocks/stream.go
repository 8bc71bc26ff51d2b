package blocks

import (
	"context"
	"fmt"
	"io"
	"io/fs"
)

// A stream's window is the number of blocks that it holds, from the one being read onwards.
const (
	minWindow   = 2 // granted even when the shared budget is spent
	firstWindow = 8
	maxWindow   = 64
)

// Range is a stretch of a device, in bytes. It is an alias so that a filesystem can describe Stream in an
// interface without importing this package.
type Range = struct{ Offset, Length int64 }

// Stream returns a reader of the ranges, one after another, that fetches ahead of its caller and never
// outside them. Set toEnd if they will probably all be read; otherwise the read-ahead grows only as fast
// as data is consumed, so that stopping early wastes little. The reader is for one goroutine, and must be closed.
func (d *Device) Stream(ranges []Range, toEnd bool) io.ReadCloser {
	s := &stream{device: d, ranges: ranges, toEnd: toEnd, window: firstWindow, held: map[int32]*holding{}}
	for _, r := range ranges {
		if r.Offset < 0 || r.Length < 0 || r.Length > d.size-r.Offset {
			s.err = fmt.Errorf("snapshot %s: %d bytes at offset %d: %w", d.snapshot, r.Length, r.Offset, fs.ErrInvalid)
		}
	}
	return s
}

type stream struct {
	device *Device
	toEnd  bool
	window int
	err    error

	ranges []Range // not yet queued, but for the first `queued` bytes of ranges[0]
	queued int64
	queue  []piece
	held   map[int32]*holding
}

// piece is the part of one range that lies in one block.
type piece struct {
	*holding
	from, to int
}

// holding is a stream's claim on a block. It lasts while any queued piece needs the block, so a
// fragmented file that comes back to a block within the window does not fetch it again.
type holding struct {
	*block
	pieces   int
	bytes    int
	borrowed bool
}

func (s *stream) Read(p []byte) (int, error) {
	if s.err == nil {
		s.err = s.await()
	}
	if s.err != nil {
		return 0, s.err
	}
	head := &s.queue[0]
	n := min(len(p), head.to-head.from)
	if head.data == nil {
		clear(p[:n])
	} else {
		copy(p[:n], head.data[head.from:])
	}
	head.from += n
	return n, nil
}

// await returns once the head of the queue has bytes to give.
func (s *stream) await() error {
	if ctx := s.device.ctx; ctx.Err() != nil {
		return fmt.Errorf("snapshot %s: %w", s.device.snapshot, context.Cause(ctx))
	}
	if len(s.queue) == 0 || s.queue[0].from == s.queue[0].to {
		if err := s.advance(); err != nil {
			return err
		}
	}
	<-s.queue[0].done
	return s.queue[0].err
}

// advance drops the piece that has been read, and fills the window.
func (s *stream) advance() error {
	d := s.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return fmt.Errorf("snapshot %s: %w", d.snapshot, fs.ErrClosed)
	}
	if len(s.queue) > 0 {
		h := s.queue[0].holding
		s.queue = s.queue[1:]
		if h.pieces--; h.pieces == 0 {
			// A block that these ranges fill holds nothing else, and would only crowd the cache.
			s.drop(h, h.bytes < blockSize)
			s.window = min(s.window+1, maxWindow)
			if s.toEnd {
				s.window = maxWindow
			}
		}
	}
	s.fill()
	if len(s.queue) == 0 {
		return io.EOF
	}
	return nil
}

func (s *stream) fill() {
	for len(s.ranges) > 0 {
		r := s.ranges[0]
		if s.queued == r.Length {
			s.ranges, s.queued = s.ranges[1:], 0
			continue
		}
		off := r.Offset + s.queued
		h := s.claim(int32(off / blockSize))
		if h == nil {
			return
		}
		from := off % blockSize
		n := min(blockSize-from, r.Length-s.queued)
		h.pieces++
		h.bytes += int(n)
		s.queue = append(s.queue, piece{h, int(from), int(from + n)})
		s.queued += n
	}
}

// claim returns the stream's holding of a block, or nil if there is no room for another.
func (s *stream) claim(index int32) *holding {
	if h := s.held[index]; h != nil {
		return h
	}
	borrow := len(s.held) >= minWindow
	if len(s.held) >= s.window || borrow && !s.device.borrow() {
		return nil
	}
	h := &holding{block: s.device.hold(index), borrowed: borrow}
	s.held[index] = h
	return h
}

func (s *stream) drop(h *holding, keep bool) {
	delete(s.held, h.index)
	s.device.release(h.block, keep)
	if h.borrowed {
		s.device.repay()
	}
}

func (s *stream) Close() error {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	if !s.device.closed {
		for _, h := range s.held {
			s.drop(h, h.bytes < blockSize)
		}
	}
	s.queue, s.held, s.err = nil, nil, fs.ErrClosed
	return nil
}
