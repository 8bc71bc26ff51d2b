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

// Of returns the named step of an operation on cluster.
func Of(cluster volumes.Cluster, name string) Step {
	if cluster.Progress == nil {
		return Step{name, func(volumes.Event) {}}
	}
	return Step{name, cluster.Progress}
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
