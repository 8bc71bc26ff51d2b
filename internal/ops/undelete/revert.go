package undelete

import (
	"time"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
)

// Revert makes a Request undo every write of a window, which ends at Request.Until, and not only its deletions.
type Revert struct {
	Since time.Time `json:"since"`
	// Until is zero if the operator left the end open.
	Until time.Time `json:"until,omitzero"`
	// Manager, if it is set, leaves out the writes of all other field managers.
	Manager string `json:"manager,omitempty"`
	// Prune deletes the objects that the window created.
	Prune bool `json:"prune"`
}

// The outcomes that only a Write has. Execute turns Delete into another.
const (
	Delete  Outcome = "delete"
	Deleted Outcome = "deleted"
	// Conflict is for an object of which nothing goes back, because it was changed again.
	Conflict Outcome = "conflict"
)

// The reasons why a Write is skipped.
const (
	ReasonCreated  = "created in the window, and deleted only with --prune"
	ReasonPrecious = "created in the window, and deleted only with --prune and its name, because data would go with it"
	ReasonDeleter  = "deleted in the window, and Kubernetes does not record by whom"
	ReasonNoWriter = "a write in the window names no field manager, and stays"
)

// Write is an object that the window overwrote or created.
type Write struct {
	inspect.Ref
	// Outcome is Exists if nothing is left to undo.
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Managers are the field managers whose writes are undone.
	Managers []string `json:"managers,omitempty"`
	// Fields are the paths that go back, and Conflicts those that stay because they were changed again.
	Fields    []string `json:"fields,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`

	// spans are the runs of writes to undo, oldest first.
	spans []span
	// created is the revision at which the window created the object, or zero.
	created int64
	// unreadable is why one of the window's versions cannot be read.
	unreadable error
	// existed says that the object is older than the window, and open that the key's latest write ends the last span.
	existed, open bool
	// adopted says that somebody has changed the created object since, and anonymous that a write names no manager.
	adopted, anonymous bool
}

// span is the first and the last revision of writes to one object, with no other write between them.
type span struct{ first, last int64 }

func (w *Write) set(outcome Outcome, reason string) { w.Outcome, w.Reason = outcome, reason }

// Incomplete reports whether something of the window stays that should not.
func (w *Write) Incomplete() bool {
	return w.Outcome == Failed || w.Outcome == Conflict || len(w.Conflicts) > 0
}
