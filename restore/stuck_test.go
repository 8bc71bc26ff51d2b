package restore_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

// serves asserts that exactly these members of main serve, and that they hold the set's data.
func (s *scene) serves(want string) {
	s.t.Helper()
	if got := strings.Join(s.InState(s.t.Context(), sandbox.Serving), " "); got != want || s.MustGet("data") != "saved" || len(s.Duplicates()) > 0 {
		s.t.Errorf("%q serve %q with duplicates %v, want %q", got, s.MustGet("data"), s.Duplicates(), want)
	}
}

var mainOnly = sandbox.Spec{Etcd: []string{"main"}}

func TestAFailedZoneCanBeLeftOut(t *testing.T) {
	play(t, mainOnly, func(s *scene) {
		// The last snapshot is in that zone, and its volume never comes off.
		s.EC2.Volumes.Edit(s.old["main/c"].ID, func(v *fakeaws.Volume) { v.Attachment.Stuck = true })
		s.EC2.Zones.Edit("us-east-1c", func(z *fakeaws.Zone) { z.Down, z.NoVolumes = true, true })
		for zones, says := range map[string]string{"us-east-1b us-east-1c": "only 1 of its 3", "us-east-1z": "no master is in zone"} {
			s.fails(s.prepare(restore.Options{LeaveOutZones: strings.Fields(zones)}).Err(), volumes.ErrRefused, says)
		}
		result, err := s.restore(restore.Options{LeaveOutZones: []string{" US-EAST-1c"}, Wait: time.Minute})
		s.fails(err, volumes.ErrUnhealthy, "main/c")
		s.finding(result.Preflight, "quorum", "warn", "main/c gets no volume")
		s.serves("main/a main/b")

		s.EC2.Zones.Edit("us-east-1c", func(z *fakeaws.Zone) { z.Down, z.NoVolumes = false, false })
		s.must(s.KopsUpdate())
		time.Sleep(5 * time.Minute)
		s.mustRestore(restore.Options{})
	})
}

func TestAMasterStuckShuttingDownIsGivenUpOnlyOnRequest(t *testing.T) {
	play(t, sandbox.Spec{Masters: 1, Etcd: []string{"main"}}, func(s *scene) {
		stuck := s.EC2.Instances.Add(fakeaws.Instance{State: "stopping", Tags: fakeaws.Tags{"KubernetesCluster": s.Name, "k8s.io/role/master": "1"}})
		s.finding(s.prepare(restore.Options{}).Summary().Checks, "groups", "warn", stuck.ID)
		_, err := s.restore(restore.Options{})
		s.fails(err, nil, stuck.ID+" still run")
		s.mustRestore(restore.Options{ForceDetach: true})
		s.warned("going on without waiting")
	})
}

func TestAVolumeStillOnATerminatedMasterRefusesNothing(t *testing.T) {
	play(t, mainOnly, func(s *scene) {
		s.EC2.Volumes.Edit(s.old["main/a"].ID, func(v *fakeaws.Volume) { v.Attachment.Stuck = true })
		s.EC2.Terminate(s.master(0).ID)
		time.Sleep(time.Minute)
		s.mustRestore(restore.Options{ForceDetach: true})
	})
}

func TestADeletedGroupKeepsNoMemberHeldBack(t *testing.T) {
	play(t, mainOnly, func(s *scene) {
		s.when("DeleteTags", func() { s.EC2.Groups.Delete(s.MasterGroups[2].Name) })
		_, err := s.restore(restore.Options{Wait: time.Minute})
		s.fails(err, volumes.ErrUnhealthy, "has given every member its volume")
		s.serves("main/a main/b")
	})
}

func TestAShortSpellOfTroubleDoesNotEndTheOutage(t *testing.T) {
	play(t, mainOnly, func(s *scene) {
		s.when("CompleteLifecycleAction", func() {
			s.Account.Inject(fakeaws.Fault{Action: "Describe*", Code: "InternalError"})
			time.AfterFunc(time.Minute, s.Account.ClearFaults)
		})
		s.mustRestore(restore.Options{})
		s.warned("trying again")
	})
}

func TestLeavingOutAMemberMidwayIsNeverIgnored(t *testing.T) {
	play(t, mainOnly, func(s *scene) {
		s.interrupt("DeleteTags")
		without := restore.Options{LeaveOut: []string{"main/c"}}
		_, err := restore.Prepare(s.t.Context(), s.target, s.options(without))
		s.fails(err, volumes.ErrRefused, "is unfinished")
		without.Again = true
		s.mustRestore(without)
		if from := s.live()["main/c"].SnapshotID; from != "" {
			s.t.Errorf("main/c was made from %s", from)
		}
	})
}

func TestControlFilesAreReadWhereTheSpecPutsThem(t *testing.T) {
	play(t, mainOnly, func(s *scene) {
		spec := "spec:\n  configBase: s3://kops-state/moved/\n  etcdClusters:\n  - name: main\n"
		s.Account.PutObject(sandbox.Bucket, s.Name+"/config", []byte(spec))
		s.fails(s.prepare(restore.Options{}).Err(), volumes.ErrRefused, "s3://kops-state/moved/backups/etcd/main/control/etcd-cluster-created is missing")
	})
}
