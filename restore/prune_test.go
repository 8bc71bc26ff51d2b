package restore_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (s *scene) prune(olderThan time.Duration) ([]string, error) {
	plan, err := restore.PreparePrune(s.t.Context(), s.target, olderThan)
	if err != nil {
		return nil, err
	}
	return plan.Execute(s.t.Context())
}

func TestPruneDeletesRetiredVolumesAndNoOthers(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		retired := s.mustRestore(restore.Options{}).Retires
		inert := func(key, mark string) {
			s.EC2.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"lifeboat/cluster": s.Name, key: mark, "lifeboat/store": "s3://other"}})
		}
		inert("lifeboat/retired", "format=2 of the future")
		inert("lifeboat/staged", "format=1 run=restore-elsewhere etcd=main member=a")
		inert("lifeboat/staged", "format=1 run=drill-running etcd=main member=a")
		s.EC2.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"KubernetesCluster": s.Name, "Name": "a pod's disk"}})

		deleted, err := s.prune(24 * time.Hour)
		s.must(err)
		if len(deleted) > 0 {
			s.t.Errorf("deleted %v, which are not a day old", deleted)
		}
		count := len(s.EC2.Volumes.All())
		deleted, err = s.prune(0)
		s.must(err)
		if !slices.Equal(slices.Sorted(slices.Values(deleted)), slices.Sorted(slices.Values(retired))) || len(s.EC2.Volumes.All()) != count-len(retired) {
			s.t.Errorf("deleted %v, want %v", deleted, retired)
		}
		s.holds("saved")
	})
}

func TestPruneKeepsTheWayBackWhileItMayBeNeeded(t *testing.T) {
	for name, test := range map[string]struct {
		cause func(*scene)
		says  string
	}{
		"a run is unfinished": {func(s *scene) { s.interrupt("DeleteTags") }, "is unfinished"},
		"a member is down": {func(s *scene) {
			s.mustRestore(restore.Options{})
			s.MustCause("zone-down")
		}, "no master holds"},
		"the store is not there": {func(s *scene) {
			s.mustRestore(restore.Options{})
			s.target.Store = "s3://no-such-bucket"
		}, "does not exist"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				test.cause(s)
				s.Account.ClearCalls()
				_, err := s.prune(0)
				s.fails(err, volumes.ErrRefused, test.says)
				if changes := s.changes(); len(changes) > 0 {
					s.t.Errorf("changes: %v", changes)
				}
			})
		})
	}
}

func TestPruneKeepsWhatWasRetiredSinceTheLastVerifiedRun(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.MustCause("blank-volumes")
		good := s.mustRestore(restore.Options{})
		plan, err := restore.PrepareRollback(s.t.Context(), s.target, "", s.options(restore.Options{SkipChecks: []string{"old-volumes"}}))
		s.must(err)
		back, err := plan.Execute(s.t.Context())
		s.fails(err, volumes.ErrUnhealthy, "not healthy")
		if steps, _ := failure.Advice(err); len(steps) != 1 {
			s.t.Errorf("the next steps compete: %q", steps)
		}
		deleted, err := s.prune(0)
		s.must(err)
		if len(deleted) > 0 {
			s.t.Errorf("deleted %v, which %s had shown healthy", deleted, good.ID)
		}
		s.mustRollBack(back.ID)
		s.holds("saved")
		if deleted, err = s.prune(0); err != nil || len(deleted) != 6 {
			s.t.Errorf("once verified, deleted %v: %v", deleted, err)
		}
	})
}

func TestPruneSavesEveryRetiredVolumeFirst(t *testing.T) {
	play(t, sandbox.Spec{Masters: 1}, func(s *scene) {
		first := s.mustRestore(restore.Options{})
		s.mustRestore(restore.Options{Again: true})
		s.EC2.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"lifeboat/cluster": s.Name, "lifeboat/retired": "format=1 run=" + first.ID + " etcd=main member=a"}})

		s.Account.Inject(fakeaws.Fault{Action: "CreateSnapshot", Skip: 4, Times: 1, Code: "SnapshotLimitExceeded"})
		if deleted, err := s.prune(0); err == nil || len(deleted) > 0 {
			s.t.Fatalf("without a set of the last volume, deleted %v: %v", deleted, err)
		}
		deleted, err := s.prune(0)
		s.must(err)
		sets, err := snapshot.List(s.t.Context(), s.target)
		s.must(err)
		saved := map[string]bool{}
		for _, set := range sets {
			for _, one := range set.Snapshots {
				saved[one.VolumeID] = saved[one.VolumeID] || set.RetiredBy != "" && one.Usable()
			}
		}
		if len(deleted) != 5 || slices.ContainsFunc(deleted, func(id string) bool { return !saved[id] }) {
			s.t.Errorf("deleted %v, and saved %v", deleted, saved)
		}
	})
}
