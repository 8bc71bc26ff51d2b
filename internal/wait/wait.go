// Package wait waits for a world that changes slowly, and works on several
// things at once. Tests replace its clock with testing/synctest.
package wait

import (
	"context"
	"errors"
	"time"
)

// ErrTimeout is what Poll returns when its time is up.
var ErrTimeout = errors.New("timed out")

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Poll calls look until it reports done or fails, for at most limit. The pause
// starts at a quarter of a second, so that a quick change is seen quickly, and
// grows to slowest.
func Poll(ctx context.Context, limit, slowest time.Duration, look func() (done bool, err error)) error {
	deadline := time.Now().Add(limit)
	for pause := 250 * time.Millisecond; ; pause = min(pause+pause/8, slowest) {
		if done, err := look(); done || err != nil {
			return err
		}
		if !time.Now().Before(deadline) {
			return ErrTimeout
		}
		if err := Sleep(ctx, min(pause, time.Until(deadline))); err != nil {
			return err
		}
	}
}

// Retry repeats a call for at most limit, while it fails in a way that may pass. It returns the call's last error.
func Retry(ctx context.Context, limit time.Duration, mayPass func(error) bool, call func() error) error {
	var last error
	_ = Poll(ctx, limit, 2*time.Second, func() (bool, error) {
		last = call()
		return last == nil || !mayPass(last), nil
	})
	return last
}
