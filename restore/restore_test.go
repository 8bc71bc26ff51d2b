package restore_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

var shapes = map[string]sandbox.Spec{
	"ordinary":             {Tags: map[string]string{"team": "a b*?,=/", "empty": ""}},
	"one master":           {Masters: 1},
	"five in two zones":    {Masters: 5, Zones: 2},
	"three in one zone":    {Zones: 1, Members: []string{"1", "2", "3"}},
	"four etcd clusters":   {Etcd: []string{"main", "events", "cilium", "leases"}},
	"protokube":            {Kops: sandbox.KopsProtokube},
	"master role only":     {Kops: sandbox.KopsMaster},
	"launch configuration": {Kops: "1.18.3", Launcher: sandbox.LaunchConfiguration},
	"mixed instances":      {Launcher: sandbox.MixedInstances},
	"gp2":                  {VolumeType: "gp2"},
	"tuned gp3":            {Iops: 6000, Throughput: 500},
	"io2 with a key":       {VolumeType: "io2", Iops: 4000, KMS: true},
	"fifty tags":           {FillTags: true},
}

func TestRestoreAndRollBack(t *testing.T) {
	for name, spec := range shapes {
		t.Run(name, func(t *testing.T) {
			play(t, spec, func(s *scene) {
				if result := s.mustRestore(restore.Options{}); result.State != "verified" {
					s.t.Errorf("state %s", result.State)
				}
				s.replacedAlike()
				s.mustRollBack("")
				s.holds("later")
				for member, v := range s.live() {
					if old := s.old[member]; v.ID != old.ID || !maps.Equal(v.Tags, old.Tags) {
						s.t.Errorf("%s is back on %s with %v, want %s with %v", member, v.ID, v.Tags, old.ID, old.Tags)
					}
				}
			})
		})
	}
}

func TestRestoreWithEveryVolumeAndTheManifestGone(t *testing.T) {
	for name, spec := range shapes {
		if spec.FillTags { // a snapshot has no room for them all; see the next test
			continue
		}
		t.Run(name, func(t *testing.T) {
			play(t, spec, func(s *scene) {
				s.lose(s.everyMember()...)
				s.deleteManifests()
				s.mustRestore(restore.Options{Set: "latest"})
				s.replacedAlike()
				_, err := s.rollback("")
				s.fails(err, volumes.ErrRefused, "has its old volume for only 0")
			})
		})
	}
}

func TestTheManifestKeepsFiftyTags(t *testing.T) {
	play(t, sandbox.Spec{FillTags: true}, func(s *scene) {
		s.lose(s.everyMember()...)
		s.mustRestore(restore.Options{})
		s.replacedAlike()
	})
}

func TestRestoreCuresDisasters(t *testing.T) {
	for _, disaster := range []string{"keys-deleted", "quorum-lost", "blank-volumes", "mixed-volumes", "terraform-recreated"} {
		t.Run(disaster, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				s.MustCause(disaster)
				s.mustRestore(restore.Options{})
				s.replacedAlike()
			})
		})
	}
}

func TestRestoreWithTwoOfThreeVolumesGone(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.lose("main/a", "main/c", "events/a", "events/c")
		s.mustRestore(restore.Options{})
		s.replacedAlike()
	})
}

func TestDuplicatesAreRetiredAndStaySoAfterRollback(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		old := s.old["main/b"]
		twin := s.EC2.Volumes.Add(fakeaws.Volume{Zone: old.Zone, Tags: old.Tags})
		named := s.EC2.Volumes.Add(fakeaws.Volume{Zone: old.Zone, Tags: fakeaws.Tags{"Name": old.Tags["Name"], "KubernetesCluster": s.Name}})
		s.Prefer(twin.ID)
		result := s.mustRestore(restore.Options{})
		if !slices.Contains(result.Retires, twin.ID) || !slices.Contains(result.Retires, named.ID) {
			s.t.Errorf("retired %v, want %s and %s too", result.Retires, twin.ID, named.ID)
		}
		s.mustRollBack("")
		s.holds("later")
		if got := s.live()["main/b"].ID; got != old.ID {
			s.t.Errorf("main/b is back on %s, want %s, which was attached", got, old.ID)
		}
	})
}

