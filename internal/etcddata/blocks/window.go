package blocks

import (
	"context"
	"sync"
	"time"
)

const (
	// A window starts at firstSlots requests, and grows to maxSlots. One connection moves about 5 MiB/s.
	firstSlots, maxSlots = 8, 64
	// quickBlock is how soon a block must be through for the line to have room for more.
	quickBlock = 5 * time.Second
)

// window limits the requests that all uploads over one line have in flight. It
// grows while blocks go through quickly, and is halved when one does not arrive.
type window struct {
	// free holds the slots that no request has. Those who wait for one are served in order.
	free chan struct{}

	mu sync.Mutex
	// size is how many slots there should be, and slots how many there are.
	size, slots int
	// halvings counts the times that it shrank, and quick the quick blocks since it last changed.
	halvings, quick int
}

// newWindow returns a window for a line of unknown speed.
func newWindow() *window {
	w := &window{free: make(chan struct{}, maxSlots), size: firstSlots}
	w.resize()
	return w
}

// slot is the permission to send one request.
type slot struct {
	taken    time.Time
	halvings int
}

func (w *window) take(ctx context.Context) (slot, error) {
	select {
	case <-w.free:
	case <-ctx.Done():
		return slot{}, context.Cause(ctx)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return slot{time.Now(), w.halvings}, nil
}

// release gives a slot back, with the error of its request.
func (w *window) release(s slot, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case s.halvings != w.halvings: // it was sent under a larger window, which has been dealt with
	case congested(err):
		w.size = max(w.size/2, 1)
		w.halvings++
		w.quick = 0
	case err == nil && time.Since(s.taken) < quickBlock:
		w.grow()
	}
	w.slots--
	w.resize()
}

// grow doubles the window with each round of blocks. After a failure, it adds one slot a round.
func (w *window) grow() {
	w.quick++
	if w.halvings == 0 || w.quick >= w.size {
		w.size = min(w.size+1, maxSlots)
		w.quick = 0
	}
}

// resize makes the slots that are missing, and drops the free ones that are too many.
func (w *window) resize() {
	for ; w.slots < w.size; w.slots++ {
		w.free <- struct{}{}
	}
	for ; w.slots > w.size; w.slots-- {
		select {
		case <-w.free:
		default:
			return
		}
	}
}
