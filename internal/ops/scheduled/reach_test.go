package scheduled_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func minute(n int) time.Time { return time.Date(2026, 1, 2, 0, n, 0, 0, time.UTC) }

// readSet is a set of one member whose database holds five minutes of history. A negative logFrom is a set that was not read.
func readSet(taken, logFrom int, volume string) *snapshot.Set {
	member := volumes.Member{Etcd: "main", Name: "a"}
	one := snapshot.Snapshot{Member: member, State: "completed", VolumeID: volume}
	if logFrom >= 0 {
		one.LogFrom, one.HistoryFrom = minute(logFrom), minute(taken-5)
	}
	return &snapshot.Set{ID: fmt.Sprint(taken), Time: minute(taken), Roster: []volumes.Member{member}, Snapshots: []snapshot.Snapshot{one}}
}

func TestReachableSpans(t *testing.T) {
	type sets = []*snapshot.Set
	for name, tc := range map[string]struct {
		oldestFirst sets
		backups     []int
		spans       string
		status      string
	}{
		"a log needs a base":       {sets{readSet(100, 10, "v")}, nil, "95-100", check.Pass},
		"a backup within the log":  {sets{readSet(100, 10, "v")}, []int{5, 20, 35}, "20-100", check.Pass},
		"logs chain":               {sets{readSet(100, 10, "v"), readSet(160, 70, "v")}, []int{20}, "20-160", check.Pass},
		"a set that was not read":  {sets{readSet(100, -1, "v"), readSet(160, 70, "v")}, []int{20}, "100-160", check.Pass},
		"sets too far apart":       {sets{readSet(100, 70, "v"), readSet(160, 130, "v")}, []int{140}, "140-160 95-100", check.Warn},
		"a restore in between":     {sets{readSet(100, 10, "v"), readSet(160, 10, "w"), readSet(220, 10, "w")}, nil, "155-220 95-100", check.Pass},
		"a restore is not a fault": {sets{readSet(100, 10, "v"), readSet(160, 130, "w")}, nil, "155-160 95-100", check.Pass},
		"nothing was read":         {sets{readSet(100, -1, "v")}, []int{20}, "", ""},
	} {
		var backups []kops.Backup
		for _, taken := range tc.backups {
			backups = append(backups, kops.Backup{Time: minute(taken)})
		}
		slices.Reverse(tc.oldestFirst)
		reach := scheduled.NewReach(tc.oldestFirst, backups, nil)
		var spans []string
		for _, span := range reach.Spans() {
			spans = append(spans, fmt.Sprintf("%.f-%.f", span.From.Sub(minute(0)).Minutes(), span.To.Sub(minute(0)).Minutes()))
		}
		var status string
		for _, result := range reach.Check(tc.oldestFirst[0]) {
			status = result.Status
		}
		if got := strings.Join(spans, " "); got != tc.spans || status != tc.status {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, status, tc.spans, tc.status)
		}
	}
}

// The database of a set taken soon after a restore still holds history from before it.
func TestASpanDoesNotCrossARestore(t *testing.T) {
	sets := []*snapshot.Set{readSet(104, 10, "w"), readSet(100, 10, "v")}
	before := scheduled.Span{From: minute(95), To: minute(100)}
	for name, tc := range map[string]struct {
		runs journal.List
		want []scheduled.Span
	}{
		"it is in the journals": {
			journal.List{{Kind: journal.Restore, TookOver: true, Ended: minute(102), Healthy: minute(103)}},
			[]scheduled.Span{{From: minute(103), To: minute(104)}, before},
		},
		"its time is not known": {nil, []scheduled.Span{before}},
	} {
		if got := scheduled.NewReach(sets, nil, tc.runs).Spans(); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
