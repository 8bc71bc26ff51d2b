//go:build e2e

package restore_test

import (
	"context"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/sandbox/moto"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const motoCluster = "moto.example.com"

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// provisionMoto makes in moto what kops makes for three masters.
func provisionMoto(ctx context.Context, cfg aws.Config) {
	compute, files := cloud.EC2(cfg), cloud.S3(cfg)
	got(files.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String("state")}))
	for key, body := range map[string]string{
		"config": "spec:\n  etcdClusters:\n  - name: main\n    etcdMembers: [{name: a}, {name: b}, {name: c}]\n",
		"backups/etcd/main/control/etcd-cluster-created": `{"timestamp":1}`,
	} {
		got(files.PutObject(ctx, &s3.PutObjectInput{Bucket: aws.String("state"), Key: aws.String(motoCluster + "/" + key), Body: strings.NewReader(body)}))
	}
	image := got(compute.RegisterImage(ctx, &ec2.RegisterImageInput{Name: aws.String("ubuntu"), RootDeviceName: aws.String("/dev/sda1")})).ImageId
	template := got(compute.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: aws.String("masters"), LaunchTemplateData: &types.RequestLaunchTemplateData{ImageId: image, InstanceType: "t3.medium"},
	})).LaunchTemplate.LaunchTemplateId
	for _, member := range []string{"a", "b", "c"} {
		zone, owned := cfg.Region+member, map[string]string{"KubernetesCluster": motoCluster, "kubernetes.io/cluster/" + motoCluster: "owned", "k8s.io/role/master": "1"}
		group := &autoscaling.CreateAutoScalingGroupInput{
			AutoScalingGroupName: aws.String("master-" + zone + ".masters." + motoCluster), MinSize: aws.Int32(1), MaxSize: aws.Int32(1), AvailabilityZones: []string{zone},
			LaunchTemplate: &scalingtypes.LaunchTemplateSpecification{LaunchTemplateId: template, Version: aws.String("$Latest")},
		}
		for key, value := range owned {
			group.Tags = append(group.Tags, scalingtypes.Tag{Key: &key, Value: &value, PropagateAtLaunch: aws.Bool(true)})
		}
		got(cloud.AutoScaling(cfg).CreateAutoScalingGroup(ctx, group))
		owned["Name"], owned["k8s.io/etcd/main"], owned["team"] = member+".etcd-main."+motoCluster, member+"/a,b,c", "platform"
		got(compute.CreateVolume(ctx, &ec2.CreateVolumeInput{
			AvailabilityZone: &zone, Size: aws.Int32(20), VolumeType: "gp3", Encrypted: aws.Bool(true),
			TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeVolume, Tags: cloud.TagList(owned)}},
		}))
	}
}

// mount attaches to each running master the free volume that etcd-manager would take.
func mount(ctx context.Context, compute *ec2.Client) {
	running, _ := cloud.Instances(ctx, compute, cloud.Filter("instance-state-name", "running"))
	for _, master := range running {
		free, _ := cloud.Volumes(ctx, compute, cloud.Filter("availability-zone", *master.Placement.AvailabilityZone), cloud.Filter("status", "available"),
			cloud.Filter("tag-key", "k8s.io/etcd/main"), cloud.Filter("tag:kubernetes.io/cluster/"+motoCluster, "owned"))
		if len(free) > 0 {
			_, _ = compute.AttachVolume(ctx, &ec2.AttachVolumeInput{VolumeId: free[0].VolumeId, InstanceId: master.InstanceId, Device: aws.String("/dev/xvdu")})
		}
	}
}

func TestE2ERestoreAndRollBackOnMoto(t *testing.T) {
	ctx := t.Context()
	cluster := volumes.Cluster{Name: motoCluster, AWS: moto.Config(moto.Start(t), "us-east-1"), State: "s3://state"}
	compute := cloud.EC2(cluster.AWS)
	provisionMoto(ctx, cluster.AWS)
	mount(ctx, compute)
	// moto is not safe for concurrent changes, so masters mount only while the run waits for them.
	var mounting sync.Mutex
	cluster.Progress = func(e volumes.Event) {
		if e.Step == "join" && mounting.TryLock() {
			defer mounting.Unlock()
			mount(ctx, compute)
		}
	}
	before, set := got(volumes.List(ctx, cluster)), got(snapshot.Take(ctx, cluster, snapshot.TakeOptions{}))
	options := restore.Options{Set: snapshot.Latest, SkipChecks: []string{"contents"}, Settle: time.Second, Wait: time.Minute, Access: restore.Access{CloudOnly: true}}

	got(got(restore.Prepare(ctx, cluster, options)).Execute(ctx))
	after := got(volumes.List(ctx, cluster))
	for _, snap := range set.Snapshots {
		old, now := before.Live(snap.Member)[0], after.Live(snap.Member)
		if len(now) != 1 || now[0].SnapshotID != snap.SnapshotID || now[0].Instance == "" || now[0].Instance == old.Instance || !maps.Equal(now[0].Tags, old.Tags) {
			t.Errorf("%s has %+v in place of %+v", snap.Member, now, old)
		}
	}

	// No etcd has run on moto's volumes, so a rollback to them has to be insisted on.
	if err := got(restore.PrepareRollback(ctx, cluster, "", options)).Err(); err == nil || !strings.Contains(err.Error(), "blank") {
		t.Errorf("a rollback onto blank volumes gives %v", err)
	}
	options.SkipChecks = append(options.SkipChecks, "old-volumes:main")
	got(got(restore.PrepareRollback(ctx, cluster, "", options)).Execute(ctx))
	after = got(volumes.List(ctx, cluster))
	for _, old := range before.Volumes {
		if now := after.Live(old.Member); len(now) != 1 || now[0].ID != old.ID || now[0].Instance == "" || !maps.Equal(now[0].Tags, old.Tags) {
			t.Errorf("%s has %+v, want %+v back", old.Member, now, old)
		}
	}
	// Only AWS was checked, so the retired volumes are still the way back.
	if deleted := got(got(restore.PreparePrune(ctx, cluster, 0)).Execute(ctx)); len(deleted) != 0 {
		t.Errorf("pruned %v", deleted)
	}
}
