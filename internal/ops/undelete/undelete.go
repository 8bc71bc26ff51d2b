// Package undelete undoes deletions and overwrites in a running cluster. Prepare makes a Plan from
// a source's history and the live cluster, and Execute carries it out, through etcd or through the API.
package undelete

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	clientv3 "go.etcd.io/etcd/client/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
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
	// Last is its last revision.
	Last int64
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
	history := History{Name: h.Name, Start: h.Start().Time, Covered: h.Covered, Taken: h.Time}
	history.Last, history.End, history.At, history.Changes = h.Timeline.Last().Revision, h.Data, at, h.Changes
	if h.Archive != nil {
		history.Cluster = h.Archive.Header.Cluster
	}
	return history
}

// Request says what to bring back.
type Request struct {
	History History
	Query   inspect.Query
	// Since says that History starts where the operator chose. Without it, only the last burst of deletions is undone.
	Since bool
	// Until, if it is set, leaves out the deletions after that time, and those after the source was taken.
	Until time.Time
	// Revert, if it is set, undoes the other writes up to Until too.
	Revert *Revert
	// Through is the way that the operator insists on, or "".
	Through Way
	// Disks is nil without access to AWS.
	Disks *disks.Cloud
	// Etcd is the live etcd. It is nil if NoEtcd says why.
	Etcd   *clientv3.Client
	NoEtcd error
	Keys   *encryption.Keys
	// Words are the kinds, names and namespace as they were typed.
	Words []string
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

	// Through is the way by which it comes back.
	Through Way `json:"through,omitempty"`

	past *past
	// before is the revision that the object is taken from before, or zero for the end of the history.
	before int64
	// uid and owners are those of that version, unless it is encrypted, and storage is how it is stored.
	uid     types.UID
	owners  []metav1.OwnerReference
	storage unique.Handle[storage]
	// routine is why a new object of its contents is not worth creating, or "".
	routine string
	// stored is the object as it was, manifest what creates it, and live what has its name now. They are nil unless it is loaded.
	stored, manifest, live *object.Object
	apiVersion             string
	// written is the revision at which it was put into etcd.
	written int64
	// edit changes the live object of an Update, and reports whether that was needed.
	edit func(live *object.Object) bool
	// encrypted says that the object cannot be read for want of a key.
	encrypted bool
	// runsAgain says that it is held back because it is an action, which nothing else needs.
	runsAgain bool
	// dataLost says that the object fails even if it is created, and differs that live holds other data.
	dataLost, differs bool
	// awaitsOwner says that the live object has ownerAnnotation, and halfMade that it may lack its status and field managers.
	awaitsOwner, halfMade bool
	place                 place
	// after holds the earlier items that must exist before this one is created.
	after []*Item
}

// Plan is what an undelete will do or, once executed, has done.
type Plan struct {
	Source string `json:"source"`
	// Namespace is "" for all.
	Namespace string `json:"namespace"`
	// Context is the kubeconfig context of the cluster that is changed.
	Context string `json:"context"`
	Preview bool   `json:"preview"`
	// Through is the way that the objects take unless they name another, and Why the reason for it.
	Through Way    `json:"through"`
	Why     string `json:"why"`
	// Pauses says that kube-controller-manager is paused while they are written, and restarts.
	Pauses bool `json:"pausesControllers"`
	// Start is how far back the source's history was read.
	Start time.Time `json:"start,omitzero"`
	// Objects are in the order in which they are created.
	Objects  []*Item  `json:"objects"`
	Warnings []string `json:"warnings"`
	// Revert is the request's, and Writes are the objects that its window overwrote or created.
	Revert *Revert  `json:"revert,omitempty"`
	Writes []*Write `json:"writes,omitempty"`

	request Request
	refusal error
	cluster *inspect.Cluster
	live    liveCluster
	// minor is the x of the live cluster's Kubernetes 1.x.
	minor     int
	deletions *deletions
	// definitions holds, by resource, the live cluster's definition or else the source's.
	definitions map[string]*object.Object
	byID        map[object.ID]*Item
	// backing holds the volumes that the plan depends on, by name.
	backing map[string]*backing
	// released holds, by claim, the live volumes that still name the claim's old UID.
	released map[object.ID]*object.Object
	// warnedOfDifferences keeps Execute from saying again what Prepare did.
	warnedOfDifferences bool
	// replaced holds the values of the objects whose deletion was called off.
	replaced map[object.ID][]byte
	// expected holds the objects that are missing and meant to come back, in this run or a later one.
	expected map[object.ID]bool
}

// With returns the objects that have one of the outcomes.
func (p *Plan) With(outcomes ...Outcome) []*Item {
	return lists.Filter(p.Objects, func(item *Item) bool { return slices.Contains(outcomes, item.Outcome) })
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
func (i *Item) present() bool { return i.past.now.present() }

// isOriginal reports whether the live object is the very one that was deleted.
func (i *Item) isOriginal() bool { return i.uid != "" && i.uid == i.past.now.uid }

// staysItself reports whether the object is there with its old UID, or will be.
func (i *Item) staysItself() bool {
	return i.Outcome == Create && i.Through == Etcd || i.Outcome == Exists && i.isOriginal()
}

func (i *Item) setLive(live *object.Object) {
	i.live, i.past.now = live, sighting{looked: true}
	if live != nil {
		i.past.now = sight(live)
	}
}

func isPresent(o *object.Object) bool { return o != nil && !isDeleting(o) }

func isDeleting(o *object.Object) bool { return o != nil && o.GetDeletionTimestamp() != nil }
