// Package dial makes the connections to a cluster's API and etcd. It tells an
// address that refuses from one that cannot be reached, and does not let the
// second kind slow every attempt.
package dial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"
)

const (
	// timeout is how long an address gets to answer. One that stayed silent
	// gets only shortTimeout during rememberFor: firewalls drop packets for good,
	// but a booting master opens its ports at some point.
	timeout      = 2500 * time.Millisecond
	shortTimeout = 400 * time.Millisecond
	rememberFor  = 30 * time.Second
	// longTimeout bounds every attempt, since net/http dials on after its request has ended.
	longTimeout = 3500 * time.Millisecond
)

// The ways in which a connection fails to be made.
var (
	// ErrRefused means that the host is there and nothing listens on the port.
	ErrRefused = errors.New("connection refused")
	// ErrUnreachable means that nothing is known about the host.
	ErrUnreachable = errors.New("not reachable from here")
)

// Func makes a connection, as net.Dialer.DialContext does.
type Func = func(ctx context.Context, network, address string) (net.Conn, error)

// Dialer makes connections, and closes those that are left.
type Dialer struct {
	dial Func
	// life ends with Close, and with it every attempt.
	life context.Context
	end  context.CancelFunc

	mu     sync.Mutex
	silent map[string]time.Time // when an address last timed out
	open   map[*conn]struct{}
}

// New returns a Dialer that connects through dial, or directly if that is nil.
func New(dial Func) *Dialer {
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	life, end := context.WithCancel(context.Background())
	return &Dialer{dial: dial, life: life, end: end, silent: map[string]time.Time{}, open: map[*conn]struct{}{}}
}

// Dial connects to an address that may well be out of reach. Its error wraps
// ErrRefused or ErrUnreachable.
func (d *Dialer) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	d.mu.Lock()
	limit := timeout
	if since, ok := d.silent[address]; ok && time.Since(since) < rememberFor {
		limit = shortTimeout
	}
	d.mu.Unlock()

	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	started := time.Now()
	c, err := d.DialNamed(limited, network, address)

	d.mu.Lock()
	defer d.mu.Unlock()
	if !errors.Is(err, ErrUnreachable) {
		delete(d.silent, address)
	} else if limit == timeout && time.Since(started) > shortTimeout {
		d.silent[address] = time.Now()
	}
	return c, err
}

// DialNamed is Dial for an address that the operator named: it gets the
// full time at every attempt.
func (d *Dialer) DialNamed(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, longTimeout)
	defer cancel()
	defer context.AfterFunc(d.life, cancel)()
	raw, err := d.dial(ctx, network, address)
	if err != nil {
		return nil, classify(ctx, address, err)
	}
	c := &conn{Conn: raw, dialer: d}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.life.Err() != nil {
		_ = raw.Close()
		return nil, net.ErrClosed
	}
	d.open[c] = struct{}{}
	return c, nil
}

func classify(ctx context.Context, address string, err error) error {
	var op *net.OpError
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("%s: %w", address, ErrRefused)
	case ctx.Err() != nil:
		return fmt.Errorf("%s is %w (no answer)", address, ErrUnreachable)
	case errors.As(err, &op) && op.Err != nil:
		err = op.Err
	}
	return fmt.Errorf("%s is %w (%w)", address, ErrUnreachable, err)
}

// Close closes every connection that is still open.
func (d *Dialer) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.end()
	for c := range d.open {
		_ = c.Conn.Close()
	}
	clear(d.open)
}

type conn struct {
	net.Conn
	dialer *Dialer
}

func (c *conn) Close() error {
	c.dialer.mu.Lock()
	delete(c.dialer.open, c)
	c.dialer.mu.Unlock()
	return c.Conn.Close()
}
