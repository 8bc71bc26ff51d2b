package cloud

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/lists"
)

var wildcards = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// Literal escapes the characters that an EC2 filter reads as wildcards.
func Literal(text string) string { return wildcards.Replace(text) }

// Filter returns an EC2 filter that matches any of values as plain text.
func Filter(name string, values ...string) types.Filter {
	filter := types.Filter{Name: &name}
	for _, value := range values {
		filter.Values = append(filter.Values, Literal(value))
	}
	return filter
}

// Pattern returns an EC2 filter whose value may hold wildcards.
func Pattern(name, pattern string) types.Filter {
	return types.Filter{Name: &name, Values: []string{pattern}}
}

// TagMap returns EC2 tags by key.
func TagMap(list []types.Tag) map[string]string {
	tags := make(map[string]string, len(list))
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}

// TagList returns tags in key order, so that a repeated request is the same request.
func TagList(tags map[string]string) []types.Tag {
	keys := slices.Sorted(maps.Keys(tags))
	return lists.Map(keys, func(key string) types.Tag { return types.Tag{Key: &key, Value: aws.String(tags[key])} })
}

// TagKeys returns tags that name keys whatever their values, for DeleteTags.
// The caller must not pass none: EC2 takes an empty list to mean every tag.
func TagKeys(keys []string) []types.Tag {
	return lists.Map(keys, func(key string) types.Tag { return types.Tag{Key: &key} })
}

// Volumes returns every volume that matches all filters.
func Volumes(ctx context.Context, client *ec2.Client, filters ...types.Filter) ([]types.Volume, error) {
	var volumes []types.Volume
	pages := ec2.NewDescribeVolumesPaginator(client, &ec2.DescribeVolumesInput{Filters: filters, MaxResults: aws.Int32(500)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		volumes = append(volumes, page.Volumes...)
	}
	return volumes, nil
}

// Instances returns every instance that matches all filters.
func Instances(ctx context.Context, client *ec2.Client, filters ...types.Filter) ([]types.Instance, error) {
	var instances []types.Instance
	pages := ec2.NewDescribeInstancesPaginator(client, &ec2.DescribeInstancesInput{Filters: filters, MaxResults: aws.Int32(1000)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, reservation := range page.Reservations {
			instances = append(instances, reservation.Instances...)
		}
	}
	return instances, nil
}

// ChangeTags sets tags on a resource or, with none to set, removes some. With neither it makes no call.
func ChangeTags(ctx context.Context, client *ec2.Client, id string, set map[string]string, remove []string, dryRun bool) (err error) {
	var only *bool
	if dryRun {
		only = &dryRun
	}
	switch {
	case len(set) > 0:
		_, err = client.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: TagList(set), DryRun: only})
	case len(remove) > 0:
		_, err = client.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{id}, Tags: TagKeys(remove), DryRun: only})
	}
	return err
}

// EachSnapshot visits each of the account's own snapshots that match all filters,
// once, holding one page at a time.
func EachSnapshot(ctx context.Context, client *ec2.Client, filters []types.Filter, visit func(types.Snapshot)) error {
	seen := map[string]bool{}
	pages := ec2.NewDescribeSnapshotsPaginator(client, &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: filters, MaxResults: aws.Int32(1000)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, source := range page.Snapshots {
			if id := aws.ToString(source.SnapshotId); !seen[id] {
				seen[id] = true
				visit(source)
			}
		}
	}
	return nil
}

// DeleteSnapshot deletes a snapshot, unless it is gone already.
func DeleteSnapshot(ctx context.Context, client *ec2.Client, id string) error {
	_, err := client.DeleteSnapshot(ctx, &ec2.DeleteSnapshotInput{SnapshotId: &id})
	if NotFound(err) {
		return nil
	}
	return err
}
