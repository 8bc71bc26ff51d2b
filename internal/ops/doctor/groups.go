package doctor

import (
	"errors"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/snapshot"
)

func (s *examination) groupsGone() bool { return s.GroupsErr == nil && len(s.Groups) == 0 }

func (s *examination) inAnotherRegion() bool {
	return s.Kops != nil && !slices.Contains([]string{"", s.Cluster.AWS.Region}, s.Kops.Spec.Region())
}

// missingGroups gives the one way on for a cluster that has no master group, in
// the order in which the steps can work.
func (s *examination) missingGroups() []check.Result {
	if !s.groupsGone() {
		return nil
	}
	result := check.Failed(check.MissingGroups, "the cluster has no master group in %s", s.Cluster.AWS.Region)
	switch {
	case s.inAnotherRegion():
		result = result.WithFix("Its spec puts it in %s: run `lifeboat doctor --region %[1]s`.", s.Kops.Spec.Region())
	case errors.Is(s.KopsErr, store.ErrNotFound):
		result.Detail += ", and the kops state store does not have it"
		result = result.WithFix("%s", s.buildAgain())
	case s.volumesLost():
		result = result.WithFix("%s", s.buildAgain())
	default:
		result = result.WithFix("Run %s. The new masters mount the volumes that are there.", kops.Update()).CuredBy(kops.UpdateCommand)
	}
	return []check.Result{result}
}

// buildAgain returns the steps for a cluster that has lost its master groups and its volumes.
func (s *examination) buildAgain() Steps {
	if errors.Is(s.KopsErr, store.ErrNotFound) {
		return s.createAgain()
	}
	steps := Steps{
		{"Make the groups, and blank volumes: " + kops.Update() + ".", kops.UpdateCommand},
		run("Read the plan that replaces those volumes: %s", s.lineFor(s.best)),
	}
	if s.markerMissing() && s.best.NeedsSet() {
		return slices.Insert(steps, 0, run("Write the marker, or etcd-manager erases the volume that is left: %s", repairControlFiles))
	}
	return steps
}

// createAgain returns the steps for a cluster of which only the sets are left.
func (s *examination) createAgain() Steps {
	create := "kops create cluster --name " + s.Cluster.Name
	if set := s.selection.Set; set != nil {
		zones := lists.Map(set.Snapshots, func(one snapshot.Snapshot) string { return one.Shape.Zone })
		slices.Sort(zones)
		list := strings.Join(slices.Compact(zones), ",")
		create += " --zones " + list + " --control-plane-zones " + list
	}
	return Steps{
		{Text: "Check --state. If it is right and the cluster has archives, stop here, and run `lifeboat doctor --archive URL`."},
		run("Create the cluster again with the same name and etcd members, from your own manifests or with %s. "+
			"It gets new keys, so the old service account tokens stop working.", create),
		{"Build it: " + kops.Update() + ".", kops.UpdateCommand},
		run("When its API is up, read the plan: %s", s.lineFor(s.best, "--skip-check", check.Identity)),
	}
}
