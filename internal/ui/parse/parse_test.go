package parse_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/lifeboat/lifeboat/internal/ui/parse"
)

const day = 24 * time.Hour

var now = time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)

// table checks parse against inputs that it accepts, and inputs that it refuses
// with a message that holds some text.
func table[T comparable](t *testing.T, parse func(string) (T, error), accepted map[string]T, refused map[string]string) {
	t.Helper()
	for text, want := range accepted {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range refused {
		if got, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestCluster(t *testing.T) {
	table(t, parse.Cluster,
		map[string]string{" a.k8s.local\r\n": "a.k8s.local", "a.example.com/": "a.example.com", "a.example.com.": "a.example.com", "Prod": "Prod"},
		map[string]string{"": "not a cluster", "a b": "not a cluster", "../a": "not a cluster", "s3://state/a": "not a cluster", "a*": "not a cluster", "a\x1b": `\x1b`})
}

func TestRegion(t *testing.T) {
	table(t, parse.Region,
		map[string]string{" US-East-1\r": "us-east-1", "us-gov-west-1": "us-gov-west-1", "eusc-de-east-1": "eusc-de-east-1"},
		map[string]string{"us-east-1a": "did you mean us-east-1", "us-east1": "looks like", "": "looks like"})
}

func TestCount(t *testing.T) {
	table(t, parse.Count, map[string]int{"7": 7, "010": 10, " 0 ": 0}, map[string]string{"-1": "whole", "7d": "whole", "": "whole", "99999999999": "whole"})
}

func TestDuration(t *testing.T) {
	table(t, parse.Duration,
		map[string]time.Duration{
			"0": 0, "90d": 90 * day, "1w": 7 * day, "1d12h": 36 * time.Hour, " 1d 12H\r": 36 * time.Hour, "1.5h": 90 * time.Minute,
			"2 weeks": 14 * day, "20m": 20 * time.Minute, "1h0m0s": time.Hour, "250ms": 250 * time.Millisecond, "1y": 365 * day, ".5d": 12 * time.Hour,
		},
		map[string]string{
			"": "such as", "90": "such as", "-1h": "such as", "1h30": "such as", "d": "such as", "1,5h": "such as", "1e3s": "such as",
			"3M": "minutes or months", "3 months": "write days", "300y": "290 years", "200y200y": "290 years", "99999999999999999999s": "290 years",
		})
	table(t, parse.Period, map[string]time.Duration{"3min": 3 * time.Minute, "2w": 14 * day}, map[string]string{"3m": "months", "1y6m": "months"})
}

func TestTimeWithAZoneMeansTheSameEverywhere(t *testing.T) {
	moment := time.Date(2026, 1, 2, 15, 4, 0, 0, time.UTC)
	table(t, func(text string) (time.Time, error) { return parse.Time(text, now.In(time.FixedZone("", -5*3600))) },
		map[string]time.Time{
			"2026-01-02T15:04Z": moment, "2026-01-02t15:04:00z": moment, "2026-01-02 15:04:00 UTC": moment, "20260102T150400Z": moment,
			"2026-01-02 16:04 +01:00": moment, "2026-01-02T10:04:00-0500": moment, "2026-01-02 9:04-06": moment,
			"2026-01-02T15:04:00.500Z": moment.Add(time.Second / 2), "2026-01-02 UTC": moment.Truncate(day),
			"2h ago": now.Add(-2 * time.Hour), "1 day ago": now.Add(-day), "now": now,
		},
		map[string]string{
			"2026-01-02 15:04":     "2026-01-02T15:04:00Z for UTC, or 2026-01-02T15:04:00-05:00 for local",
			"2026-01-02":           "no zone",
			"2026-01-02 15:04 CST": "one zone", "01/02/2026": "year first", "1.2.26 15:04": "year first", "2026-02-30T00:00Z": "no such date",
			"0001-01-01T00:00Z": "no such date", "2026-01-02T25:00Z": "no such date", "yesterday": "such as", "2h": "such as", "15:04": "such as", "": "such as",
			"2026-01-02-09:04": "such as", "20260102-0904": "such as", "2026-01-02 -15:04": "no zone is", "2026-01-02 3:04pm": "24-hour",
		})
}

func TestTimeWithNoZoneIsReadWhereLocalTimeIsUTC(t *testing.T) {
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	table(t, func(text string) (time.Time, error) { return parse.Time(text, now.In(london)) },
		map[string]time.Time{"2026-01-02 15:04": time.Date(2026, 1, 2, 15, 4, 0, 0, time.UTC)},
		map[string]string{"2026-06-02 15:04": "+01:00 for local"})
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"1d12h", "1.5h", "2 weeks", "291y", "1h2m3.004s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parse.Duration(text)
		if err != nil {
			return
		}
		standard, err := time.ParseDuration(text)
		if got < 0 || err == nil && (got-standard).Abs() > time.Microsecond {
			t.Fatalf("%q is %v, and to the time package %v", text, got, standard)
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2026-01-02T15:04:05+01:00", "20260102T150405Z", "2026-01-02", "2h ago"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parse.Time(text, now)
		if err != nil {
			return
		}
		standard, err := time.Parse(time.RFC3339, text)
		if got.IsZero() || got.Location() != time.UTC || err == nil && !got.Equal(standard) {
			t.Fatalf("%q is %v, and to the time package %v", text, got, standard)
		}
	})
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"a.example.com/", "us-east-1", "main/a=snap-01", "snap-01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (string, error){parse.Cluster, parse.Region} {
			name, err := parse(text)
			if again, _ := parse(name); err == nil && (again != name || strings.ContainsAny(name, "/*? \n")) {
				t.Fatalf("%q is %q, and that is %q", text, name, again)
			}
		}
		if etcd, member, id, err := parse.Assignment(text); err == nil && ((etcd == "") != (member == "") || !strings.HasPrefix(id, "snap-")) {
			t.Fatalf("%q is %q, %q and %q", text, etcd, member, id)
		}
	})
}
