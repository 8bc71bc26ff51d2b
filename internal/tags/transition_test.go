package tags_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/tags"
)

const cluster = "k.example.com"

var mark = tags.Mark{Run: "restore-20260102-030405-abcd", Etcd: "main", Member: "a"}

func kopsTags() map[string]string {
	live := tags.Identity(cluster, "main", "a", []string{"c", "a", "b"})
	live[tags.RoleMaster], live[tags.RoleControlPlane] = "1", "1"
	return live
}

func drawLive(t *rapid.T) map[string]string {
	live := kopsTags()
	if rapid.Bool().Draw(t, "before kops 1.26") {
		delete(live, tags.RoleControlPlane)
	}
	for i := range tags.Limit - len(live) - rapid.IntRange(0, tags.Limit-len(live)).Draw(t, "room") {
		live[fmt.Sprint("user-", i)] = rapid.StringN(0, 4, -1).Draw(t, "value")
	}
	return live
}

// A volume is taken through any run of forms, each cut short at any call.
func TestTransitionsAreSafeFromAnyPoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := drawLive(t)
		staged, retired := tags.Staged(live, cluster, "s3://state", mark), tags.Retired(live, cluster, mark)
		have := maps.Clone(rapid.SampledFrom([]map[string]string{live, staged}).Draw(t, "start"))
		for range rapid.IntRange(1, 5).Draw(t, "transitions") {
			want := rapid.SampledFrom([]map[string]string{live, tags.Held(live), retired}).Draw(t, "want")
			changes := tags.Transition(want, live, staged, retired)
			done := rapid.IntRange(0, len(changes)).Draw(t, "calls made")
			for _, change := range changes[:done] {
				if (len(change.Set) == 0) == (len(change.Delete) == 0) {
					t.Fatalf("%+v is not exactly one call", change)
				}
				user := tags.User(have, cluster)
				maps.Copy(have, change.Set)
				maps.DeleteFunc(have, func(key, _ string) bool { return slices.Contains(change.Delete, key) })
				switch {
				case len(have) > tags.Limit:
					t.Fatalf("%d tags", len(have))
				case have[tags.Cluster] != cluster && have[tags.InertCluster] != cluster:
					t.Fatalf("nothing names the cluster: %v", have)
				case len(tags.User(have, cluster)) < len(user):
					t.Fatalf("a user tag went: %+v", change)
				}
			}
			if done == len(changes) && !maps.Equal(have, want) {
				t.Fatalf("ended with %v, want %v", have, want)
			}
		}
	})
}

func TestInertFormsAnswerToNobody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := drawLive(t)
		retired := tags.Retired(live, cluster, mark)
		for _, inert := range []map[string]string{retired, tags.Staged(live, cluster, "s3://state", mark)} {
			if len(tags.Only(inert, func(key string) bool { return tags.IsIdentity(key, cluster) })) > 0 || len(inert) > tags.Limit {
				t.Fatalf("not inert: %v", inert)
			}
		}
		if len(retired) != len(live) || !tags.Mountable(live, cluster) || tags.Mountable(tags.Held(live), cluster) {
			t.Fatalf("live %v, retired %v", live, retired)
		}
	})
}

func TestAFullVolumeWithAnEditedClusterTagKeepsItsOwnerMeanwhile(t *testing.T) {
	live := kopsTags()
	live[tags.Cluster] = "old-" + cluster
	for i := 0; len(live) < tags.Limit; i++ {
		live[fmt.Sprint("user-", i)] = ""
	}
	first := tags.Transition(tags.Retired(live, cluster, mark), live)[0]
	if slices.Contains(first.Delete, tags.OwnerPrefix+cluster) {
		t.Errorf("the first call deletes the only tag that names the cluster: %v", first.Delete)
	}
}
