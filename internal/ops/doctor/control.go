package doctor

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
)

const repairControlFiles = "lifeboat repair control-files --yes"

// readControls leaves out what cannot be read. The preflight reports that.
func (s *examination) readControls(ctx context.Context) {
	if s.Kops == nil {
		return
	}
	for _, etcd := range s.Kops.Spec.EtcdClusters {
		if control, err := s.Kops.Control(ctx, etcd.Name); err == nil && control.Managed {
			s.controls = append(s.controls, control)
		}
	}
}

func (s *examination) markerMissing() bool {
	return slices.ContainsFunc(s.controls, func(c kops.Control) bool { return !c.Marker })
}

// controlFilesHarm reports whether etcd-manager would discard or overwrite the volumes' data.
func (s *examination) controlFilesHarm() bool {
	return s.markerMissing() || slices.ContainsFunc(s.controls, func(c kops.Control) bool { return len(c.Commands) > 0 })
}

// controlFiles judges etcd-manager's control files for a cluster that keeps its
// volumes. Each fix works while the masters run.
func (s *examination) controlFiles() []check.Result {
	const id, repair = check.ControlFiles, "`" + repairControlFiles + "`."
	var found []check.Result
	for _, c := range s.controls {
		if !c.Marker {
			marker := c.Store.URL(kops.MarkerFile)
			found = append(found, check.Failed(id, "the marker %s is missing, so etcd-manager may erase etcd cluster %s and start it empty", marker, c.Etcd).On(c.Etcd).
				WithFix("Write it now, with no downtime: "+repair).CuredBy(repairControlFiles))
		}
		for _, key := range c.Commands {
			command := c.Store.URL(key)
			found = append(found, check.Failed(id, "%s is queued, so etcd-manager will restore its own backup over the volumes", command).On(c.Etcd).
				WithFix("Unless you want that restore, move it aside, with no downtime: "+repair))
		}
	}
	if slices.ContainsFunc(s.controls, func(c kops.Control) bool { return c.Version == "" && c.SpecProblem == "" }) {
		found = append(found, check.Warned(id, "an etcd-cluster-spec file is missing, so etcd-manager cannot add or replace a member").
			WithFix("Write it again, with no downtime: "+repair))
	}
	return found
}
