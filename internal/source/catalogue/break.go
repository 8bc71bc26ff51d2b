package catalogue

import (
	"fmt"

	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/text"
)

// leastCollapse is the fewest objects whose loss is a collapse, if they are over half.
const leastCollapse = 10

// Content is what a read found in one etcd cluster's data. What is not known is zero, but for Objects.
type Content struct {
	Token, SystemUID string
	Revision         int64
	Objects          int
}

// BreakKind says in which way data fails to follow from earlier data.
type BreakKind int

// The kinds of break.
const (
	NoBreak BreakKind = iota
	// Afresh is an etcd cluster that was started empty.
	Afresh
	// OtherCluster is another Kubernetes cluster under the same name.
	OtherCluster
	RevisionFell
	// Collapse is the loss of most objects.
	Collapse
	// OldVolumes is a return to volumes that a run had retired, with no rollback.
	OldVolumes
)

// Break is how data fails to follow from earlier data. The zero value is none.
type Break struct {
	Kind BreakKind
	Etcd string
	// Was and Is are the two revisions, or the two numbers of objects.
	Was, Is int64
	// Run is the one that retired OldVolumes.
	Run string
	// Set shows the break, and Onset is the last moment in its log before a Collapse. Either may be unknown.
	Set   string
	Onset snapshottags.Onset
}

// BreakBetween is the one rule for whether an etcd cluster's data follows from its earlier data.
func BreakBetween(etcd string, was, is Content) Break {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	switch {
	case differ(was.Token, is.Token):
		return Break{Kind: Afresh, Etcd: etcd}
	case differ(was.SystemUID, is.SystemUID):
		return Break{Kind: OtherCluster, Etcd: etcd}
	case is.Revision != 0 && is.Revision < was.Revision:
		return Break{Kind: RevisionFell, Etcd: etcd, Was: was.Revision, Is: is.Revision}
	case etcd == kops.MainEtcd && IsCollapse(was.Objects, is.Objects):
		return Break{Kind: Collapse, Etcd: etcd, Was: int64(was.Objects), Is: int64(is.Objects)}
	}
	return Break{}
}

// IsCollapse reports whether a fall in the number of objects is large enough to be a break.
func IsCollapse(was, is int) bool { return 2*is < was && was-is >= leastCollapse }

// IsLargeLoss reports whether a fifth or more of the objects are gone. That need not be a break.
func IsLargeLoss(was, is int) bool { return is < was && 5*(was-is) >= was }

// String returns a clause that stands alone, or "" for no break.
func (b Break) String() string {
	switch b.Kind {
	case Afresh:
		return fmt.Sprintf("etcd cluster %s has another token, so it was started afresh", b.Etcd)
	case OtherCluster:
		return "the namespace kube-system has another UID, so this is another Kubernetes cluster"
	case RevisionFell:
		return fmt.Sprintf("the revision of etcd cluster %s fell from %d to %d", b.Etcd, b.Was, b.Is)
	case Collapse:
		return fmt.Sprintf("the number of objects fell from %d to %d%s", b.Was, b.Is, b.wayBack())
	case OldVolumes:
		return fmt.Sprintf("the cluster went back to the volumes that %s retired, with no rollback", b.Run)
	}
	return ""
}

func (b Break) wayBack() string {
	switch {
	case b.Set == "":
		return ""
	case b.Onset.Revision == 0:
		return fmt.Sprintf(" (`lifeboat history %s` looks for the moment before)", b.Set)
	}
	return fmt.Sprintf(" (the deletions began around %s, and `lifeboat restore %s --revision %d` goes back to just before)",
		text.Time(b.Onset.Time), b.Set, b.Onset.Revision)
}
