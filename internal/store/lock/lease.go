package lock

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

var (
	// ErrLost means that another run has taken the lock, or that it was released.
	ErrLost = errors.New("the lock was lost")
	// ErrNotRenewed means that a change was not made because the lease has run out.
	// The renewals go on, and take the lock again if nobody else has.
	ErrNotRenewed = errors.New("the lock is not renewed")
)

// Lock is a held lock.
type Lock struct {
	store   *store.Store
	key     string
	record  Record
	version store.Version

	// renewed is when the last write that succeeded was sent.
	renewed atomic.Pointer[time.Time]
	guarded context.Context
	lose    context.CancelCauseFunc
	stop    context.CancelFunc
	stopped chan struct{}
}

// Context returns the context to work in. It lets no change through without a
// live lease, and ends if the lock is lost or Acquire's context ends.
func (l *Lock) Context() context.Context { return l.guarded }

// Release frees the lock. If the store cannot be reached, the lease runs out instead.
func (l *Lock) Release() {
	l.lose(ErrLost)
	l.stop()
	<-l.stopped
}

func (l *Lock) write(ctx context.Context, over store.Version) error {
	sent := time.Now()
	l.record.Writes++
	l.record.Renewed = sent.UTC()
	body, err := store.Encode(&l.record)
	if err != nil {
		return err
	}
	version, err := l.store.Swap(ctx, l.key, body, over)
	if err != nil {
		return err
	}
	l.version = version
	l.renewed.Store(&sent)
	return nil
}

// keep starts the renewals. They outlive ctx, so that a change that is under
// way at Ctrl-C ends under the lock.
func (l *Lock) keep(ctx context.Context) {
	guarded, lose := context.WithCancelCause(ctx)
	l.guarded, l.lose = cloud.WithGate(guarded, cloud.Gate{Admit: l.allowCall, Limit: callLimit}), lose
	renewing, stop := context.WithCancel(cloud.WithIdleTimeout(context.WithoutCancel(ctx), 2*renewal))
	l.stop, l.stopped = stop, make(chan struct{})
	go func() {
		defer close(l.stopped)
		for wait.Sleep(renewing, renewal) == nil {
			if err := l.renew(renewing); errors.Is(err, ErrLost) {
				lose(err)
				return
			}
		}
		l.giveBack(renewing)
	}()
}

func (l *Lock) renew(ctx context.Context) error {
	err := l.write(ctx, l.version)
	if !errors.Is(err, store.ErrConflict) {
		return err
	}
	// An earlier renewal may have taken effect though it was reported as failed.
	current, version, err := read(ctx, l.store, l.key)
	switch {
	case err != nil:
		return err
	case current == nil:
		return ErrLost
	case current.Owner != l.record.Owner:
		return fmt.Errorf("%w to %s", ErrLost, current.Holder)
	}
	return l.write(ctx, version)
}

func (l *Lock) giveBack(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	l.record.Released = true
	_ = l.renew(ctx) // the lease runs out anyway
}

// allowCall holds a change back until enough of the lease is left to see it through.
func (l *Lock) allowCall(ctx context.Context) error {
	err := wait.Poll(ctx, 4*Lease, time.Second, func() (bool, error) {
		renewed := *l.renewed.Load()
		// The monotonic clock stands still while a laptop sleeps; the wall clock does not.
		age := max(time.Since(renewed), time.Since(renewed.Round(0)))
		return age < Lease-callLimit-time.Second, context.Cause(ctx)
	})
	if errors.Is(err, wait.ErrTimeout) {
		return fmt.Errorf("%w: %s could not be written for %s", ErrNotRenewed, l.store.URL(l.key), 4*Lease)
	}
	return err
}
