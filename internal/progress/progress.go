// Package progress words the events that long operations emit.
package progress

import (
	"fmt"

	"github.com/lifeboat/lifeboat/volumes"
)

// Step emits the events of one stage of the work.
type Step struct {
	name string
	emit func(volumes.Event)
}

// Of returns the named step of an operation on a cluster.
func Of(cluster volumes.Target, name string) Step { return To(cluster.Address().Progress, name) }

// To returns a named step that reports to emit, which may be nil.
func To(emit func(volumes.Event), name string) Step {
	if emit == nil {
		emit = func(volumes.Event) {}
	}
	return Step{name, emit}
}

// Say reports something that happened.
func (s Step) Say(format string, args ...any) {
	s.emit(volumes.Event{Step: s.name, Message: fmt.Sprintf(format, args...)})
}

// Warn reports something that the operator should not miss.
func (s Step) Warn(format string, args ...any) {
	s.emit(volumes.Event{Step: s.name, Message: fmt.Sprintf(format, args...), Warning: true})
}

// Count reports how far the step is, and what it waits for. It may be repeated
// at every poll: renderers drop what says nothing new.
func (s Step) Count(done, total int, format string, args ...any) {
	s.emit(volumes.Event{Step: s.name, Message: fmt.Sprintf(format, args...), Done: done, Total: total})
}
