package restore_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func editSnapshot(edit func(*fakeaws.Snapshot)) func(*scene) {
	return func(s *scene) { s.EC2.Snapshots.Edit(s.snapshotOf("main/b"), edit) }
}

func editGroup(edit func(*fakeaws.Group)) func(*scene) {
	return func(s *scene) { s.editGroup(1, edit) }
}

func editMaster(edit func(*fakeaws.Instance)) func(*scene) {
	return func(s *scene) { s.EC2.Instances.Edit(s.master(1).ID, edit) }
}

func deny(action string) func(*scene) { return func(s *scene) { s.Account.Deny("", action) } }

func putState(key, body string) func(*scene) {
	return func(s *scene) { s.Account.PutObject(sandbox.Bucket, s.Name+"/"+key, []byte(body)) }
}

const controlSpec = "backups/etcd/main/control/etcd-cluster-spec"

var refusals = []struct {
	name, id, says string
	spec           sandbox.Spec
	cause          func(*scene)
}{
	{name: "pending snapshot", id: "set", says: "pending", cause: editSnapshot(func(s *fakeaws.Snapshot) { s.State = "pending" })},
	{name: "failed snapshot", id: "set", says: "state error", cause: editSnapshot(func(s *fakeaws.Snapshot) { s.State = "error" })},
	{name: "archived snapshot", id: "set", says: "archived", cause: editSnapshot(func(s *fakeaws.Snapshot) { s.Archived = true })},
	{name: "no quorum of snapshots", id: "quorum", says: "only 1 of its 3", cause: func(s *scene) {
		s.EC2.Snapshots.Delete(s.snapshotOf("events/a"))
		s.EC2.Snapshots.Delete(s.snapshotOf("events/b"))
	}},
	{name: "another roster", id: "set", says: "main/d", cause: func(s *scene) {
		s.EC2.Volumes.Edit(s.old["main/a"].ID, func(v *fakeaws.Volume) { v.Tags["k8s.io/etcd/main"] = "a/a,b,c,d" })
	}},
	{name: "zone without a master", id: "groups", says: "us-east-1b would have 0 masters", cause: editGroup(func(g *fakeaws.Group) { g.Zones = []string{"us-east-1a"} })},
	{name: "launch suspended", id: "groups", says: "Launch suspended", cause: editGroup(func(g *fakeaws.Group) { g.Suspended = []string{"Launch"} })},
	{name: "terminate suspended", id: "groups", says: "Terminate suspended", cause: editGroup(func(g *fakeaws.Group) { g.Suspended = []string{"Terminate"} })},
	{name: "refresh", id: "groups", says: "instance refresh", cause: editGroup(func(g *fakeaws.Group) { g.Refreshes = []fakeaws.Refresh{{ID: "r", Status: "InProgress"}} })},
	{name: "scheduled action", id: "groups", says: "nightly", cause: editGroup(func(g *fakeaws.Group) {
		g.Scheduled = []fakeaws.ScheduledAction{{Name: "nightly", Recurrence: "0 0 * * *", Min: 1, Max: 1, Desired: 1}}
	})},
	{name: "protected master", id: "groups", says: "protected", cause: editMaster(func(i *fakeaws.Instance) { i.Protected = true })},
	{name: "master in standby", id: "groups", says: "standby", cause: editMaster(func(i *fakeaws.Instance) { i.Lifecycle = "Standby" })},
	{name: "detached master", id: "groups", says: "in no group", cause: editMaster(func(i *fakeaws.Instance) { i.Group = "" })},
	{name: "AMI deregistered", id: "launch", says: "no longer published", cause: func(s *scene) { s.MustCause("ami-gone") }},
	{name: "AMI of a launch configuration disabled", id: "launch", says: "disabled", spec: sandbox.Spec{Launcher: sandbox.LaunchConfiguration}, cause: func(s *scene) {
		s.EC2.Images.Edit(s.ImageID, func(i *fakeaws.Image) { i.State = "disabled" })
	}},
	{name: "AMI of an override gone", id: "launch", says: "ami-0123456789abcdef0", spec: sandbox.Spec{Launcher: sandbox.MixedInstances}, cause: editGroup(func(g *fakeaws.Group) {
		g.Overrides = append(g.Overrides, fakeaws.Override{InstanceType: "m5.large", ImageID: "ami-0123456789abcdef0"})
	})},
	{name: "template version gone", id: "launch", says: "version 99", cause: editGroup(func(g *fakeaws.Group) { g.Template.Version = "99" })},
	{name: "profile gone", id: "launch", says: "instance profile", cause: func(s *scene) { s.Account.Profiles.Delete(s.MasterGroups[0].Profile) }},
	{name: "security group gone", id: "launch", says: "security group", cause: func(s *scene) { s.EC2.SecurityGroups.Delete(s.SecurityGroup) }},
	{name: "key pair gone", id: "launch", says: "key pair", cause: func(s *scene) { s.EC2.KeyPairs.Delete(s.KeyPair) }},
	{name: "subnet gone", id: "launch", says: "subnet", cause: func(s *scene) { s.EC2.Subnets.Delete(s.Subnets["us-east-1c"]) }},
	{name: "subnet full", id: "launch", says: "no free address", cause: func(s *scene) {
		s.EC2.Subnets.Edit(s.Subnets["us-east-1c"], func(subnet *fakeaws.Subnet) { subnet.Full = true })
	}},
	{name: "may not create", id: "permissions", says: "create the volume", cause: deny("ec2:CreateVolume")},
	{name: "may not untag", id: "permissions", says: "retire", cause: deny("ec2:DeleteTags")},
	{name: "may not detach", id: "permissions", says: "detach", cause: deny("ec2:DetachVolume")},
	{name: "delete on termination", id: "old-volumes", says: "would be deleted", cause: func(s *scene) {
		s.EC2.Volumes.Edit(s.old["events/c"].ID, func(v *fakeaws.Volume) { v.Attachment.DeleteOnTermination = true })
	}},
	{name: "held by a worker", id: "old-volumes", says: "not a master", cause: func(s *scene) {
		worker := s.Instances(s.WorkerGroup)[0].ID
		s.EC2.Volumes.Edit(s.old["events/c"].ID, func(v *fakeaws.Volume) { v.Attachment.InstanceID = worker })
	}},
	{name: "encryption by default", id: "encryption", says: "encrypts every new one", spec: sandbox.Spec{Unencrypted: true}, cause: func(s *scene) { s.EC2.SetEncryptionByDefault(true, "") }},
	{name: "encrypted snapshot", id: "encryption", says: "its snapshot is", spec: sandbox.Spec{Unencrypted: true}, cause: editSnapshot(func(s *fakeaws.Snapshot) { s.Encrypted = true })},
	{name: "marker missing", id: "control-files", says: "start empty", cause: func(s *scene) { s.Account.DeleteObject(sandbox.Bucket, s.MarkerKey("events")) }},
	{name: "marker empty", id: "control-files", says: "start empty", cause: func(s *scene) { s.Account.PutObject(sandbox.Bucket, s.MarkerKey("main"), nil) }},
	{name: "command queued", id: "control-files", says: "_command.json is queued", cause: func(s *scene) {
		_, err := s.QueueRestore(s.t.Context(), "main")
		s.must(err)
	}},
	{name: "spec unreadable", id: "control-files", says: "not a cluster spec", cause: putState("config", "spec: [")},
	{name: "etcd no longer shipped", id: "versions", says: "would fail to start", spec: sandbox.Spec{Kops: sandbox.KopsMaster, EtcdVersion: "3.4.13"}, cause: func(s *scene) {
		s.must(s.Upgrade(sandbox.KopsControlPlane, "3.6.12"))
	}},
	{name: "etcd two versions on", id: "versions", says: "rebuild the cluster", spec: sandbox.Spec{EtcdVersion: "3.5.21"}, cause: putState(controlSpec, "{\r\n\"etcdVersion\": \"3.7.0\"\r\n}")},
	{name: "etcd downgraded", id: "versions", says: "rebuild the cluster", cause: putState(controlSpec, `{"etcd_version":"3.5.9"}`)},
	{name: "control spec damaged", id: "versions", says: "not a control spec", cause: putState(controlSpec, "etcdVersion: 3.6.12")},
}

