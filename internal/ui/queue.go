package ui

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// queueLimit is how many bytes wait for a stalled reader before more are dropped.
const queueLimit = 1 << 20

// Queue is a writer that never blocks, so that a terminal after Ctrl-S, or a
// pipe that nobody reads, cannot hold up the work.
type Queue struct {
	w io.Writer

	mu      sync.Mutex
	waiting []byte
	dropped int
	// drained is closed when all has been written. It is nil while nothing waits.
	drained chan struct{}
}

// Queue makes p write through a queue, which it returns. It must be called before p is used.
func (p *Progress) Queue() *Queue {
	q := &Queue{w: p.out.w}
	p.out.w = q
	return q
}

// Write queues data, or drops it if too much is waiting. It never fails.
func (q *Queue) Write(data []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= queueLimit {
		q.dropped += len(data)
	} else {
		q.waiting = append(q.waiting, data...)
	}
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain()
	}
	return len(data), nil
}

func (q *Queue) drain() {
	for data := q.next(); len(data) > 0; data = q.next() {
		_, _ = q.w.Write(data) // A lost log must not stop the work.
	}
}

// next takes all that waits. When that is nothing, the queue is drained.
func (q *Queue) next() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	data := q.waiting
	if q.dropped > 0 {
		data = fmt.Appendf(data, "\n(%d bytes of progress were dropped, because nothing was reading them)\n", q.dropped)
	}
	q.waiting, q.dropped = nil, 0
	if len(data) == 0 {
		close(q.drained)
		q.drained = nil
	}
	return data
}

// Flush waits until all has been written, or until giveUp fires. A nil giveUp never does.
func (q *Queue) Flush(giveUp <-chan time.Time) {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-giveUp:
		}
	}
}
