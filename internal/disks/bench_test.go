package disks_test

import (
	"testing"

	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// BenchmarkCompare makes the calls of a restore's plan for 5,000 disks, of which 1,000 are in the bin and 500 lost.
func BenchmarkCompare(b *testing.B) {
	const cluster, budget = "big.example.com", 50
	account := fakeaws.New(fakeaws.Settings{})
	defer account.Close()
	region := account.Region("us-east-1")
	ids := make([]string, 5000)
	for i := range ids {
		ids[i] = region.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"KubernetesCluster": cluster, disks.DriverTag: "true"}}).ID
	}
	for i, id := range ids[:1500] {
		if i == 500 {
			region.BinRules.Add(fakeaws.BinRule{})
		}
		region.Volumes.Delete(id)
	}
	cloud := disks.In(account.Config("AKIDBENCH", region.Name), cluster)
	for b.Loop() {
		account.ClearCalls()
		found, err := cloud.Find(b.Context(), ids)
		if err != nil {
			b.Fatal(err)
		}
		places := map[disks.Place]int{}
		for _, d := range found {
			places[d.Place]++
		}
		provisioned, err := cloud.Provisioned(b.Context())
		if err != nil || len(provisioned) != 3500 || places[disks.Present] != 3500 || places[disks.InBin] != 1000 || places[disks.Gone] != 500 {
			b.Fatalf("found %v, and %d by their tags: %v", places, len(provisioned), err)
		}
	}
	calls := len(account.Calls())
	b.ReportMetric(float64(calls), "calls")
	if calls > budget {
		b.Errorf("%d calls, of a budget of %d", calls, budget)
	}
}
