package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
)

// The causes for which a command's context ends.
var (
	errInterrupted = errors.New("interrupted")
	errTimeUp      = errors.New("timed out")
)

// watchSignals returns a context that the first SIGINT or SIGTERM cancels. The
// second ends the process. SIGHUP and SIGPIPE do nothing: a restore must go on
// when the SSH session or the reader of its output goes away.
func (a *app) watchSignals(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	// Caught rather than ignored, since credential plugins would inherit that.
	unread, stops := make(chan os.Signal, 1), make(chan os.Signal, 2)
	signal.Notify(unread, syscall.SIGHUP, syscall.SIGPIPE)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	var watching sync.WaitGroup
	watching.Go(func() {
		if _, signalled := <-stops; !signalled {
			return
		}
		cancel(errInterrupted)
		a.warn("signal", "stopping at the next safe point; a second signal exits at once")
		if a.mustExit(stops) {
			scratch.RemoveAll()
			os.Exit(exitInterrupted)
		}
	})
	return ctx, func() {
		signal.Stop(stops)
		close(stops)
		watching.Wait()
		signal.Stop(unread)
		cancel(nil)
	}
}

// mustExit waits, after a first signal, for a second one or for output that has
// stalled. It returns false if the command ends by itself.
func (a *app) mustExit(stops <-chan os.Signal) bool {
	const stallSeconds = 3
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for stalled := 0; stalled < stallSeconds; {
		select {
		case _, signalled := <-stops:
			return signalled
		case <-tick.C:
			stalled++
			if !a.printing.Load() {
				stalled = 0
			}
		}
	}
	return true
}
