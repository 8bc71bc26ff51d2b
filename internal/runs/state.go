package runs

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// forgottenAfter is how long a run may stand still beside a cluster that serves
// before the cluster counts as having gone on without it.
const forgottenAfter = time.Hour

// State is what is known of a cluster. Only History and Now are needed; each
// other fact makes the judgement sharper.
type State struct {
	Journals journal.List
	Now      time.Time
	// Volumes holds the cluster's volumes of every status.
	Volumes []volumes.Volume
	// Groups holds the master groups.
	Groups []masters.Group
	// Serves reports that a quorum of the main etcd cluster has just answered.
	Serves bool
	// Break is the newest set before which etcd's data was reset or mostly deleted.
	Break Break
	// Objects counts the live cluster's objects of some resources.
	Objects map[string]int
}

// Break is a set whose data does not follow from the data before it.
type Break struct {
	Set, Reason string
	Time        time.Time
}

func (s State) volume(id string) (volumes.Volume, bool) {
	return lists.Find(s.Volumes, func(v volumes.Volume) bool { return v.ID == id })
}

// quorumOn reports whether a majority of main's members have an attached live volume that want accepts.
func (s State) quorumOn(j *journal.Journal, want func(volumes.Volume) bool) bool {
	attached := map[volumes.Member]bool{}
	for _, v := range s.Volumes {
		if v.Status == volumes.Live && v.Etcd == kops.MainEtcd && v.Instance != "" && want(v) {
			attached[v.Member] = true
		}
	}
	return len(attached) >= majority(j, kops.MainEtcd)
}

func majority(j *journal.Journal, etcd string) int {
	members := slices.AppendSeq(slices.Clone(j.Absent), maps.Keys(j.Expected()))
	return kops.Majority(lists.Count(members, func(m volumes.Member) bool { return m.Etcd == etcd }))
}

// MayServe reports whether masters hold enough volumes for a quorum while a run
// is unfinished. Only then does Serves change a decision.
func (s State) MayServe() bool {
	j := s.Journals.Unfinished()
	return j != nil && s.quorumOn(j, func(volumes.Volume) bool { return true })
}

// up reports whether masters hold enough volumes for a quorum, and are not on their way down.
func (s State) up() bool {
	return s.MayServe() && !slices.ContainsFunc(s.Groups, func(g masters.Group) bool { return g.Size.Desired == 0 })
}

// started reports whether an unfinished run has its downtime behind it, so that
// finishing it stops no master.
func started(j *journal.Journal) bool {
	return !j.StopsMasters() || !j.ScaledUp.IsZero()
}

// stale says what shows that the cluster has gone on without an unfinished run, or is "".
func (s State) stale(j *journal.Journal) string {
	for _, v := range s.Volumes {
		ours := j.Placed(v.ID) || j.Replaces(v.ID)
		// The volumes that a rollback returns to begin with the mark of the run that it undoes.
		if ours && v.Status == volumes.Retired && v.Run != "" && v.Run != j.Undoes && s.Journals.Find(v.Run) == nil && s.MayServe() {
			return fmt.Sprintf("%s, whose journal is in another store, has changed the cluster since", v.Run)
		}
	}
	if j.Kind == journal.Repair && s.repairOvertaken(j) {
		return "another member has been given a new volume since"
	}
	// Blank volumes are what kops or Terraform makes in the middle of a run, and no way on.
	others := func(v volumes.Volume) bool {
		return !j.Placed(v.ID) && !j.Replaces(v.ID) && (s.Serves || v.SnapshotID != "")
	}
	if s.quorumOn(j, others) {
		return "the masters now run on volumes that it knows nothing of"
	}
	if s.Serves && s.forgotten(j) {
		return fmt.Sprintf("it stopped %s ago, and etcd serves without it", text.Duration(s.Now.Sub(lastActive(j))))
	}
	return ""
}

// forgotten reports whether a run has long stood still in what should be its downtime.
func (s State) forgotten(j *journal.Journal) bool {
	return j.Disruptive() && !started(j) && s.Now.Sub(lastActive(j)) > forgottenAfter
}

func lastActive(j *journal.Journal) time.Time {
	if len(j.Trail) == 0 {
		return j.Started
	}
	return j.Trail[len(j.Trail)-1].At
}

