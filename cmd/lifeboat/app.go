package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/volumes"
)

// app is what every command shares: the global flags and the two output streams.
type app struct {
	globalOptions
	stdout   *ui.Printer
	stderr   io.Writer
	progress *ui.Progress
	// queue stands between progress and stderr.
	queue *ui.Queue
	// printing is set while the command does nothing but print, which may block.
	printing atomic.Bool
	// aws and dial, if set, stand in for the AWS configuration and the network, as tests need.
	aws  *aws.Config
	dial func(ctx context.Context, network, address string) (net.Conn, error)
	// started is set once the command line is understood. Any error before
	// that is bad usage.
	started bool
	// result is the JSON document, which waits for the command's error.
	result any
	// streamed is set by a command that has written its JSON document itself.
	streamed bool
}

func newApp(stdout, stderr io.Writer) *app {
	progress := ui.NewProgress(stderr)
	return &app{stdout: ui.NewPrinter(stdout), stderr: stderr, progress: progress, queue: progress.Queue()}
}

// clearProgress makes way for other output. A stalled stderr is not waited for long.
func (a *app) clearProgress() {
	a.progress.Clear()
	a.queue.Flush(time.After(time.Second))
}

// show gives the command's result. For people, render prints it at once. With
// -o json the last result shown is printed when the command has returned.
func (a *app) show(result any, render func(*ui.Printer)) {
	if a.output == outputJSON {
		a.result = result
		return
	}
	a.printing.Store(true)
	defer a.printing.Store(false)
	a.clearProgress()
	render(a.stdout)
}

func (a *app) event(e volumes.Event) { a.progress.Event(ui.Event(e)) }

// say reports progress on stderr.
func (a *app) say(step, format string, args ...any) {
	a.event(volumes.Event{Step: step, Message: fmt.Sprintf(format, args...)})
}

// warn tells the operator something on stderr, whatever the output format.
func (a *app) warn(step, format string, args ...any) {
	a.event(volumes.Event{Step: step, Message: fmt.Sprintf(format, args...), Warning: true})
}
