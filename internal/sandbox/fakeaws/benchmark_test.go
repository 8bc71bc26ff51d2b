package fakeaws_test

import (
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func BenchmarkListSnapshots(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			a := fakeaws.New(fakeaws.Settings{NoLog: true})
			defer a.Close()
			for range count {
				a.Region(home).Snapshots.Add(fakeaws.Snapshot{Tags: fakeaws.Tags{"cluster": "prod"}})
			}
			c := newClients(a.Config(user, home))
			in := &ec2.DescribeSnapshotsInput{MaxResults: n(100), Filters: []types.Filter{filter("tag:cluster", "prod")}}
			for b.Loop() {
				for pages := ec2.NewDescribeSnapshotsPaginator(c.ec2, in); pages.HasMorePages(); {
					must(pages.NextPage(ctx))
				}
			}
		})
	}
}

func BenchmarkCall(b *testing.B) {
	a := fakeaws.New(fakeaws.Settings{NoLog: true})
	defer a.Close()
	c, id := newClients(a.Config(user, home)), a.Region(home).Volumes.Add(fakeaws.Volume{}).ID
	for b.Loop() {
		must(c.describeVolume(id))
	}
}
