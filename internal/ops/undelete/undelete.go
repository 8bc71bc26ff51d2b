// Package undelete creates again, through the Kubernetes API, the objects of a
// namespace that were deleted and are still missing. Prepare makes a Plan from a
// source's history and the live cluster, and Execute carries that Plan out.
package undelete

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/reader"
)

// History is the changes that a source holds, and the cluster at each of them.
type History struct {
	// Name is the source's.
	Name string
	// Cluster is the name that an archive gives its cluster, or "".
	Cluster string
	// Start is the time of the oldest change that can be read, if it is known.
	Start time.Time
	// Covered says that the logs reach back as far as they were asked to.
	Covered bool
	// Taken is when the source was taken, if that is known.
	Taken time.Time
	// End is the cluster when the source was taken.
	End inspect.Store
	// At returns the cluster at a revision.
	At func(revision int64) inspect.Store
	// Changes reads the changes that led to End.
	Changes inspect.Changes
}

// HistoryOf returns the History of an open source.
func HistoryOf(h *reader.History) History {
	at := func(revision int64) inspect.Store { return h.At(revision) }
	history := History{Name: h.Name, Start: h.Start().Time, Covered: h.Covered, Taken: h.Time, End: h.Data, At: at, Changes: h.Changes}
	if h.Archive != nil {
		history.Cluster = h.Archive.Header.Cluster
	}
	return history
}

// Request says what to bring back.
type Request struct {
	History History
	// Query must be for one namespace.
	Query inspect.Query
	// Since says that History starts where the operator chose. Without it, a deleted
	// namespace comes back without what was deleted from it well before.
	Since bool
	Keys  *encryption.Keys
	// Flags are those that another command needs to read the source, such as --identity.
	Flags []string
	API   *apiserver.Client
	// Cluster is the name of the cluster that is meant, or "". Own says that both the source and API were found by that name.
	Cluster string
	Own     bool
	// Waivers may pass over the check "identity".
	Waivers check.Waivers
	// Preview says that the plan will not be executed, so Prepare waits for nothing.
	Preview bool
	// Timeout limits each wait: for a namespace to go, a definition to be served, or a webhook to answer.
	Timeout  time.Duration
	Progress progress.Step
}

// Outcome is what will happen to an object, or has.
type Outcome string

// The outcomes. Execute turns the first two into others.
const (
	Create  Outcome = "create"
	Update  Outcome = "update"
	Created Outcome = "created"
	Updated Outcome = "updated"
	// Exists is for an object that was deleted and has been made again. It is left as it is.
	Exists Outcome = "exists"
	// Skipped is for an object that is not meant to come back.
	Skipped Outcome = "skipped"
	// Failed is for an object that should come back, and cannot or did not.
	Failed Outcome = "failed"
)

// Item is an object of a plan.
type Item struct {
	inspect.Ref
	Outcome Outcome `json:"outcome"`
	// Reason says why the object is skipped or failed, or what to know about it.
	Reason string `json:"reason,omitempty"`
	// Revision and Deleted say when its deletion began. They are zero if that was after the source was taken.
	Revision int64     `json:"revision,omitempty"`
	Deleted  time.Time `json:"deleted,omitzero"`

	// stored is the object as it was, manifest what creates it, and live what has its name now. Each may be nil.
	stored, manifest, live *object.Object
	apiVersion             string
	// edit changes the live object of an Update, and reports whether that was needed.
	edit func(live *object.Object) bool
	// unchecked is why live could not be read, and encrypted says that stored could not for want of a key.
	unchecked error
	encrypted bool
	// dataLost says that the object fails even if it is created, and differs that live holds other data.
	dataLost, differs bool
	// awaitsOwner says that the live object has ownerAnnotation.
	awaitsOwner bool
	place       place
	// after holds the earlier items that must exist before this one is created.
	after []*Item
}

// Plan is what an undelete will do or, once executed, has done.
type Plan struct {
	Source    string `json:"source"`
	Namespace string `json:"namespace"`
	// Context is the kubeconfig context of the cluster that is changed.
	Context string `json:"context"`
	Preview bool   `json:"preview"`
	// Start is how far back the source's history was read.
	Start time.Time `json:"start,omitzero"`
	// Objects are in the order in which they are created.
	Objects  []*Item  `json:"objects"`
	Warnings []string `json:"warnings"`

	request Request
	refusal error
	cluster *inspect.Cluster
	live    liveCluster
	// byID also holds the objects that were looked at and are not listed.
	byID map[object.ID]*Item
	// expected holds the objects that are missing and meant to come back, in this run or a later one.
	expected map[object.ID]bool
}

// With returns the objects that have one of the outcomes.
func (p *Plan) With(outcomes ...Outcome) (items []*Item) {
	for _, item := range p.Objects {
		if slices.Contains(outcomes, item.Outcome) {
			items = append(items, item)
		}
	}
	return items
}

func (p *Plan) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, warning) {
		p.Warnings = append(p.Warnings, warning)
	}
}

// set decides the outcome, and adds to the reason.
func (i *Item) set(outcome Outcome, reason string) {
	i.Outcome = outcome
	i.note(reason)
}

func (i *Item) note(remark string) {
	if strings.Contains(i.Reason, remark) {
		return
	}
	if i.Reason != "" {
		i.Reason += "; "
	}
	i.Reason += remark
}

func (i *Item) pending() bool { return i.Outcome == Create || i.Outcome == Update }

// present reports whether the live cluster has the object, and is not deleting it.
func (i *Item) present() bool { return isPresent(i.live) }

func isPresent(o *object.Object) bool { return o != nil && !isDeleting(o) }

func isDeleting(o *object.Object) bool { return o != nil && o.GetDeletionTimestamp() != nil }
