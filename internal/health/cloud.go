package health

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

const askDoctor = "If this lasts, run `lifeboat doctor`."

// roster returns every member that the spec, a volume or the caller knows of.
func (p *Probe) roster(found *open.State, expect Expectation) []volumes.Member {
	roster := slices.Collect(maps.Keys(expect.Volumes))
	if found.Inventory != nil {
		roster = append(roster, found.Inventory.Roster...)
	}
	if p.state != nil {
		for _, etcd := range p.state.Spec.EtcdClusters {
			for _, member := range etcd.Members {
				roster = append(roster, volumes.Member{Etcd: etcd.Name, Name: member.Name})
			}
		}
	}
	return kops.Roster(roster)
}

func (r *Report) cloudChecks(expect Expectation) []check.Result {
	if r.InventoryErr != nil {
		return []check.Result{readFailed(check.Volumes, r.InventoryErr), check.Skip(check.Attachment, "the volumes are not known")}
	}
	if len(r.Roster) == 0 {
		return []check.Result{check.Failed(check.Volumes, "cluster %s has no etcd volumes in %s", r.Inventory.Cluster, r.Inventory.Region).
			WithFix("Check --name, --region and --profile.")}
	}
	var wrong, loose []check.Result
	for _, v := range r.Inventory.Volumes {
		if v.Status == volumes.Live && v.Problem != "" {
			wrong = append(wrong, check.Failed(check.Volumes, "volume %s: %s", v.ID, v.Problem).On(v.ID).AsSymptom())
		}
	}
	held := 0
	for _, member := range r.Roster {
		live := r.Inventory.Live(member)
		if problem := volumeProblem(live, expect.Volumes[member]); problem != "" {
			wrong = append(wrong, check.Failed(check.Volumes, "member %s %s", member, problem).On(member.String()).AsSymptom())
		} else if _, ok := r.RunningHolder(live[0]); ok {
			held++
		} else {
			loose = append(loose, unheld(live[0]))
		}
	}
	results := check.Or(wrong, check.Passed(check.Volumes, "%s has exactly one volume", text.Each(len(r.Roster), "member")))
	switch {
	case r.InstancesErr != nil:
		return append(results, readFailed(check.Attachment, r.InstancesErr))
	case held == 0 && len(loose) == 0:
		return append(results, check.Skip(check.Attachment, "no member has one right volume"))
	}
	return append(results, check.Or(loose, check.Passed(check.Attachment, "running masters hold the volumes of %s", text.Count(held, "member")))...)
}

func volumeProblem(live []volumes.Volume, expected string) string {
	switch {
	case len(live) == 0:
		return "has no live volume"
	case len(live) > 1:
		ids := lists.Map(live, func(v volumes.Volume) string { return v.ID })
		return "has several live volumes: " + strings.Join(ids, ", ")
	case !live[0].Mountable:
		return "has volume " + live[0].ID + ", which lacks a tag that a master needs to mount it"
	case live[0].ID != cmp.Or(expected, live[0].ID):
		return "has volume " + live[0].ID + " instead of " + expected
	}
	return ""
}

func unheld(v volumes.Volume) check.Result {
	result := check.Failed(check.Attachment, "no master holds volume %s of member %s", v.ID, v.Member)
	if v.Instance != "" {
		result = check.Failed(check.Attachment, "volume %s of member %s is held by %s, which is not a running master", v.ID, v.Member, v.Instance)
	}
	return result.On(v.Member.String()).AsSymptom()
}

// readFailed is the result of a look at AWS that failed. Only a missing permission
// makes it a skip: anything else may pass by the next round.
func readFailed(id string, err error) check.Result {
	result := check.Failed(id, "%s", cloud.Brief(err))
	if cloud.Denied(err) {
		result.Status = check.Skipped
	}
	return result.WithFix("%s", cloud.Advice(err))
}

// NotChecked is the result of a check that could not look.
func NotChecked(id string, err error) []check.Result {
	return []check.Result{check.Skip(id, "%s", cloud.Brief(err)).WithFix("%s", cloud.Advice(err))}
}