func TestPartialSet(t *testing.T) {
	for name, oldVolumeGone := range map[string]bool{"old volume there": false, "old volume gone": true} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				s.EC2.Snapshots.Delete(s.snapshotOf("main/c"))
				if oldVolumeGone {
					s.lose("main/c")
					s.deleteManifests()
				}
				_, err := restore.Prepare(s.t.Context(), s.target, s.options(restore.Options{Set: "latest"}))
				s.fails(err, volumes.ErrRefused, "is fit to be latest")
				s.finding(s.prepare(restore.Options{}).Summary().Checks, "set", "warn", "main/c gets a blank volume")
				s.mustRestore(restore.Options{})
				s.replacedAlike()
				if from := s.live()["main/c"].SnapshotID; from != "" {
					s.t.Errorf("main/c was made from %s, want a blank", from)
				}
			})
		})
	}
}

func TestAnOldEtcdManagerNeedsHelpWithABlankMember(t *testing.T) {
	play(t, sandbox.Spec{Kops: sandbox.KopsMaster}, func(s *scene) {
		checks := s.prepare(restore.Options{LeaveOut: []string{" events/b"}}).Summary().Checks
		if fix := s.finding(checks, "set", "warn", "events/b").Fix; !strings.Contains(fix, "etcd-events-b") || !strings.Contains(fix, "member remove") {
			s.t.Errorf("fix: %s", fix)
		}
	})
}

func TestGroupsAlreadyAtZero(t *testing.T) {
	t.Run("the manifest knows their size", func(t *testing.T) {
		play(t, sandbox.Spec{}, func(s *scene) {
			s.scaleToZero()
			s.mustRestore(restore.Options{})
		})
	})
	t.Run("nothing does", func(t *testing.T) {
		play(t, sandbox.Spec{}, func(s *scene) {
			s.scaleToZero()
			s.deleteManifests()
			_, err := s.restore(restore.Options{SkipChecks: []string{"groups"}})
			s.fails(err, volumes.ErrRefused, "no earlier size")
			s.mustRestore(restore.Options{MastersPerGroup: 1})
		})
	})
}

func TestASetOlderThanTheRoleTags(t *testing.T) {
	play(t, sandbox.Spec{Kops: sandbox.KopsMaster, EtcdVersion: "3.5.4"}, func(s *scene) {
		s.must(s.Upgrade(sandbox.KopsControlPlane, ""))
		s.old = s.live()
		s.lose(s.everyMember()...)
		s.mustRestore(restore.Options{})
		s.replacedAlike()
	})
}

func TestAVolumeIsNeverSmallerThanItsSnapshotOrItsPredecessor(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.EC2.Volumes.Edit(s.old["main/a"].ID, func(v *fakeaws.Volume) { v.Size = 8 })
		s.EC2.Volumes.Edit(s.old["main/b"].ID, func(v *fakeaws.Volume) { v.Size = 50 })
		s.mustRestore(restore.Options{})
		if a, b := s.live()["main/a"].Size, s.live()["main/b"].Size; a != 20 || b != 50 {
			s.t.Errorf("sizes %d and %d, want 20 and 50", a, b)
		}
	})
}

func TestInitializationRate(t *testing.T) {
	for name, want := range map[string]int32{"granted": 200, "refused": 0} {
		t.Run(name, func(t *testing.T) {
			play(t, sandbox.Spec{}, func(s *scene) {
				s.Account.Configure(func(settings *fakeaws.Settings) { settings.RefuseInitializationRate = want == 0 })
				s.mustRestore(restore.Options{InitializationRate: 200})
				for member, v := range s.live() {
					if v.InitializationRate != want {
						s.t.Errorf("%s has rate %d, want %d", member, v.InitializationRate, want)
					}
				}
				if want == 0 {
					s.warned("refused initialization rate")
				}
			})
		})
	}
}

func TestNeighboursAreNeverTouched(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		for _, name := range []string{"x." + s.Name, "x" + s.Name, s.Name + ".au"} {
			neighbour := s.Neighbour(sandbox.Spec{Name: name, Masters: 1})
			volumesBefore, masters := neighbour.Volumes(), neighbour.Instances(neighbour.MasterGroups[0])
			defer func() {
				if diff := cmp.Diff(volumesBefore, neighbour.Volumes()) + cmp.Diff(masters, neighbour.Instances(neighbour.MasterGroups[0])); diff != "" {
					s.t.Errorf("%s changed: %s", name, diff)
				}
			}()
		}
		s.mustRestore(restore.Options{})
		s.mustRollBack("")
		plan, err := restore.PreparePrune(s.t.Context(), s.target, 0)
		s.must(err)
		_, err = plan.Execute(s.t.Context())
		s.must(err)
	})
}

