package robustness

import (
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

const (
	cluster  = sandbox.DefaultName
	storeDir = "lifeboat/" + cluster + "/"
	lockKey  = storeDir + "lock.json"
	ownerTag = "kubernetes.io/cluster/" + cluster
)

// state is the truth at one instant. It is never changed once recorded.
type state struct {
	volumes map[string]fakeaws.Volume
	sizes   map[string]size
	// journal is the one that was written last, or the zero value.
	journal journalFile
	lease   lease
}

type size struct{ Min, Max, Desired int32 }

// lease is the last write of the lock file.
type lease struct {
	holder   string
	written  time.Time
	Released bool
}

// journalFile is as much of a stored journal as the validators read.
type journalFile struct {
	ID, Kind, Outcome  string
	Pinned, Discarding bool
	ScaledUp           time.Time
	Trail              []struct{ Step string }
	Groups             []journalGroup
	Placements         []journalVolume
	Replaced           []journalVolume
}

type journalGroup struct {
	Name string
	Size size
}

type journalVolume struct {
	Etcd, Member, Snapshot, Volume string
	Late, Joined                   bool
	Tags                           fakeaws.Tags
}

func (j journalFile) step() string {
	if len(j.Trail) == 0 {
		return ""
	}
	return j.Trail[len(j.Trail)-1].Step
}

// goesBack reports whether finishing the run leaves the cluster on its old volumes.
func (j journalFile) goesBack() bool { return j.Kind == "rollback" || j.Discarding }

func named(list []journalVolume, id string) (journalVolume, bool) {
	if i := slices.IndexFunc(list, func(v journalVolume) bool { return v.Volume == id }); i >= 0 {
		return list[i], true
	}
	return journalVolume{}, false
}

// claim says that a reader of tags would take a volume for a member's.
type claim struct{ reader, member string }

// claims applies the filters of etcd-manager, protokube and kops, of any release.
func claims(tags fakeaws.Tags) []claim {
	var found []claim
	_, master := tags["k8s.io/role/master"]
	_, controlPlane := tags["k8s.io/role/control-plane"]
	if member := membership(tags); member != "" {
		if tags[ownerTag] == "owned" && (master || controlPlane) {
			found = append(found, claim{"etcd-manager", member})
		}
		if tags["KubernetesCluster"] == cluster && master {
			found = append(found, claim{"protokube", member})
		}
	}
	if short, ours := strings.CutSuffix(tags["Name"], "."+cluster); ours && tags["KubernetesCluster"] == cluster {
		name, etcd, _ := strings.Cut(short, ".etcd-")
		found = append(found, claim{"kops", etcd + "/" + name})
	}
	return found
}

// membership returns the member that a k8s.io/etcd/ tag names, as "main/a", or "".
func membership(tags fakeaws.Tags) string {
	for key, value := range tags {
		if etcd, ok := strings.CutPrefix(key, "k8s.io/etcd/"); ok {
			name, _, _ := strings.Cut(value, "/")
			return etcd + "/" + name
		}
	}
	return ""
}

// stagedFor returns the run and the member that a staged volume's mark names.
func stagedFor(mark string) (run, member string) {
	fields := map[string]string{}
	for field := range strings.FieldsSeq(mark) {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	return fields["run"], fields["etcd"] + "/" + fields["member"]
}

func isIdentity(key string) bool {
	return key == "Name" || key == "KubernetesCluster" || key == ownerTag || strings.HasPrefix(key, "k8s.io/etcd/") || strings.HasPrefix(key, "k8s.io/role/")
}

// duplicates returns the claims that several volumes make.
func (s *state) duplicates() map[claim][]string {
	all := map[claim][]string{}
	for id, v := range s.volumes {
		for _, c := range claims(v.Tags) {
			all[c] = append(all[c], id)
		}
	}
	for c, ids := range all {
		if len(ids) < 2 {
			delete(all, c)
		}
	}
	return all
}

// answers reports whether any reader takes a volume for a member's.
func (s *state) answers(id string) bool { return len(claims(s.volumes[id].Tags)) > 0 }