func TestPreflightRefusesAndChangesNothing(t *testing.T) {
	for _, refusal := range refusals {
		t.Run(refusal.name, func(t *testing.T) {
			play(t, refusal.spec, func(s *scene) {
				refusal.cause(s)
				s.Account.ClearCalls()
				plan := s.prepare(restore.Options{})
				if found := s.finding(plan.Summary().Checks, refusal.id, "fail", refusal.says); found.Fix == "" {
					s.t.Errorf("%+v has no fix", found)
				}
				s.fails(plan.Err(), volumes.ErrRefused, refusal.id)
				_, err := plan.Execute(s.t.Context())
				s.fails(err, volumes.ErrRefused, refusal.id)
				if changes := s.changes(); len(changes) > 0 {
					s.t.Errorf("changes: %v", changes)
				}
			})
		})
	}
}

// TestWhatOnlyTryingShows covers the failures that come after the preview and before any downtime.
func TestWhatOnlyTryingShows(t *testing.T) {
	for _, test := range []struct {
		name, says string
		kind       error
		spec       sandbox.Spec
		cause      func(*scene)
	}{
		{"key disabled", "KMS key", volumes.ErrRefused, sandbox.Spec{KMS: true}, func(s *scene) {
			for _, key := range s.EC2.Keys.All() {
				s.EC2.Keys.Edit(key.ID, func(k *fakeaws.Key) { k.Disabled = true })
			}
		}},
		{"zone makes no volumes", "in us-east-1b", nil, sandbox.Spec{}, func(s *scene) {
			s.EC2.Zones.Edit("us-east-1b", func(z *fakeaws.Zone) { z.NoVolumes = true })
		}},
		{"may not scale", "permissions", volumes.ErrRefused, sandbox.Spec{}, deny("autoscaling:UpdateAutoScalingGroup")},
		{"may not write the store", "cannot take the lock", volumes.ErrRefused, sandbox.Spec{}, deny("s3:PutObject")},
		{"store ignores conditions", "ignores conditional writes", volumes.ErrRefused, sandbox.Spec{}, func(s *scene) {
			s.Account.Buckets.Edit(sandbox.Bucket, func(b *fakeaws.Bucket) { b.IgnoreConditions = true })
		}},
		{"unseen default encryption", "the old one not encrypted", volumes.ErrRefused, sandbox.Spec{Unencrypted: true}, func(s *scene) {
			s.EC2.SetEncryptionByDefault(true, "")
			s.Account.Deny("", "ec2:GetEbsEncryptionByDefault")
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			play(t, test.spec, func(s *scene) {
				test.cause(s)
				volumesBefore, instances := s.EC2.Volumes.All(), s.EC2.Instances.All()
				_, err := s.restore(restore.Options{})
				s.fails(err, test.kind, test.says)
				if diff := cmp.Diff(volumesBefore, s.EC2.Volumes.All()) + cmp.Diff(instances, s.EC2.Instances.All()); diff != "" {
					s.t.Errorf("left behind: %s", diff)
				}
				sets, err := snapshot.List(s.t.Context(), s.target)
				s.must(err)
				journals, err := restore.Status(s.t.Context(), s.target)
				s.must(err)
				if sets[0].Pinned || journals.Lock != nil || slices.ContainsFunc(journals.Runs, func(r restore.Run) bool { return r.State != "discarded" }) {
					s.t.Errorf("pinned %t, status %+v", sets[0].Pinned, journals)
				}
				s.holds("later")
			})
		})
	}
}

