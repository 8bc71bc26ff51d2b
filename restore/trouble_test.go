package restore_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

// trouble fails the calls that hits accepts, for a time from each call of begin.
func (s *scene) trouble(lasting time.Duration, applied bool, hits func(fakeaws.Call) bool) (begin func()) {
	var until atomic.Int64
	s.Account.Inject(fakeaws.Fault{Action: "*", Code: "ServiceUnavailable", Applied: applied, Match: func(c fakeaws.Call) bool {
		return time.Now().UnixNano() < until.Load() && hits(c)
	}})
	return func() { until.Store(time.Now().Add(lasting).UnixNano()) }
}

func service(name string) func(fakeaws.Call) bool {
	return func(c fakeaws.Call) bool { return c.Service == name }
}

func TestTheDowntimeOutlastsTroubleAtAWS(t *testing.T) {
	journals := func(c fakeaws.Call) bool { return c.Mutating && strings.Contains(c.Params["Key"], "/journals/") }
	controlFiles := func(c fakeaws.Call) bool { return strings.Contains(c.Params["Key"], "/control/") }
	for name, test := range map[string]struct {
		from    string
		applied bool
		hits    func(fakeaws.Call) bool
	}{
		"S3 in stop":            {"CompleteLifecycleAction", false, service("s3")},
		"EC2 in retire":         {"DeleteTags", false, service("ec2")},
		"the journal's replies": {"DeleteTags", true, journals},
		"the control files":     {"DeleteTags", false, controlFiles},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{Masters: 1}, func(s *scene) {
				s.when(test.from, s.trouble(6*time.Minute, test.applied, test.hits))
				s.mustRestore(restore.Options{})
				s.warned("trying again")
			})
		})
	}
}

func TestASecondSpellOfTroubleInOneStepIsWaitedOutToo(t *testing.T) {
	play(t, sandbox.Spec{Masters: 1}, func(s *scene) {
		s.editGroup(0, func(g *fakeaws.Group) {
			g.Hooks = append(g.Hooks, fakeaws.Hook{Name: "slow", Timeout: 18 * time.Minute})
		})
		s.when("CompleteLifecycleAction", func() {
			s.trouble(10*time.Minute, false, service("ec2"))()
			time.AfterFunc(16*time.Minute, s.trouble(2*time.Minute, false, service("ec2")))
		})
		s.mustRestore(restore.Options{})
	})
}

func TestTroubleThatNeverEndsEndsTheRun(t *testing.T) {
	play(t, sandbox.Spec{Masters: 1}, func(s *scene) {
		s.when("DeleteTags", s.trouble(time.Hour, false, service("s3")))
		_, err := s.restore(restore.Options{})
		s.fails(err, nil, "the masters are down")
		s.Account.ClearFaults()
		s.mustRestore(restore.Options{})
	})
}

func TestFixingControlFilesIsTriedBeforeTheDowntime(t *testing.T) {
	play(t, sandbox.Spec{Masters: 1}, func(s *scene) {
		s.Account.DeleteObject(sandbox.Bucket, s.Name+"/backups/etcd/main/control/etcd-cluster-created")
		s.Account.Inject(fakeaws.Fault{Action: "PutObject", Code: "AccessDenied", Match: func(c fakeaws.Call) bool {
			return strings.HasPrefix(c.Params["Key"], s.Name+"/")
		}})
		_, err := s.restore(restore.Options{FixControlFiles: true})
		s.fails(err, volumes.ErrRefused, "--fix-control-files could not do its work")
		s.holds("later")

		s.Account.ClearFaults()
		s.mustRestore(restore.Options{FixControlFiles: true})
		if left := s.Account.Objects(sandbox.Bucket, s.Name+"/backups/etcd/main/control/lifeboat"); len(left) > 0 {
			s.t.Errorf("%s was left behind", left[0].Key)
		}
	})
}
