package volumetags_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
)

const cluster = "k.example.com"

var mark = volumetags.Mark{Run: "restore-20260102-030405-abcd", Etcd: "main", Member: "a"}

func kopsTags() map[string]string {
	live := volumetags.Identity(cluster, "main", "a", []string{"c", "a", "b"})
	live[volumetags.RoleMaster], live[volumetags.RoleControlPlane] = "1", "1"
	return live
}

func drawLive(t *rapid.T) map[string]string {
	live := kopsTags()
	if rapid.Bool().Draw(t, "before kops 1.26") {
		delete(live, volumetags.RoleControlPlane)
	}
	for i := range volumetags.Limit - len(live) - rapid.IntRange(0, volumetags.Limit-len(live)).Draw(t, "room") {
		live[fmt.Sprint("user-", i)] = rapid.StringN(0, 4, -1).Draw(t, "value")
	}
	return live
}

// A volume is taken through any run of forms, each cut short at any call.
func TestTransitionsAreSafeFromAnyPoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := drawLive(t)
		staged, retired := volumetags.Staged(live, cluster, "s3://state", mark), volumetags.Retired(live, cluster, mark)
		have := maps.Clone(rapid.SampledFrom([]map[string]string{live, staged}).Draw(t, "start"))
		for range rapid.IntRange(1, 5).Draw(t, "transitions") {
			want := rapid.SampledFrom([]map[string]string{live, volumetags.Held(live), retired}).Draw(t, "want")
			changes := volumetags.Transition(want, live, staged, retired)
			done := rapid.IntRange(0, len(changes)).Draw(t, "calls made")
			for _, change := range changes[:done] {
				if (len(change.Set) == 0) == (len(change.Delete) == 0) {
					t.Fatalf("%+v is not exactly one call", change)
				}
				user := volumetags.User(have, cluster)
				maps.Copy(have, change.Set)
				maps.DeleteFunc(have, func(key, _ string) bool { return slices.Contains(change.Delete, key) })
				switch {
				case len(have) > volumetags.Limit:
					t.Fatalf("%d tags", len(have))
				case have[volumetags.Cluster] != cluster && have[volumetags.InertCluster] != cluster:
					t.Fatalf("nothing names the cluster: %v", have)
				case len(volumetags.User(have, cluster)) < len(user):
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
		retired := volumetags.Retired(live, cluster, mark)
		for _, inert := range []map[string]string{retired, volumetags.Staged(live, cluster, "s3://state", mark)} {
			if len(volumetags.Only(inert, func(key string) bool { return volumetags.IsIdentity(key, cluster) })) > 0 || len(inert) > volumetags.Limit {
				t.Fatalf("not inert: %v", inert)
			}
		}
		if len(retired) != len(live) || !volumetags.Mountable(live, cluster) || volumetags.Mountable(volumetags.Held(live), cluster) {
			t.Fatalf("live %v, retired %v", live, retired)
		}
	})
}

func TestAFullVolumeWithAnEditedClusterTagKeepsItsOwnerMeanwhile(t *testing.T) {
	live := kopsTags()
	live[volumetags.Cluster] = "old-" + cluster
	for i := 0; len(live) < volumetags.Limit; i++ {
		live[fmt.Sprint("user-", i)] = ""
	}
	first := volumetags.Transition(volumetags.Retired(live, cluster, mark), live)[0]
	if slices.Contains(first.Delete, volumetags.OwnerPrefix+cluster) {
		t.Errorf("the first call deletes the only tag that names the cluster: %v", first.Delete)
	}
}
