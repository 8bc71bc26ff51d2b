package disks_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
)

func TestCoverageCountsTheDisksThatNoRuleInForceKeeps(t *testing.T) {
	name := func(etcd string) []fakeaws.BinTag {
		return []fakeaws.BinTag{{Key: "Name", Value: "a.etcd-" + etcd + ".sandbox.example.com"}}
	}
	for title, trial := range map[string]struct {
		rules  []fakeaws.BinRule
		status string
		says   string
	}{
		"no rule":            {nil, check.Warn, "2 of 2 disks"},
		"one name":           {[]fakeaws.BinRule{{Tags: name("main")}}, check.Warn, "a.etcd-events"},
		"two rules":          {[]fakeaws.BinRule{{Tags: name("main")}, {Tags: name("events")}}, check.Pass, "2 disks"},
		"the region":         {[]fakeaws.BinRule{{}}, check.Pass, "2 disks"},
		"an exclusion":       {[]fakeaws.BinRule{{Exclude: name("main")}}, check.Warn, "a.etcd-main"},
		"a pending rule":     {[]fakeaws.BinRule{{Status: "pending"}}, check.Warn, "2 of 2 disks"},
		"snapshots":          {[]fakeaws.BinRule{{Type: "EBS_SNAPSHOT"}}, check.Warn, "2 of 2 disks"},
		"a key and no value": {[]fakeaws.BinRule{{Tags: []fakeaws.BinTag{{Key: "Name"}}}}, check.Warn, "2 of 2 disks"},
	} {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
				for _, rule := range trial.rules {
					c.Account.Region(sandbox.Region).BinRules.Add(rule)
				}
				if got := disks.Coverage(t.Context(), open.ViewOf(c.Target)); got.Status != trial.status || !strings.Contains(got.Detail, trial.says) {
					t.Errorf("got %+v, want %s with %q", got, trial.status, trial.says)
				}
			})
		})
	}
}
