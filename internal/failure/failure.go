// Package failure gives errors a kind, which decides the exit code, and a next
// step, which tells the operator what to do about them.
package failure

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The kinds of failure. An error of no kind is a plain failure.
var (
	// ErrUsage marks a request that cannot be understood.
	ErrUsage = errors.New("bad usage")
	// ErrRefused marks a request that was understood and not carried out.
	ErrRefused = errors.New("refused; nothing was changed")
	// ErrLocked marks a run that found another one at work.
	ErrLocked = errors.New("another run holds the lock")
	// ErrUnhealthy marks a check that found a problem or could not show health.
	ErrUnhealthy = errors.New("a check failed")
)

var kinds = []error{ErrUsage, ErrRefused, ErrLocked, ErrUnhealthy}

// Error is a cause with a kind and a next step.
type Error struct {
	kind  error
	cause error
	next  string
	// others are the ways on besides next.
	others []string
}

// New returns a plain failure. Like its siblings it formats as fmt.Errorf does.
func New(format string, args ...any) *Error { return &Error{cause: fmt.Errorf(format, args...)} }

// Usage returns a failure of kind ErrUsage.
func Usage(format string, args ...any) *Error {
	return &Error{kind: ErrUsage, cause: fmt.Errorf(format, args...)}
}

// Refused returns a failure of kind ErrRefused.
func Refused(format string, args ...any) *Error {
	return &Error{kind: ErrRefused, cause: fmt.Errorf(format, args...)}
}

// Locked returns a failure of kind ErrLocked.
func Locked(format string, args ...any) *Error {
	return &Error{kind: ErrLocked, cause: fmt.Errorf(format, args...)}
}

// Unhealthy returns a failure of kind ErrUnhealthy.
func Unhealthy(format string, args ...any) *Error {
	return &Error{kind: ErrUnhealthy, cause: fmt.Errorf(format, args...)}
}

// Next sets what the operator should do now, and returns e.
func (e *Error) Next(format string, args ...any) *Error {
	e.next = fmt.Sprintf(format, args...)
	return e
}

// Or adds other ways on, a sentence or two each, and returns e.
func (e *Error) Or(ways ...string) *Error {
	e.others = append(e.others, ways...)
	return e
}

// Error returns the cause alone, so that it reads well when wrapped.
func (e *Error) Error() string { return e.cause.Error() }

// Unwrap returns the cause. An Error that has a kind or a next step of its own
// hides the cause's kind: only the caller knows whether anything had changed by then.
func (e *Error) Unwrap() error {
	if e.kind == nil && e.next == "" {
		return e.cause
	}
	return kindless{e.cause}
}

// kindless is an error in everything but its kind.
type kindless struct{ error }

func (k kindless) Is(target error) bool {
	return !slices.Contains(kinds, target) && errors.Is(k.error, target)
}
func (k kindless) As(target any) bool { return errors.As(k.error, target) }

// Is reports whether target is e's kind.
func (e *Error) Is(target error) bool { return e.kind != nil && e.kind == target }

// NextStep returns what the operator should do now and the other ways on, or "".
func (e *Error) NextStep() string {
	return strings.TrimSpace(e.next + " " + strings.Join(e.others, " "))
}

// Kind returns err's kind, or nil for a plain failure.
func Kind(err error) error {
	for _, kind := range kinds {
		if errors.Is(err, kind) {
			return kind
		}
	}
	return nil
}

// Steps returns all the advice in err's chain: its next steps, and then the other ways on.
func Steps(err error) []string {
	steps, others := Advice(err)
	return append(steps, others...)
}

// Advice returns the next steps in err's chain, innermost first: remove the
// cause, then carry on. It returns the other ways on apart from them.
func Advice(err error) (steps, others []string) {
	var e *Error
	if !errors.As(err, &e) {
		return nil, nil
	}
	steps, others = Advice(e.cause)
	if e.next != "" {
		steps = append(steps, e.next)
	}
	return steps, append(others, e.others...)
}

// Like returns a failure of the same kind as err.
func Like(err error, format string, args ...any) *Error {
	return &Error{kind: Kind(err), cause: fmt.Errorf(format, args...)}
}
