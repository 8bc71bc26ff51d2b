package drill_test

import (
	"html"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/store"
)

var (
	kinds = []string{drill.Rehearsal, drill.Live}
	tag   = regexp.MustCompile(`<[^>]*>`)
)

func frozen(t *testing.T, kind string) *drill.Record {
	t.Helper()
	data, err := os.ReadFile("testdata/" + kind + "-1.json")
	if err != nil {
		t.Fatal(err)
	}
	record, err := store.Decode[drill.Record](kind, data, drill.Format)
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func render(t *testing.T, record *drill.Record) string {
	t.Helper()
	var page strings.Builder
	if err := drill.WritePage(&page, record); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// wantText checks what a reader sees.
func wantText(t *testing.T, page string, wants ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(page, " "))), " ")
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("the page does not say %q:\n%s", want, text)
		}
	}
}

func TestPageHoldsTheRecord(t *testing.T) {
	for _, kind := range kinds {
		record := frozen(t, kind)
		page := render(t, record)
		wantText(t, page, record.Title(), record.Summary, record.ID, record.Caller, record.Set.ID, record.Versions.String())
		for _, c := range record.Checks {
			wantText(t, page, c.Status+" "+c.ID, c.Detail)
		}
		for _, task := range record.Tasks {
			wantText(t, page, task.Commands...)
		}
	}
	wantText(t, render(t, frozen(t, drill.Rehearsal)), "Recovery time Not measured", "Downtime None", "configmaps 30 34 +4")
	wantText(t, render(t, frozen(t, drill.Live)), "Recovery time 7m18s Within the 20m target", "Downtime 6m51s")
}

func TestALiveDrillHeadlinesOnlyTheRecoveryPointOfTheSchedule(t *testing.T) {
	record := frozen(t, drill.Live)
	record.RecoveryPoint = drill.Measure{Seconds: new(95.0)}
	wantText(t, render(t, record), "Recovery point Not measured", "Writes lost Those of the 1m35s")
	record.RecoveryPoint.Seconds, record.LostSeconds = new(3000.0), new(95.0)
	wantText(t, render(t, record), "Recovery point 50m", "Writes lost Those of the 1m35s")
}

func TestOnlyADrillInAnEmulatorIsPractice(t *testing.T) {
	record := frozen(t, drill.Rehearsal)
	for account, practice := range map[string]bool{"123456789012": true, "111122223333": false} {
		record.Caller = "me@here (arn:aws:iam::" + account + ":user/me)"
		if strings.Contains(render(t, record), "<b>Practice.") != practice {
			t.Errorf("in account %s the page should say that it is practice: %t", account, practice)
		}
	}
}

func TestFailuresComeFirst(t *testing.T) {
	record := frozen(t, drill.Live)
	record.Verdict, record.RecoveryTime.Target = drill.Failed, new(60.0)
	record.Checks[len(record.Checks)-1].Result = check.Failed("last", "it broke").WithFix("Run `lifeboat doctor`.")
	top, _, _ := strings.Cut(render(t, record), "<h2>Timeline")
	wantText(t, top, "Live drill failed", "Over the 1m target", "1 failed", "fail last it broke Run lifeboat doctor")
}

func TestPageLoadsNothing(t *testing.T) {
	for _, kind := range kinds {
		page := render(t, frozen(t, kind))
		if found := regexp.MustCompile(`(?i)<(script|link|img|iframe|object|embed|svg|video|audio|form|base|a)\b|\b(src|href|srcset|on[a-z]+)=|url\(|@import|@font-face`).FindString(page); found != "" {
			t.Errorf("the page holds %s", found)
		}
		if !strings.Contains(page, `content="default-src 'none'; style-src 'unsafe-inline'"`) {
			t.Error("the page does not forbid loading")
		}
	}
}

// spoil adds markup to every string in v, but for the phases, which only sort the checks.
func spoil(v reflect.Value, markup string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(v.String() + markup)
	case reflect.Pointer:
		spoil(v.Elem(), markup)
	case reflect.Slice:
		for i := range v.Len() {
			spoil(v.Index(i), markup)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Name != "Phase" {
				spoil(value, markup)
			}
		}
	}
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"></title></style><img src=x>`
	for _, kind := range kinds {
		record := frozen(t, kind)
		record.Next, record.Warnings, record.Waivers = "`in code "+markup+"`", []string{"a lone ` mark"}, []string{"set:"}
		spoil(reflect.ValueOf(record), markup)
		page := render(t, record)
		if strings.Contains(page, "<img") || strings.Count(page, "</style>") != 1 || strings.Count(page, "</title>") != 1 {
			t.Errorf("markup got through:\n%s", page)
		}
		wantText(t, page, "Label "+record.Set.Label, record.Checks[0].Detail, record.Warnings[0], record.Waivers[0], "in code "+markup)
	}
}

func TestTimelineIsToScale(t *testing.T) {
	bars := regexp.MustCompile(`<i[^>]* style="left:([\d.]+)%;width:([\d.]+)%"`)
	for _, total := range []time.Duration{time.Second, 61 * time.Second, 10 * time.Minute, 47 * time.Minute, 6 * time.Hour, 50 * time.Hour} {
		start := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
		page := render(t, &drill.Record{Started: start, Ended: start.Add(total), Steps: []drill.Step{
			{Started: start, Ended: start.Add(total / 4)}, {Started: start.Add(total / 4), Ended: start.Add(total)},
		}})
		var at []float64
		for _, match := range bars.FindAllStringSubmatch(page, -1) {
			for _, number := range match[1:] {
				value, _ := strconv.ParseFloat(number, 64)
				at = append(at, value)
			}
		}
		if len(at) != 4 || !slices.Equal(at[:3], []float64{0, at[1], at[1]}) || at[3] < 2.99*at[1] || at[3] > 3.01*at[1] || at[2]+at[3] < 60 || at[2]+at[3] > 100 {
			t.Errorf("%s: the bars are at %v", total, at)
		}
		if ticks := strings.Count(page, `<span style="left:`); ticks < 1 || ticks > 6 {
			t.Errorf("%s: %d ticks", total, ticks)
		}
	}
}
