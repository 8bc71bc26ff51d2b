package fakeaws_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

var masters = new("masters")

// addMasters adds a group of one, with everything that it launches from.
func (w world) addMasters(hooks ...fakeaws.Hook) (instanceID string) {
	w.Images.Add(fakeaws.Image{ID: "ami-1"})
	w.KeyPairs.Add(fakeaws.KeyPair{Name: "ssh"})
	w.SecurityGroups.Add(fakeaws.SecurityGroup{ID: "sg-1", VPC: "vpc-1"})
	w.Subnets.Add(fakeaws.Subnet{ID: "subnet-1", VPC: "vpc-1"})
	w.account.Profiles.Add(fakeaws.Profile{Name: "master", Roles: []string{"role"}})
	w.Templates.Add(fakeaws.Template{ID: "lt-1", Name: "masters", Versions: []fakeaws.Launch{{
		ImageID: "ami-1", KeyName: "ssh", Profile: "master", SecurityGroups: []string{"sg-1"}, GroupsOnInterface: true,
	}}})
	w.Groups.Add(fakeaws.Group{
		Name: *masters, Min: 1, Max: 1, Desired: 1, Subnets: []string{"subnet-1"}, Hooks: hooks,
		Template: fakeaws.TemplateRef{ID: "lt-1", Version: "$Latest"}, Tags: fakeaws.Tags{"role": "master"},
	})
	return w.Instances.All()[0].ID
}

func (c clients) resize(least, most, desired *int32) string {
	return code(c.scaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: masters, MinSize: least, MaxSize: most, DesiredCapacity: desired,
	}))
}

func (c clients) group() types.AutoScalingGroup {
	in := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{*masters}}
	return must(c.scaling.DescribeAutoScalingGroups(ctx, in)).AutoScalingGroups[0]
}

func (c clients) activities(filters ...types.Filter) []types.Activity {
	in := &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: masters, Filters: filters}
	return must(c.scaling.DescribeScalingActivities(ctx, in)).Activities
}

func (c clients) complete(instanceID, hook string) string {
	return code(c.scaling.CompleteLifecycleAction(ctx, &autoscaling.CompleteLifecycleActionInput{
		AutoScalingGroupName: masters, InstanceId: &instanceID, LifecycleHookName: &hook, LifecycleActionResult: new("CONTINUE"),
	}))
}

func TestGroupLaunchesAndReplaces(t *testing.T) {
	inWorld(t, fakeaws.Settings{BootTime: time.Minute}, func(w world) {
		id := w.addMasters()
		w.equal(w.group().Instances[0].LifecycleState, types.LifecycleStatePending)
		pass(time.Minute)
		i := w.instance(id)
		w.equal([]string{i.State, i.Lifecycle, i.Zone, i.ImageID, i.Tags["role"]}, []string{"running", "InService", zone, "ami-1", "master"})
		w.Terminate(id)
		pass(time.Hour)
		all := w.Instances.All()
		w.equal([]any{len(all), all[0].State, all[0].ID != id}, []any{1, "running", true})
	})
}

func TestGroupCountsInstancesAddedBeforeIt(t *testing.T) {
	inWorld(t, fakeaws.Settings{NewAddress: func() string { return "127.0.0.2" }}, func(w world) {
		i := w.Instances.Add(fakeaws.Instance{Group: *masters})
		w.Groups.Add(fakeaws.Group{Name: *masters, Max: 1, Desired: 1})
		w.equal(w.Instances.All(), []fakeaws.Instance{i})
		w.equal(i.PrivateIP, "127.0.0.2")
	})
}

func TestUpdateGroupSizes(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.equal(w.resize(n(0), nil, nil), "ValidationError")
		w.addMasters()
		w.equal(w.resize(nil, nil, n(0)), "ValidationError")
		w.equal(w.resize(n(2), nil, nil), "ValidationError")
		w.equal(w.resize(n(3), n(5), nil), "")
		w.equal([]any{*w.group().DesiredCapacity, len(w.group().Instances)}, []any{int32(3), 3})
		w.equal(w.resize(n(0), n(0), nil), "")
		w.equal([]any{*w.group().DesiredCapacity, len(w.group().Instances)}, []any{int32(0), 0})
	})
}

