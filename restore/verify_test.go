package restore_test

import (
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestVerifyNoticesThatTheOldVolumesAreBack(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		s.rollWorkers()
		access := s.options(restore.Options{}).Access
		_, err := restore.Verify(s.t.Context(), s.target, access, 0)
		s.must(err)

		restored := s.live()
		s.must(s.Replace(s.t.Context(), s.MasterGroups, func() error {
			for member, old := range s.old {
				s.EC2.Volumes.Edit(restored[member].ID, func(v *fakeaws.Volume) { v.Tags = fakeaws.Tags{} })
				s.EC2.Volumes.Edit(old.ID, func(v *fakeaws.Volume) { v.Tags = old.Tags })
			}
			return nil
		}))
		s.MustBeHealthy()
		checks, err := restore.Verify(s.t.Context(), s.target, access, 0)
		s.fails(err, volumes.ErrUnhealthy, "not healthy")
		s.finding(checks, "volumes", "fail", s.old["main/a"].ID)
	})
}

func TestVerifyExpectsNothingOfARebuiltCluster(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		s.rollWorkers()
		s.MustCause("blank-volumes")
		_, err := restore.Verify(s.t.Context(), s.target, restore.Access{CloudOnly: true}, 0)
		s.must(err)
	})
}