// canGoBack reports whether enough of the volumes that a run replaced exist and hold data.
func (s State) canGoBack(j *journal.Journal) bool {
	for _, etcd := range j.Etcds() {
		usable := 0
		for _, old := range j.Replaced {
			_, exists := s.volume(old.Volume)
			if old.Etcd == etcd && old.Serving && !old.Blank && (exists || len(s.Volumes) == 0) {
				usable++
			}
		}
		kept := !slices.ContainsFunc(j.Placements, func(p journal.Placement) bool {
			return p.Etcd == etcd && (!p.Existing || j.Kind == journal.Rollback)
		})
		if !kept && usable < majority(j, etcd) {
			return false
		}
	}
	return j.Reversible()
}

// Expected returns the volume that each member should have after a run. A member
// that has since been given another volume, and not one that the run retired, is
// left out. So is every member if that is true of most: the cluster was rebuilt,
// and owes the run nothing.
func (s State) Expected(j *journal.Journal) map[volumes.Member]string {
	expected := j.Expected()
	maps.DeleteFunc(expected, func(member volumes.Member, id string) bool {
		if placed, _ := s.volume(id); placed.Status == volumes.Live {
			return false
		}
		return slices.ContainsFunc(s.Volumes, func(v volumes.Volume) bool {
			return v.Status == volumes.Live && v.Member == member && !j.Replaces(v.ID)
		})
	})
	for _, etcd := range j.Etcds() {
		kept := lists.Count(slices.Collect(maps.Keys(expected)), func(m volumes.Member) bool { return m.Etcd == etcd })
		if kept < majority(j, etcd) {
			return nil
		}
	}
	return expected
}

// damageSince says what shows that the cluster has lost what a finished run gave it, or is "".
func (s State) damageSince(j *journal.Journal) string {
	expected := s.Expected(j)
	for _, p := range j.Placements {
		if v, _ := s.volume(p.Volume); v.Status != volumes.Live && (expected == nil || expected[p.Member] != "") {
			return fmt.Sprintf("%s has lost volume %s", p.Member, p.Volume)
		}
	}
	if s.Break.Time.After(j.Ended) {
		return fmt.Sprintf("%s, as set %s shows", s.Break.Reason, s.Break.Set)
	}
	for _, resource := range slices.Sorted(maps.Keys(j.Objects)) {
		if now, counted := s.Objects[resource]; counted && now < j.Objects[resource] {
			return fmt.Sprintf("the number of %s has fallen from %d to %d", resource, j.Objects[resource], now)
		}
	}
	return ""
}

// unrecorded returns the ids of the runs that have retired volumes and have no journal here, oldest first.
func (s State) unrecorded() []string {
	var ids []string
	for _, v := range s.Volumes {
		if v.Status == volumes.Retired && v.Run != "" && !journal.IsDeletion(v.Run) && !slices.Contains(ids, v.Run) && s.Journals.Find(v.Run) == nil {
			ids = append(ids, v.Run)
		}
	}
	slices.SortFunc(ids, func(a, b string) int {
		_, first := journal.ParseID(a)
		_, second := journal.ParseID(b)
		return first.Compare(second)
	})
	return ids
}

// lastUnrecorded returns the id of the run that changed the cluster last, if it has no journal here.
func (s State) lastUnrecorded() string {
	ids, current := s.unrecorded(), s.Journals.Current()
	if len(ids) == 0 {
		return ""
	}
	overtaken := current == nil || current.Completed() && slices.ContainsFunc(s.Volumes, func(v volumes.Volume) bool {
		return v.Status == volumes.Retired && current.Placed(v.ID) && slices.Contains(ids, v.Run)
	})
	if !overtaken {
		return ""
	}
	return ids[len(ids)-1]
}

// lasting holds the resources whose number a running cluster does not lower by itself.
var lasting = []string{
	"configmaps", "customresourcedefinitions.apiextensions.k8s.io", "daemonsets", "deployments", "namespaces",
	"persistentvolumeclaims", "secrets", "services", "statefulsets",
}

// Lasting returns those of the counts by which a repeated command tells whether the cluster still holds its data.
func Lasting(counts map[string]int) map[string]int {
	counts = maps.Clone(counts)
	maps.DeleteFunc(counts, func(resource string, _ int) bool { return !slices.Contains(lasting, resource) })
	return counts
}
