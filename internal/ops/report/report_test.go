package report_test

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/formats/setlog"
	"github.com/lifeboat/lifeboat/internal/ops/report"
)

var start = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func at(hour float64) time.Time { return start.Add(time.Duration(hour * float64(time.Hour))) }

// taken returns valid sets, each ready six minutes after its hour.
func taken(hours ...float64) []setlog.Entry {
	entries := make([]setlog.Entry, len(hours))
	for i, hour := range hours {
		entries[i] = setlog.Entry{Set: fmt.Sprint("set-", hour), Time: at(hour), Ended: at(hour).Add(6 * time.Minute), Verdict: "sound"}
	}
	return entries
}

func over(hours float64, logged, existing []setlog.Entry) *report.Report {
	r := &report.Report{Cluster: "a.example.com", Since: start, Until: at(hours)}
	r.AddSets(logged, existing)
	return r
}

func pageOf(t *testing.T, r *report.Report) string {
	t.Helper()
	var page strings.Builder
	if err := r.Write(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func wantText(t *testing.T, r *report.Report, wants ...string) {
	t.Helper()
	text := regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`).ReplaceAllString(pageOf(t, r), " ")
	text = strings.Join(strings.Fields(html.UnescapeString(text)), " ")
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("the page does not say %q:\n%s", want, text)
		}
	}
}

func TestPrunedSetsAreNoGap(t *testing.T) {
	r := over(6.5, taken(-1, 0, 1, 2, 3, 4, 5, 6), taken(0, 6))
	wantText(t, r, "Worst recovery point 1h6m No target was set In the whole period", "7 of 7", "Usually 1h apart", "None since", "2 still exist")
}

func TestAMissedRunAndACorruptSetAreGaps(t *testing.T) {
	existing := taken(7)
	existing[0].Verdict, existing[0].Unfit = "unsound", "is corrupt in main/a"
	r := over(11.5, taken(0, 1, 2, 5, 6, 7, 8, 9, 10, 11), existing)
	if len(r.Gaps) != 2 || r.Gaps[0].Set != "set-2" || r.Gaps[1].Set != "set-6" {
		t.Errorf("the gaps are %+v", r.Gaps)
	}
	r.TargetSeconds = new(7200.0)
	wantText(t, r, "Worst recovery point 3h6m Over the 2h target", "9 of 10", "The set is corrupt in main/a.")
}

func TestALiveDrillsOwnSetClosesNoGap(t *testing.T) {
	r := &report.Report{Since: start, Until: at(8.5), Drills: []report.Drill{{Took: "set-4"}}}
	r.AddSets(taken(0, 8), taken(4, 8))
	wantText(t, r, "Worst recovery point 8h6m")
}

func TestAScheduleThatStoppedIsAGapThatHasNotEnded(t *testing.T) {
	wantText(t, over(48, taken(-3, -2, -1, 0, 1, 2), nil), "Worst recovery point 1d22h", "not ended")
	wantText(t, over(48, taken(-24), nil), "Worst recovery point 3d ", "0 of 0")
}

func TestNothingIsClaimedWithoutALog(t *testing.T) {
	r := over(100, nil, taken(0, 24, 48, 72, 96))
	if r.WorstRecoveryPoint != nil || r.RecordedSince != nil || len(r.Gaps) > 0 {
		t.Errorf("%+v", r)
	}
	wantText(t, r, "Worst recovery point Not known", "5 of 5", "Gaps Not known")

	r = over(100, taken(96, 97, 98, 99), taken(0, 24, 48, 72, 96))
	r.TargetSeconds = new(7200.0)
	wantText(t, r, "Worst recovery point 1h6m", "Only since 2026-03-05 00:00 UTC", "nothing is claimed about the recovery point before that")
	if strings.Contains(pageOf(t, r), `<header class="passed"`) {
		t.Error("a period that is on record in part is shown as a pass")
	}
}

func TestOnlyAPeriodThatEndsWithAGoodSetIsAPass(t *testing.T) {
	logged := taken(-1, 0, 1, 2)
	broken := taken(2)
	broken[0].Break = true
	for _, c := range []struct {
		existing   []setlog.Entry
		tone, says string
	}{
		{taken(0, 2), "passed", "Within the 2h target"},
		{taken(0), "failed", "The newest restorable set, of 2026-03-01 02:00 UTC, has been deleted. The newest that is left is of 2026-03-01 00:00 UTC."},
		{nil, "failed", "has been deleted, and none is left."},
		{broken, "neutral", "deleted or reset before the set of 2026-03-01 02:00 UTC."},
	} {
		r := &report.Report{Since: start, Until: at(2.5), TargetSeconds: new(7200.0)}
		r.AddSets(logged, c.existing)
		wantText(t, r, c.says)
		if doubted := strings.Contains(pageOf(t, r), `class="doubt" style="left:80%;width:20%"`); doubted != (c.tone == "failed") {
			t.Errorf("on the page that says %q, the timeline ends in doubt: %t", c.says, doubted)
		}
		if !strings.Contains(pageOf(t, r), `<header class="`+c.tone) {
			t.Errorf("the page that says %q is not %s", c.says, c.tone)
		}
	}
}

func TestALogWithNoRestorableSetGivesNoRecoveryPoint(t *testing.T) {
	logged := taken(1)
	logged[0].Unfit = "has failed"
	wantText(t, over(3, logged, nil), "no restorable set is on record", "≥ 2h")
}

func TestTheWorstRecoveryPointIsTheOldestThatAnyMinuteHad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const period = 600
		minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
		logged := []setlog.Entry{{Set: "first", Time: minute(-200), Ended: minute(-200)}}
		for _, n := range slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.IntRange(-100, period-90), rapid.ID).Draw(t, "times"))) {
			logged = append(logged, setlog.Entry{
				Set: fmt.Sprint(n), Time: minute(n), Ended: minute(n + rapid.IntRange(0, 90).Draw(t, "takes")),
				Unfit: rapid.SampledFrom([]string{"", "", "has failed"}).Draw(t, "unfit"),
			})
		}
		var want time.Duration
		for now := range period + 1 {
			newest := logged[0].Time
			for _, e := range logged {
				if e.Unfit == "" && e.Ended.Before(minute(now)) {
					newest = e.Time
				}
			}
			want = max(want, minute(now).Sub(newest))
		}
		if got := over(period/60, logged, nil).WorstRecoveryPoint; got.Length() != want {
			t.Fatalf("%+v, want %v", got, want)
		}
	})
}

func TestRecordsStayTextAndThePageLoadsNothing(t *testing.T) {
	const markup = `"></title></style><img src=x>`
	logged := taken(0, 1, 2, 3, 9)
	logged[3].Set = markup
	logged[4].Unfit = markup
	r := over(10, logged, nil)
	r.Cluster, r.Caller, r.ArchiveURL = markup, markup, markup
	r.Drills = []report.Drill{{ID: markup, Kind: markup, Verdict: markup, Summary: "`" + markup + "`", Caller: markup}}
	r.Restores = []report.Restore{{ID: markup, Kind: markup, Outcome: markup, Set: markup}}
	r.Unread = []string{markup}
	page := pageOf(t, r)
	if found := regexp.MustCompile(`(?i)<(script|link|img|iframe|a)\b|url\(|@import`).FindString(page); found != "" || strings.Count(page, "</style>") != 1 {
		t.Errorf("the page holds %q:\n%s", found, page)
	}
}
