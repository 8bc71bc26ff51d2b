package fakeaws_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func TestDeleteTags(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		id := w.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"a": "1", "b": "2", "c": "", "d": "4", "aws:x": "y"}}).ID
		must(w.deleteTags(id, tagList("a", "", "b", "other", "absent", "")...))
		w.equal(len(w.volume(id).Tags), 5)
		must(w.deleteTags(id, append(tagList("b", "2", "c", ""), types.Tag{Key: new("a")})...))
		w.equal(w.volume(id).Tags, fakeaws.Tags{"d": "4", "aws:x": "y"})
		w.equal(code(w.deleteTags(id, types.Tag{Key: new("aws:x")})), "InvalidParameterValue")
		must(w.deleteTags(id))
		w.equal(w.volume(id).Tags, fakeaws.Tags{"aws:x": "y"})
	})
}

func TestCreateTagsLimits(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		id := w.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"aws:x": "does not count"}}).ID
		w.equal(code(w.createTags(id, strings.Repeat("é", 128), strings.Repeat("é", 256))), "")
		w.equal(code(w.createTags(id, strings.Repeat("k", 129), "")), "InvalidParameterValue")
		w.equal(code(w.createTags(id, "k", strings.Repeat("v", 257))), "InvalidParameterValue")
		w.equal(code(w.createTags(id, "k", "1", "k", "2")), "InvalidParameterValue")
		w.equal(code(w.createTags("vol-1", "k", "")), "InvalidVolume.NotFound")
		for i := range 49 {
			must(w.createTags(id, strconv.Itoa(i), ""))
		}
		w.equal(code(w.createTags(id, "0", "replaced", "one too many", "")), "TagLimitExceeded")
		w.equal(w.volume(id).Tags["0"], "")
		w.equal(code(w.createTags(id, "0", "replaced")), "")
	})
}

func TestFilters(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		for id, tags := range map[string]fakeaws.Tags{
			"vol-a": {"name": "prod", "etcd/main": ""}, "vol-b": {"name": "prod2"}, "vol-c": {"name": "prod*"}, "vol-d": {"Name": "prod"},
		} {
			w.Volumes.Add(fakeaws.Volume{ID: id, Tags: tags})
		}
		matching := func(filters ...types.Filter) string {
			return strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(w.volumeIDs(filters...))), ""), "vol-", "")
		}
		w.equal(matching(filter("tag:name", "prod")), "a")
		w.equal(matching(filter("tag:name", "prod*")), "abc")
		w.equal(matching(filter("tag:name", "prod?")), "abc")
		w.equal(matching(filter("tag:name", `prod\*`)), "c")
		w.equal(matching(filter("tag:etcd/main", "")), "a")
		w.equal(matching(filter("tag-key", "etcd/*", "Name")), "ad")
		w.equal(matching(filter("tag-key", "name"), filter("tag-key", "etcd/main")), "a")
		w.equal(matching(filter("volume-id", "vol-b", "vol-gone"), filter("status", "available")), "b")
	})
}

func TestDescribeRefusals(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		id := w.Volumes.Add(fakeaws.Volume{}).ID
		describe := func(in ec2.DescribeVolumesInput) string { return code(w.ec2.DescribeVolumes(ctx, &in)) }
		w.equal(describe(ec2.DescribeVolumesInput{Filters: []types.Filter{filter("colour", "red")}}), "InvalidParameterValue")
		w.equal(describe(ec2.DescribeVolumesInput{Filters: []types.Filter{filter("status", make([]string, 201)...)}}), "FilterLimitExceeded")
		w.equal(describe(ec2.DescribeVolumesInput{VolumeIds: []string{id, "vol-1"}}), "InvalidVolume.NotFound")
		w.equal(describe(ec2.DescribeVolumesInput{VolumeIds: []string{"disk"}}), "InvalidVolumeID.Malformed")
		w.equal(describe(ec2.DescribeVolumesInput{VolumeIds: []string{id}, MaxResults: n(5)}), "InvalidParameterCombination")
		w.equal(describe(ec2.DescribeVolumesInput{MaxResults: n(4)}), "InvalidParameterValue")
		w.equal(describe(ec2.DescribeVolumesInput{NextToken: new("17")}), "InvalidPaginationToken")
		w.equal(code(w.ec2.DescribeVpcs(ctx, nil)), "InvalidAction")
	})
}

func TestPagesSurviveDeletion(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		for range 12 {
			w.Volumes.Add(fakeaws.Volume{})
		}
		var sizes []int
		pages := ec2.NewDescribeVolumesPaginator(w.ec2, &ec2.DescribeVolumesInput{MaxResults: n(5)})
		for pages.HasMorePages() {
			volumes := must(pages.NextPage(ctx)).Volumes
			sizes = append(sizes, len(volumes))
			for _, v := range volumes {
				must(w.deleteVolume(*v.VolumeId))
			}
		}
		w.equal(sizes, []int{5, 5, 2})
	})
}
