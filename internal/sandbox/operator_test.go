package sandbox_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

// operator works on a cluster by hand, through the SDK.
type operator struct {
	*sandboxtest.Cluster
	t       *testing.T
	ec2     *ec2.Client
	scaling *autoscaling.Client
}

func operate(t *testing.T, c *sandboxtest.Cluster) operator {
	return operator{c, t, ec2.NewFromConfig(c.Config()), autoscaling.NewFromConfig(c.Config())}
}

func modelled(t *testing.T, spec sandbox.Spec, test func(*testing.T, operator)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, operate(t, sandboxtest.New(t, spec))) })
}

func withRealEtcd(t *testing.T, spec sandbox.Spec) operator {
	t.Helper()
	c := realtest.NewWith(t, sandbox.Options{AWS: fakeaws.Settings{ShutdownTime: -1}}, spec)
	c.SetBoot(sandbox.Boot{})
	return operate(t, c)
}

// inBoth runs a test in the model and on real etcd.
func inBoth(t *testing.T, spec sandbox.Spec, test func(*testing.T, operator)) {
	t.Parallel()
	t.Run("model", func(t *testing.T) { modelled(t, spec, test) })
	t.Run("real", func(t *testing.T) { test(t, withRealEtcd(t, spec)) })
}

var mainOnly = sandbox.Spec{Etcd: []string{"main"}}

func (o operator) check(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o operator) eventually(what string, holds func() bool) {
	o.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.t.Fatalf("never: %s; members: %+v", what, o.Members(o.t.Context()))
		}
	}
}

func (o operator) waitFor(state sandbox.MemberState, members ...string) {
	o.t.Helper()
	o.eventually(string(state)+" members are as expected", func() bool { return slices.Equal(o.InState(o.t.Context(), state), members) })
}

// stays fails unless the members are still in the state, in the model ten minutes later.
func (o operator) stays(state sandbox.MemberState, members ...string) {
	o.t.Helper()
	if o.Endpoint() == "" {
		time.Sleep(10 * time.Minute)
	}
	if got := o.InState(o.t.Context(), state); !slices.Equal(got, members) {
		o.t.Fatalf("%s: %v, want %v", state, got, members)
	}
}

func (o operator) wantValue(name, want string) {
	o.t.Helper()
	if got := o.MustGet(name); got != want {
		o.t.Errorf("%s = %q, want %q", name, got, want)
	}
}

// saved is a snapshot and the volume that it was taken of.
type saved struct {
	id string
	of fakeaws.Volume
}

func (o operator) snapshot() []saved {
	o.t.Helper()
	var set []saved
	for _, v := range o.Volumes() {
		out, err := o.ec2.CreateSnapshot(o.t.Context(), &ec2.CreateSnapshotInput{VolumeId: &v.ID})
		o.check(err)
		set = append(set, saved{*out.SnapshotId, v})
	}
	return set
}

func asTags(tags map[string]string) []types.Tag {
	var list []types.Tag
	for key, value := range tags {
		list = append(list, types.Tag{Key: &key, Value: &value})
	}
	return list
}

func (o operator) createVolumes(set []saved) (ids []string) {
	o.t.Helper()
	for _, s := range set {
		out, err := o.ec2.CreateVolume(o.t.Context(), &ec2.CreateVolumeInput{
			SnapshotId: &s.id, AvailabilityZone: &s.of.Zone,
			TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeVolume, Tags: asTags(s.of.Tags)}},
		})
		o.check(err)
		ids = append(ids, *out.VolumeId)
	}
	return ids
}

func (o operator) tag(volumeID, key, value string) {
	o.t.Helper()
	_, err := o.ec2.CreateTags(o.t.Context(), &ec2.CreateTagsInput{Resources: []string{volumeID}, Tags: asTags(map[string]string{key: value})})
	o.check(err)
}

func (o operator) scale(size int32) {
	o.t.Helper()
	for _, g := range o.MasterGroups {
		_, err := o.scaling.UpdateAutoScalingGroup(o.t.Context(), &autoscaling.UpdateAutoScalingGroupInput{
			AutoScalingGroupName: aws.String(g.Name), MinSize: &size, MaxSize: &size,
		})
		o.check(err)
	}
}

// stop scales the masters to zero, completing their hooks, and waits for their volumes.
func (o operator) stop() {
	o.t.Helper()
	o.scale(0)
	o.eventually("the volumes are free", func() bool {
		for _, i := range o.EC2.Instances.All() {
			for _, hook := range i.Waiting {
				_, err := o.scaling.CompleteLifecycleAction(o.t.Context(), &autoscaling.CompleteLifecycleActionInput{
					AutoScalingGroupName: &i.Group, InstanceId: &i.ID, LifecycleHookName: &hook, LifecycleActionResult: aws.String("CONTINUE"),
				})
				o.check(err)
			}
		}
		return !slices.ContainsFunc(o.Volumes(), func(v fakeaws.Volume) bool { return v.State != "available" })
	})
}

// swap stops the masters and replaces the volumes of a set by ones made from it.
func (o operator) swap(set []saved) {
	o.t.Helper()
	o.stop()
	for _, s := range set {
		_, err := o.ec2.DeleteVolume(o.t.Context(), &ec2.DeleteVolumeInput{VolumeId: &s.of.ID})
		o.check(err)
	}
	o.createVolumes(set)
}

func (o operator) held() (ids []string) {
	for _, m := range o.Members(o.t.Context()) {
		ids = append(ids, m.VolumeID)
	}
	return ids
}
