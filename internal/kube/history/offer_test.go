package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/history"
)

// put writes an object under /registry/, as a manager, so many minutes after 14:00.
func put(key, manager string, minute int) *pb.InternalRaftRequest {
	return disktest.Put("/registry/"+key, fmt.Sprintf(`{"metadata": {"name": "x", "creationTimestamp": "2026-01-02T14:00:00Z", "managedFields": `+
		`[{"manager": %q, "operation": "Update", "time": "2026-01-02T14:%02d:00Z"}]}, "data": {"by": "%[1]s %[2]d"}}`, manager, minute))
}

func remove(key string) *pb.InternalRaftRequest {
	return &pb.InternalRaftRequest{DeleteRange: &pb.DeleteRangeRequest{Key: []byte("/registry/" + key)}}
}

func summaryOf(t *testing.T, log ...*pb.InternalRaftRequest) *history.Summary {
	reader, err := history.NewReader(t.Context(), historyOf(t, log), history.Filter{}, nil)
	check(t, err)
	summary, err := reader.Summarize(t.Context())
	check(t, err)
	return summary
}

const a, b, elsewhere, role, tick = "configmaps/shop/a", "configmaps/shop/b", "configmaps/other/a", "clusterroles/a", "pods/shop/tick"

func TestEachWritersBurstHasItsOwnRevert(t *testing.T) {
	summary := summaryOf(t,
		put(a, "helm", 0), put(b, "helm", 0), put(role, "helm", 0), put(elsewhere, "helm", 0),
		put(a, "sync", 1), put(elsewhere, "team", 1), put(b, "sync", 1), put(b, "kube-controller-manager", 1),
		put(a, "sync", 5), put(role, "sync", 5),
	)
	var got []string
	for _, burst := range summary.Overwrites {
		offer, _ := burst.Offer()
		got = append(got, fmt.Sprint(burst.Overwritten, " ", strings.Join(offer.Flags, " ")))
	}
	const want = `2 -n shop --since 14:01:00Z --until 14:01:00Z --manager sync
1 -n other --since 14:01:00Z --until 14:01:00Z --manager team
2 -A --since 14:05:00Z --until 14:05:00Z --manager sync`
	if got := strings.ReplaceAll(strings.Join(got, "\n"), "2026-01-02T", ""); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestUndeleteIsOfferedWithWhatReachesTheBurst(t *testing.T) {
	for want, bursts := range map[string][2][]string{
		"-n shop":                              {{a, b}, {elsewhere}},
		"-n shop --since 2026-01-02T14:01:00Z": {{a}, {b}},
		"-A":                                   {{a, elsewhere}, {}},
		"-A --since 2026-01-02T14:01:00Z":      {{role}, {a}},
	} {
		log := []*pb.InternalRaftRequest{put(a, "helm", 0), put(b, "helm", 0), put(role, "helm", 0), put(elsewhere, "helm", 0), put(tick, "kubelet", 0)}
		for i, keys := range bursts {
			log = append(log, put(tick, "kubelet", i+1))
			for _, key := range keys {
				log = append(log, remove(key))
			}
			log = append(log, put(tick, "scheduler", i+1))
		}
		offer := summaryOf(t, log...).Bursts[0].Offers(kops.MainEtcd, time.Time{})[0]
		if got := strings.Join(offer.Flags, " "); offer.Command != "undelete" || got != want {
			t.Errorf("got %s %s, want %s", offer.Command, got, want)
		}
	}
}
