package fakeaws_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

const (
	home = "us-east-1"
	away = "eu-west-1"
	zone = home + "a"
	user = "AKIDUSER"
)

var ctx = context.Background()

// clients call one account, and never retry.
type clients struct {
	ec2     *ec2.Client
	scaling *autoscaling.Client
	s3      *s3.Client
	ebs     *ebs.Client
	iam     *iam.Client
	sts     *sts.Client
	dns     *route53.Client
}

func newClients(cfg aws.Config) clients {
	cfg.RetryMaxAttempts = 1
	return clients{
		ec2.NewFromConfig(cfg), autoscaling.NewFromConfig(cfg), s3.NewFromConfig(cfg), ebs.NewFromConfig(cfg),
		iam.NewFromConfig(cfg), sts.NewFromConfig(cfg), route53.NewFromConfig(cfg),
	}
}

type world struct {
	*testing.T
	*fakeaws.Region
	clients
	account *fakeaws.Account
}

// inWorld runs a test against a fresh account on a fake clock.
func inWorld(t *testing.T, settings fakeaws.Settings, test func(w world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		a := fakeaws.New(settings)
		defer a.Close()
		test(world{t, a.Region(home), newClients(a.Config(user, home)), a})
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// code returns the error code of a call, or "" if it succeeded.
func code[T any](_ T, err error) string {
	if apiErr, ok := errors.AsType[smithy.APIError](err); ok {
		return apiErr.ErrorCode()
	}
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok && reply.HTTPStatusCode() != 0 {
		return "HTTP " + strconv.Itoa(reply.HTTPStatusCode())
	}
	if err != nil {
		return fakeaws.Disconnect
	}
	return ""
}

func (w world) equal(got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("(-want +got)\n%s", diff)
	}
}

func (w world) volume(id string) fakeaws.Volume     { v, _ := w.Volumes.Get(id); return v }
func (w world) snapshot(id string) fakeaws.Snapshot { s, _ := w.Snapshots.Get(id); return s }
func (w world) instance(id string) fakeaws.Instance { i, _ := w.Instances.Get(id); return i }

func (c clients) createVolume(in ec2.CreateVolumeInput) (*ec2.CreateVolumeOutput, error) {
	if in.AvailabilityZone == nil {
		in.AvailabilityZone = new(zone)
	}
	if in.Size == nil && in.SnapshotId == nil {
		in.Size = new(int32(20))
	}
	return c.ec2.CreateVolume(ctx, &in)
}

func (c clients) describeVolume(id string) (*ec2.DescribeVolumesOutput, error) {
	return c.ec2.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{VolumeIds: []string{id}})
}

func (c clients) deleteVolume(id string) (*ec2.DeleteVolumeOutput, error) {
	return c.ec2.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &id})
}

func (c clients) createSnapshot(volumeID string, pairs ...string) (*ec2.CreateSnapshotOutput, error) {
	return c.ec2.CreateSnapshot(ctx, &ec2.CreateSnapshotInput{VolumeId: &volumeID, TagSpecifications: tagSpec("snapshot", pairs...)})
}

func (c clients) deleteSnapshot(id string) (*ec2.DeleteSnapshotOutput, error) {
	return c.ec2.DeleteSnapshot(ctx, &ec2.DeleteSnapshotInput{SnapshotId: &id})
}

func (c clients) createTags(id string, pairs ...string) (*ec2.CreateTagsOutput, error) {
	return c.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: tagList(pairs...)})
}

func (c clients) deleteTags(id string, tags ...types.Tag) (*ec2.DeleteTagsOutput, error) {
	return c.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{id}, Tags: tags})
}

// volumeIDs lists, through every page, the volumes that match.
func (c clients) volumeIDs(filters ...types.Filter) (ids []string) {
	pages := ec2.NewDescribeVolumesPaginator(c.ec2, &ec2.DescribeVolumesInput{Filters: filters, MaxResults: new(int32(5))})
	for pages.HasMorePages() {
		for _, v := range must(pages.NextPage(ctx)).Volumes {
			ids = append(ids, *v.VolumeId)
		}
	}
	return ids
}

func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: values}
}

func tagList(pairs ...string) (tags []types.Tag) {
	for i := 0; i < len(pairs); i += 2 {
		tags = append(tags, types.Tag{Key: &pairs[i], Value: &pairs[i+1]})
	}
	return tags
}

func tagSpec(resource types.ResourceType, pairs ...string) []types.TagSpecification {
	if len(pairs) == 0 {
		return nil
	}
	return []types.TagSpecification{{ResourceType: resource, Tags: tagList(pairs...)}}
}

func tagMap(list []types.Tag) fakeaws.Tags {
	tags := fakeaws.Tags{}
	for _, tag := range list {
		tags[*tag.Key] = *tag.Value
	}
	return tags
}
