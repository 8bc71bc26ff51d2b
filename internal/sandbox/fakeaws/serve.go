package fakeaws

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

var (
	errClosed       = errors.New("the emulated account is closed")
	errDisconnected = errors.New("connection reset by the emulated account")
)

// serve answers a request. An error stands for a broken connection.
func (a *Account) serve(r *http.Request) (*reply, error) {
	q, err := a.decode(r)
	if err == nil {
		err = a.perform(r.Context(), q)
	}
	a.record(q, err)
	if err != nil {
		refusal, ok := errors.AsType[*Error](err)
		if !ok || refusal.Code == Disconnect {
			return nil, err
		}
		q.out.fail(q.service, refusal)
	}
	if r.Method == http.MethodHead {
		q.out.Reset()
	} else {
		q.out.header.Set("Content-Length", strconv.Itoa(q.out.Len()))
	}
	return q.out, nil
}

// perform takes a call through latency, hooks and faults.
func (a *Account) perform(ctx context.Context, q *request) error {
	a.mu.Lock()
	settings := a.settings
	a.mu.Unlock()
	if err := a.delay(ctx, settings.Unkindness.Latency); err != nil {
		return err
	}
	if settings.Before != nil {
		if err := settings.Before(q.Call); err != nil {
			return err
		}
	}
	fault, err := a.apply(q)
	if err == nil && q.unlocked != nil {
		err = q.unlocked()
	}
	q.Applied = err == nil
	if fault != nil {
		err = fault.err()
	}
	if settings.After != nil {
		q.Error = codeOf(err)
		if err := settings.After(q.Call); err != nil {
			return err
		}
	}
	if fault != nil && fault.Hang {
		return a.wait(ctx, nil)
	}
	return err
}

// apply carries out a call, unless the fault that it returns prevents that.
func (a *Account) apply(q *request) (*Fault, error) {
	a.lock()
	defer a.unlock()
	q.region = a.region(q.Region)
	fault := a.faultFor(q)
	if fault != nil && !fault.Applied {
		return fault, fault.err()
	}
	if err := q.authenticate(); err != nil {
		return fault, err
	}
	if err := q.throttle(); err != nil {
		return fault, err
	}
	q.asOf = q.staleness()
	return fault, q.service.run(q)
}

func (a *Account) delay(ctx context.Context, latency time.Duration) error {
	switch {
	case a.isClosed():
		return errClosed
	case latency <= 0:
		return ctx.Err()
	}
	return a.wait(ctx, time.After(latency))
}

func (a *Account) wait(ctx context.Context, until <-chan time.Time) error {
	select {
	case <-until:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for a reply: %w", ctx.Err())
	case <-a.closed:
		return errClosed
	}
}

func (a *Account) record(q *request, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.settings.NoLog {
		q.Error = codeOf(err)
		a.calls = append(a.calls, q.Call)
	}
}

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return Disconnect
}