func TestEveryHookMustCompleteOrTimeOut(t *testing.T) {
	inWorld(t, fakeaws.Settings{ShutdownTime: time.Minute}, func(w world) {
		id := w.addMasters(fakeaws.Hook{Name: "kops", Timeout: 5 * time.Minute}, fakeaws.Hook{Name: "other"}, fakeaws.Hook{Name: "up", Launching: true})
		hooks := must(w.scaling.DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: masters})).LifecycleHooks
		w.equal([]any{len(hooks), *hooks[0].HeartbeatTimeout, *hooks[0].LifecycleTransition}, []any{3, int32(300), "autoscaling:EC2_INSTANCE_TERMINATING"})
		w.equal(w.complete(id, "other"), "ValidationError")
		w.resize(n(0), n(0), n(0))
		w.equal(w.complete(id, "other"), "")
		pass(5*time.Minute - 1)
		w.equal([]any{w.instance(id).State, w.group().Instances[0].LifecycleState}, []any{"running", types.LifecycleStateTerminatingWait})
		pass(1)
		w.equal(w.instance(id).State, "shutting-down")
		pass(time.Minute)
		w.equal([]any{w.instance(id).State, len(w.group().Instances)}, []any{"terminated", 0})
	})
}

func TestStopIsToldAfterStartAndBeforeVolumesDetach(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		kept, lost, stuck := w.Volumes.Add(fakeaws.Volume{}).ID, w.Volumes.Add(fakeaws.Volume{}).ID, w.Volumes.Add(fakeaws.Volume{}).ID
		var seen []string
		w.account.Configure(func(s *fakeaws.Settings) {
			s.OnStart = func(i fakeaws.Instance) {
				for _, id := range []string{kept, lost, stuck} {
					w.equal(w.Attach(id, i.ID, id), nil)
				}
				w.Volumes.Edit(lost, func(v *fakeaws.Volume) { v.Attachment.DeleteOnTermination = true })
				w.Volumes.Edit(stuck, func(v *fakeaws.Volume) { v.Attachment.Stuck = true })
				time.Sleep(time.Minute)
				seen = append(seen, "started")
			}
			s.OnStop = func(fakeaws.Instance) { seen = append(seen, "stopped with the volume "+w.volume(kept).State) }
		})
		w.addMasters()
		pass(time.Second)
		w.resize(n(0), n(0), n(0))
		pass(time.Minute)
		w.equal(seen, []string{"started", "stopped with the volume in-use"})
		w.equal([]string{w.volume(kept).State, w.volume(lost).State, w.volume(stuck).State}, []string{"available", "", "in-use"})
	})
}

func TestLaunchFailuresShowAsActivities(t *testing.T) {
	for fragment, damage := range map[string]func(world){
		"image id":       func(w world) { w.Images.Edit("ami-1", func(i *fakeaws.Image) { i.State = "deregistered" }) },
		"key pair":       func(w world) { w.KeyPairs.Delete("ssh") },
		"security group": func(w world) { w.SecurityGroups.Delete("sg-1") },
		"Profile":        func(w world) { w.account.Profiles.Delete("master") },
		"template":       func(w world) { w.Templates.Delete("lt-1") },
		"subnet ID":      func(w world) { w.Subnets.Delete("subnet-1") },
		"free addresses": func(w world) { w.Subnets.Edit("subnet-1", func(s *fakeaws.Subnet) { s.Full = true }) },
		"sufficient":     func(w world) { w.Zones.Edit(zone, func(z *fakeaws.Zone) { z.Down = true }) },
	} {
		inWorld(t, fakeaws.Settings{}, func(w world) {
			id := w.addMasters()
			damage(w)
			w.Terminate(id)
			pass(time.Minute)
			failed := w.activities(types.Filter{Name: new("Status"), Values: []string{"Failed"}})
			if len(failed) != 3 || !strings.Contains(*failed[0].StatusMessage, fragment) || !failed[0].StartTime.Equal(time.Now()) {
				w.Errorf("%s: want three failures, newest first, got %d: %+v", fragment, len(failed), failed)
			}
			w.equal(len(w.group().Instances), 0)
		})
	}
}

func TestLaunchSucceedsOnceTheZoneIsBack(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.Zones.Edit(zone, func(z *fakeaws.Zone) { z.Down = true })
		w.Groups.Add(fakeaws.Group{Name: *masters, Max: 1, Desired: 1})
		w.equal(len(w.group().Instances), 0)
		w.Zones.Edit(zone, func(z *fakeaws.Zone) { z.Down = false })
		w.equal(len(w.group().Instances), 1)
	})
}