func TestRepeatingIsRefusedOnceTheRunsVolumesAreGone(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.mustRestore(restore.Options{})
		s.MustCause("blank-volumes")
		_, err := restore.Prepare(s.t.Context(), s.target, s.options(restore.Options{}))
		s.fails(err, volumes.ErrRefused, "has lost volume")
		s.mustRestore(restore.Options{Again: true})
	})
}

func TestRepeatingOnlyVerifies(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		first := s.mustRestore(restore.Options{Set: "latest"})
		s.rollWorkers()
		s.MustPut("data", "since")
		s.Account.ClearCalls()
		for _, set := range []string{"latest", s.set.ID} {
			again, err := s.restore(restore.Options{Set: set})
			s.must(err)
			if again.ID != first.ID || len(again.Checks) == 0 || len(s.changes()) > 0 {
				s.t.Errorf("repeating gave %s with %d checks and changes %v", again.ID, len(again.Checks), s.changes())
			}
		}
		s.holds("since")
		s.mustRestore(restore.Options{Again: true})

		rollback := s.mustRollBack("")
		s.holds("since")
		s.rollWorkers()
		s.Account.ClearCalls()
		if again := s.mustRollBack(""); again.ID != rollback.ID || len(s.changes()) > 0 {
			s.t.Errorf("repeating the rollback gave %s and changes %v", again.ID, s.changes())
		}
		s.mustRollBack(first.ID)
		s.holds("later")
		s.mustRollBack(rollback.ID)
		s.holds("saved")
	})
}

func TestAStalePlanIsRefused(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		stale := s.prepare(restore.Options{})
		s.mustRestore(restore.Options{})
		_, err := stale.Execute(s.t.Context())
		s.fails(err, volumes.ErrRefused, "since this plan was made")
		s.holds("saved")
	})
}

func TestThePlanSaysWhatToWeigh(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		time.Sleep(3 * time.Hour)
		s.Account.PutObject(sandbox.Bucket, s.Name+"/backups/etcd/main/"+time.Now().UTC().Format(time.RFC3339)+"-000007/_etcd_backup.meta", []byte("{}"))
		image := s.EC2.Images.Add(fakeaws.Image{Name: "newer"})
		group, _ := s.EC2.Groups.Get(s.MasterGroups[0].Name)
		s.EC2.Templates.Edit(group.Template.ID, func(template *fakeaws.Template) {
			next := template.Versions[len(template.Versions)-1]
			next.ImageID = image.ID
			template.Versions = append(template.Versions, next)
		})
		s.Account.ClearCalls()
		summary := s.prepare(restore.Options{}).Summary()
		notes := strings.Join(append(summary.Notes, summary.Loses), "\n")
		for _, want := range []string{"the last 3h", "etcd-manager holds a backup that is 3h newer", "healthy quorum", "is now " + image.ID, "Pause kops and Terraform"} {
			if !strings.Contains(notes, want) {
				s.t.Errorf("the notes lack %q:\n%s", want, notes)
			}
		}
		if changes := s.changes(); len(changes) > 0 {
			s.t.Errorf("planning changed something: %v", changes)
		}
	})
}

func TestTheHandOverHasRealIDs(t *testing.T) {
	play(t, sandbox.Spec{Members: []string{"1", "2", "3"}}, func(s *scene) {
		result := s.mustRestore(restore.Options{})
		var commands []string
		for _, task := range result.Tasks {
			commands = append(commands, task.Commands...)
		}
		target := " --name sandbox.example.com --state s3://kops-state"
		for _, want := range []string{
			"kops rolling-update cluster" + target + " --instance-group-roles node --force --yes",
			"terraform state rm aws_ebs_volume.ebs-2-etcd-main-sandbox-example-com",
			"terraform import aws_ebs_volume.ebs-2-etcd-main-sandbox-example-com " + s.live()["main/2"].ID,
			"lifeboat rollback --to " + result.ID + target + " --region us-east-1",
			"lifeboat volumes prune" + target + " --region us-east-1",
			"lifeboat unpin " + s.set.ID + target + " --region us-east-1",
		} {
			if !slices.Contains(commands, want) {
				s.t.Errorf("no command is %q:\n%s", want, strings.Join(commands, "\n"))
			}
		}
	})
}
