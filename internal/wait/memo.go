package wait

import (
	"context"
	"sync"
)

// Memo holds the result of one read, for callers that may ask at the same time. The zero value knows nothing.
type Memo[T any] struct {
	start sync.Once
	// Whoever holds turn may use the fields below it. Unlike a mutex, a channel lets a waiter give up.
	turn  chan struct{}
	known bool
	value T
	err   error
}

// Get returns what read returned, and calls it the first time. The value is shared, so
// callers must not change it. An error is shared too, unless the caller's own context ended.
func (m *Memo[T]) Get(ctx context.Context, read func() (T, error)) (T, error) {
	m.start.Do(func() { m.turn = make(chan struct{}, 1) })
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
	if !m.known {
		m.value, m.err = read()
		m.known = ctx.Err() == nil
	}
	return m.value, m.err
}

// Memos holds a Memo for each key. The zero value is empty.
type Memos[K comparable, T any] struct{ byKey sync.Map }

// Get is Memo.Get for one key.
func (m *Memos[K, T]) Get(ctx context.Context, key K, read func() (T, error)) (T, error) {
	memo, _ := m.byKey.LoadOrStore(key, new(Memo[T]))
	return memo.(*Memo[T]).Get(ctx, read)
}

// Forget makes the next Get read key again.
func (m *Memos[K, T]) Forget(key K) { m.byKey.Delete(key) }