func TestWhatKeepsAnInstanceFromScaleIn(t *testing.T) {
	for name, hold := range map[string]func(w world, id string){
		"protected": func(w world, id string) { w.Instances.Edit(id, func(i *fakeaws.Instance) { i.Protected = true }) },
		"standby":   func(w world, id string) { w.Instances.Edit(id, func(i *fakeaws.Instance) { i.Lifecycle = "Standby" }) },
		"suspended": func(w world, _ string) {
			w.Groups.Edit(*masters, func(g *fakeaws.Group) { g.Suspended = []string{"Terminate"} })
		},
	} {
		inWorld(t, fakeaws.Settings{}, func(w world) {
			id := w.addMasters()
			hold(w, id)
			w.resize(n(0), n(0), n(0))
			pass(time.Hour)
			g := w.group()
			shown := map[string]bool{
				"protected": *g.Instances[0].ProtectedFromScaleIn,
				"standby":   g.Instances[0].LifecycleState == types.LifecycleStateStandby,
				"suspended": len(g.SuspendedProcesses) == 1,
			}
			w.equal([]any{name, w.instance(id).State, shown[name]}, []any{name, "running", true})
		})
	}
}

func TestGroupFiltersHaveNoWildcardsAndPagesHoldFifty(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		for i := range 120 {
			w.Groups.Add(fakeaws.Group{Tags: fakeaws.Tags{"parity": strconv.Itoa(i % 2)}})
		}
		sizes := func(value string) (sizes []int) {
			in := &autoscaling.DescribeAutoScalingGroupsInput{Filters: []types.Filter{{Name: new("tag:parity"), Values: []string{value}}}}
			for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(w.scaling, in); pages.HasMorePages(); {
				sizes = append(sizes, len(must(pages.NextPage(ctx)).AutoScalingGroups))
			}
			return sizes
		}
		w.equal(sizes("1"), []int{50, 10})
		w.equal(sizes("*"), []int{0})
	})
}

func TestMixedPolicyLaunchesItsOverride(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.addMasters()
		w.Images.Add(fakeaws.Image{ID: "ami-2"})
		w.Groups.Edit(*masters, func(g *fakeaws.Group) {
			g.Mixed, g.Overrides, g.Desired = true, []fakeaws.Override{{InstanceType: "m5.large", ImageID: "ami-2"}}, 2
		})
		g := w.group()
		policy := g.MixedInstancesPolicy.LaunchTemplate
		w.equal([]any{g.LaunchTemplate == nil, *policy.LaunchTemplateSpecification.LaunchTemplateName, *policy.Overrides[0].ImageId}, []any{true, "masters", "ami-2"})
		w.equal(w.Instances.All()[1].ImageID, "ami-2")
	})
}

func TestListsOfAGroup(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.LaunchConfigurations.Add(fakeaws.LaunchConfiguration{Name: "old", Launch: fakeaws.Launch{ImageID: "ami-1"}})
		w.Groups.Add(fakeaws.Group{
			Name: *masters, LaunchConfiguration: "old", Refreshes: []fakeaws.Refresh{{ID: "r", Status: "InProgress"}},
			Scheduled: []fakeaws.ScheduledAction{{Name: "nightly", Recurrence: "0 0 * * *"}},
		})
		configurations := must(w.scaling.DescribeLaunchConfigurations(ctx, &autoscaling.DescribeLaunchConfigurationsInput{
			LaunchConfigurationNames: []string{*w.group().LaunchConfigurationName},
		}))
		w.equal(*configurations.LaunchConfigurations[0].ImageId, "ami-1")
		refreshes := must(w.scaling.DescribeInstanceRefreshes(ctx, &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: masters}))
		w.equal(refreshes.InstanceRefreshes[0].Status, types.InstanceRefreshStatusInProgress)
		scheduled := must(w.scaling.DescribeScheduledActions(ctx, &autoscaling.DescribeScheduledActionsInput{AutoScalingGroupName: masters}))
		w.equal(*scheduled.ScheduledUpdateGroupActions[0].Recurrence, "0 0 * * *")
	})
}
