package scheduled_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestVerdicts(t *testing.T) {
	everySnapshot := func(edit func(*fakeaws.Snapshot)) func(*fixture.Cluster) {
		return func(c *fixture.Cluster) {
			for _, s := range c.EC2.Snapshots.All() {
				c.EC2.Snapshots.Edit(s.ID, edit)
			}
		}
	}
	put := func(key, body string) func(*fixture.Cluster) {
		return func(c *fixture.Cluster) {
			c.Account.PutObject(sandbox.Bucket, "lifeboat/"+c.Name+"/"+key, []byte(body))
		}
	}
	for name, test := range map[string]struct {
		event func(*fixture.Cluster)
		fails []string
	}{
		"just fresh": {func(*fixture.Cluster) { time.Sleep(59 * time.Minute) }, nil},
		"stale":      {func(*fixture.Cluster) { time.Sleep(61 * time.Minute) }, []string{"age"}},
		"stale, and dated in the future": {func(c *fixture.Cluster) {
			everySnapshot(func(s *fakeaws.Snapshot) { s.Tags["lifeboat/time"] = "2100-01-01T00:00:00.000Z" })(c)
			time.Sleep(61 * time.Minute)
		}, []string{"age"}},
		"an empty lock":    {put("lock.json", ""), []string{"store"}},
		"an empty journal": {put("journals/000001.json", ""), []string{"store"}},
		"a newer journal":  {put("journals/000001.json", `{"format": 99}`), []string{"store"}},
		"a forgotten run":  {put("journals/000001.json", `{"format": 1, "id": "restore-1", "kind": "restore", "placements": [{}]}`), []string{"unfinished-restore"}},
		"a newer corrupt set": {func(c *fixture.Cluster) {
			time.Sleep(time.Minute)
			set, _ := snapshot.Take(context.Background(), volumes.Cluster{Name: c.Name, AWS: c.Config()}, snapshot.TakeOptions{})
			c.EC2.Snapshots.Edit(set.Snapshots[0].SnapshotID, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/proof"] = "verdict=unsound damage=bad-wal" })
		}, []string{"contents"}},
		"archived": {everySnapshot(func(s *fakeaws.Snapshot) { s.Archived = true }), []string{"set", "quorum", "quorum"}},
		"marker gone": {
			func(c *fixture.Cluster) { c.Account.DeleteObject(sandbox.Bucket, c.MarkerKey("main")) }, []string{"control-files"},
		},
		"preflight not permitted": {func(c *fixture.Cluster) { c.Account.Deny("", "autoscaling:*") }, nil},
		"preflight broken": {
			func(c *fixture.Cluster) {
				c.Account.Inject(fakeaws.Fault{Action: "DescribeAutoScalingGroups", Code: "InternalFailure"})
			}, []string{"preflight"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
				cluster := c.Target
				if _, err := snapshot.Take(t.Context(), cluster, snapshot.TakeOptions{}); err != nil {
					t.Fatal(err)
				}
				test.event(c)
				report, err := scheduled.Check(t.Context(), cluster, scheduled.CheckOptions{MaxAge: time.Hour})
				if report == nil || errors.Is(err, failure.ErrUnhealthy) != (test.fails != nil) {
					t.Fatalf("got %+v, %v", report, err)
				}
				var fails []string
				for _, result := range check.Failures(report.Checks) {
					fails = append(fails, result.ID)
				}
				if !slices.Equal(fails, test.fails) {
					t.Errorf("these fail: %+v", check.Failures(report.Checks))
				}
			})
		})
	}
}