func TestFixControlFiles(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		command, err := s.QueueRestore(s.t.Context(), "main")
		s.must(err)
		queued, _ := s.Account.Object(sandbox.Bucket, command)
		s.Account.DeleteObject(sandbox.Bucket, s.MarkerKey("main"))
		result := s.mustRestore(restore.Options{FixControlFiles: true})
		aside := s.Account.Objects(sandbox.Bucket, "lifeboat/"+s.Name+"/commands/"+result.ID)
		if len(aside) != 1 || string(aside[0].Body) != string(queued.Body) {
			s.t.Errorf("moved aside: %v", aside)
		}
		s.mustRollBack("")
		s.holds("later")
	})
}

func TestAMarkerThatGoesInMidOutageKeepsTheMastersDown(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.when("CompleteLifecycleAction", func() { s.Account.DeleteObject(sandbox.Bucket, s.MarkerKey("main")) })
		_, err := s.restore(restore.Options{})
		s.fails(err, nil, "the masters are down")
		s.mustRestore(restore.Options{FixControlFiles: true})
	})
}

func TestWaivers(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		action := func(g *fakeaws.Group) {
			g.Scheduled = []fakeaws.ScheduledAction{{Name: "far off", Start: time.Now().AddDate(1, 0, 0)}}
		}
		s.editGroup(0, action)
		s.editGroup(1, action)
		first, second := "groups:"+s.MasterGroups[0].Name, "groups:"+s.MasterGroups[1].Name
		s.fails(s.prepare(restore.Options{SkipChecks: []string{first}}).Err(), volumes.ErrRefused, s.MasterGroups[1].Name)
		_, err := restore.Prepare(s.t.Context(), s.target, s.options(restore.Options{SkipChecks: []string{"grups"}}))
		s.fails(err, volumes.ErrUsage, "grups")

		result := s.mustRestore(restore.Options{SkipChecks: []string{first, " " + second}})
		journals, err := restore.Status(s.t.Context(), s.target)
		s.must(err)
		if got := journals.Runs[0].Waivers; !slices.Equal(got, []string{first, second}) || !s.finding(result.Preflight, "groups", "warn", "far off").Waived {
			s.t.Errorf("on record: %v", got)
		}
	})
}

