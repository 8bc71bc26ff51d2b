package main

import (
	"fmt"
	"io"

	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/volumes"
)

// app is what every command shares: the global flags and the two output streams.
type app struct {
	globalOptions
	stdout   *ui.Printer
	stderr   io.Writer
	progress *ui.Progress
	// started is set once the command line is understood. Any error before
	// that is bad usage.
	started bool
	// result is the JSON document, which waits for the command's error.
	result any
	// streamed is set by a command that has written its JSON document itself.
	streamed bool
}

func newApp(stdout, stderr io.Writer) *app {
	return &app{stdout: ui.NewPrinter(stdout), stderr: stderr, progress: ui.NewProgress(stderr)}
}

// show gives the command's result. For people, render prints it at once. With
// -o json the last result shown is printed when the command has returned.
func (a *app) show(result any, render func(*ui.Printer)) {
	if a.output == outputJSON {
		a.result = result
		return
	}
	a.progress.Clear()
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
