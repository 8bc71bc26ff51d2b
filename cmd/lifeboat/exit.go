package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// The exit codes. Scripts rely on them.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitLocked      = 4
	exitUnhealthy   = 5
	exitInterrupted = 130
)

// finish prints the JSON document and the error, and returns the exit code.
func (a *app) finish(ctx context.Context, err error) int {
	a.printing.Store(true)
	a.clearProgress()
	if a.output == outputJSON && !a.streamed {
		document, encodeErr := ui.JSON(a.result, problemOf(ctx, err), a.stdout.Flags)
		if encodeErr != nil {
			err = errors.Join(err, fmt.Errorf("cannot write the result as JSON: %w", encodeErr))
			document, _ = ui.JSON(nil, problemOf(ctx, err), a.stdout.Flags)
		}
		_, _ = a.stdout.Write(document) // The printer keeps the error.
	}
	// A reader that has seen enough, such as head, is no failure. A full disk is.
	if lost := a.stdout.Err(); lost != nil && !errors.Is(lost, syscall.EPIPE) {
		if err == nil {
			err = failure.New("the command finished, but its output was lost: %w", lost).Next("Check where stdout leads.")
		}
	} else if lost != nil && errors.Is(err, lost) {
		err = nil
	}
	a.queue.Flush(nil)
	if err == nil {
		return exitDone
	}
	problem := problemOf(ctx, err)
	stderr := ui.NewPrinter(a.stderr)
	stderr.Flags = a.stdout.Flags
	steps, others := advice(err)
	stderr.Failure(problem.Message, steps, others)
	return problem.ExitCode
}

// problemOf returns err as programs read it, or nil.
func problemOf(ctx context.Context, err error) *ui.Problem {
	if err == nil {
		return nil
	}
	problem := &ui.Problem{Message: cloud.Brief(err), Next: strings.Join(slices.Concat(advice(err)), " "), ExitCode: exitCode(err)}
	if cause := context.Cause(ctx); errors.Is(cause, errInterrupted) {
		problem.ExitCode = exitInterrupted
		problem.Message = strings.ReplaceAll(problem.Message, context.Canceled.Error(), cause.Error())
	}
	return problem
}

func exitCode(err error) int {
	switch kind := failure.Kind(err); {
	case errors.Is(kind, failure.ErrUsage):
		return exitUsage
	case errors.Is(kind, failure.ErrRefused):
		return exitRefused
	case errors.Is(kind, failure.ErrLocked):
		return exitLocked
	case errors.Is(kind, failure.ErrUnhealthy):
		return exitUnhealthy
	}
	return exitFailed
}

// advice returns the next steps after err, and the other ways on.
func advice(err error) (steps, others []string) {
	steps, others = failure.Advice(err)
	// A call that was cut short says nothing about the network.
	cutShort := errors.Is(err, errInterrupted) || errors.Is(err, errTimeUp) || errors.Is(err, context.Canceled)
	if step := cloud.Advice(err); step != "" && !cutShort {
		steps = append(steps, step)
	}
	if len(steps) == 0 && failure.Kind(err) == nil {
		return []string{"Run the command again; with --debug it logs each AWS call."}, others
	}
	return slices.Compact(steps), others
}
