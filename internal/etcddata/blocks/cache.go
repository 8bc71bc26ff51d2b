package blocks

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// The heap belongs to the process, so these budgets, in blocks, do too. Reading every member of a set at
// once takes little more memory than reading one, and EBS limits calls by account in any case.
const (
	sharedAhead = 80 // fetched, or being fetched, ahead of the streams that will read them
	sharedIdle  = 48 // kept after use, divided among the open devices
	minIdle     = 4
)

var blocksAhead, openDevices atomic.Int64

type buffer [blockSize]byte

var spareBuffers = sync.Pool{New: func() any { return new(buffer) }}

func newBuffer() *buffer { return spareBuffers.Get().(*buffer) }

// block is one block of a snapshot, fetched once for all the streams that hold it.
type block struct {
	index   int32
	holders int
	abandon context.CancelFunc

	done chan struct{} // closed once data and err are set
	data *buffer       // nil if never written
	err  error
}

// hold returns a block, and starts its fetch if it is not cached. The caller holds d.mu.
func (d *Device) hold(index int32) *block {
	b := d.blocks[index]
	if b == nil {
		b = d.start(index)
		d.blocks[index] = b
	} else if b.holders == 0 {
		d.idle = slices.DeleteFunc(d.idle, func(other *block) bool { return other == b })
	}
	b.holders++
	return b
}

func (d *Device) start(index int32) *block {
	ctx, cancel := context.WithCancel(d.ctx)
	b := &block{index: index, abandon: cancel, done: make(chan struct{})}
	d.fetches.Go(func() {
		defer cancel()
		data, err := d.fetch(ctx, index)
		d.mu.Lock()
		defer d.mu.Unlock()
		if b.data = data; err != nil {
			b.err = fmt.Errorf("snapshot %s, block %d: %w", d.snapshot, index, err)
		}
		close(b.done)
	})
	return b
}

// release undoes hold. A block that nobody holds is kept only if it arrived and is worth keeping, so a
// failed one is tried afresh by the next read. The caller holds d.mu.
func (d *Device) release(b *block, keep bool) {
	if b.holders--; b.holders > 0 {
		return
	}
	if !keep || b.data == nil {
		d.evict(b)
		return
	}
	d.idle = append(d.idle, b)
	for limit := max(minIdle, sharedIdle/int(openDevices.Load())); len(d.idle) > limit; {
		d.evict(d.idle[0])
		d.idle = slices.Delete(d.idle, 0, 1)
	}
}

func (d *Device) evict(b *block) {
	b.abandon()
	delete(d.blocks, b.index)
	if b.data != nil {
		spareBuffers.Put(b.data)
	}
}

// borrow takes one block from the shared read-ahead budget, if any is left. The caller holds d.mu.
func (d *Device) borrow() bool {
	if blocksAhead.Add(1) > sharedAhead {
		blocksAhead.Add(-1)
		return false
	}
	d.ahead++
	return true
}

// repay undoes borrow. The caller holds d.mu.
func (d *Device) repay() {
	blocksAhead.Add(-1)
	d.ahead--
}