func TestWhatCannotBeSeenIsSkipped(t *testing.T) {
	play(t, sandbox.Spec{Kops: sandbox.KopsProtokube}, func(s *scene) {
		s.Account.Deny("", "ec2:DescribeImages", "autoscaling:DescribeScheduledActions", "iam:*", "sts:*")
		checks := s.mustRestore(restore.Options{}).Preflight
		s.finding(checks, "launch", "skipped", "AMI")
		s.finding(checks, "groups", "skipped", "scheduled actions")
		s.finding(checks, "control-files", "skipped", "protokube")
		s.finding(checks, "contents", "skipped", "could not be read")
	})
}

func TestPreflightWithoutASetOrTheRightToRestore(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.Account.Deny("", "ec2:Create*", "ec2:Delete*")
		s.MustCause("ami-gone")
		checks, err := restore.Preflight(s.t.Context(), s.target, restore.Options{})
		s.must(err)
		s.finding(checks, "set", "skipped", "when a set is chosen")
		s.finding(checks, "permissions", "skipped", "not tried")
		if denied := slices.DeleteFunc(s.Account.Calls(), func(c fakeaws.Call) bool { return c.Error != "UnauthorizedOperation" }); len(denied) > 0 {
			s.t.Errorf("%d calls were denied", len(denied))
		}
		if failed := slices.DeleteFunc(checks, func(c restore.Check) bool { return c.Status != "fail" }); len(failed) != 1 || failed[0].Resource != s.ImageID {
			s.t.Errorf("failed: %+v", failed)
		}
	})
}

func TestThePlanNamesAZoneThatIsDown(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.MustCause("zone-down")
		found := s.finding(s.prepare(restore.Options{}).Summary().Checks, "launch", "warn", "its last launch failed")
		if !strings.Contains(found.Fix, "--leave-out-zone us-east-1c") {
			s.t.Errorf("the fix is %q", found.Fix)
		}
	})
}
