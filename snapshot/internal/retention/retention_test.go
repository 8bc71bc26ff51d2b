package retention_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/snapshot/internal/retention"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const day = 24 * time.Hour

// now is in the ISO week that spans the turn of the year, in a zone that is a day ahead of UTC.
var now = time.Date(2027, 1, 2, 2, 30, 0, 0, time.FixedZone("", 13*3600))

func aged(age time.Duration, s retention.Set) retention.Set {
	s.Time, s.Touched = now.Add(-age), now.Add(-age)
	return s
}

// cron returns complete sets at growing intervals, the newest of them age old.
func cron(age time.Duration) (sets []retention.Set) {
	for gap := 20 * time.Minute; age < 150*day; gap = gap * 3 / 2 {
		sets, age = append(sets, aged(age, retention.Set{Restorable: true})), age+gap.Truncate(time.Minute)
	}
	return sets
}

func TestGolden(t *testing.T) {
	mixed := []retention.Set{
		aged(-9*day, retention.Set{Restorable: true}),
		aged(time.Minute, retention.Set{Uploading: true}),
		aged(time.Hour, retention.Set{}),
		aged(2*day, retention.Set{Quorate: true}),
		aged(3*day, retention.Set{Quorate: true}),
		aged(4*day, retention.Set{Restorable: true, Valid: true, Foreign: true}),
		aged(100*time.Hour, retention.Set{Corrupt: true}),
		aged(110*time.Hour, retention.Set{Intact: true}),
		aged(5*day, retention.Set{Restorable: true}),
		aged(6*day, retention.Set{Quorate: true}),
		aged(7*day, retention.Set{Restorable: true}),
		aged(8*day, retention.Set{Restorable: true, Valid: true}),
		aged(9*day, retention.Set{Restorable: true, Valid: true, Copy: true}),
		aged(10*day, retention.Set{Restorable: true, Valid: true, Copy: true}),
		aged(11*day, retention.Set{Holds: []string{"pinned"}}),
		{Time: now.Add(-12 * day), Touched: now, Copy: true},
	}
	for name, test := range map[string]struct {
		sets  []retention.Set
		rules retention.Rules
	}{
		"periods":   {cron(0), retention.Rules{Last: 2, Hourly: 3, Daily: 3, Weekly: 3, Monthly: 3}},
		"dead-cron": {cron(30 * day), retention.Rules{Within: 36 * time.Hour, Daily: 4}},
		"mixed":     {mixed, retention.Rules{Last: 1}},
	} {
		got := fmt.Sprintf("%+v at %s\n", test.rules, now.UTC().Format(time.DateTime))
		for i, d := range retention.Apply(test.sets, test.rules, now) {
			got += fmt.Sprintf("%s %-6s %s\n", test.sets[i].Time.UTC().Format("Mon "+time.DateTime), map[bool]string{true: "keep", false: "remove"}[d.Keep], strings.Join(d.Reasons, "; "))
		}
		path := "testdata/" + name + ".golden"
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", path, err, diff)
		}
	}
}

func drawHistory(t *rapid.T) (sets []retention.Set) {
	var age time.Duration
	oneIn := func(n int, name string) bool { return rapid.IntRange(1, n).Draw(t, name) == n }
	for range rapid.IntRange(0, 60).Draw(t, "sets") {
		age += rapid.SampledFrom([]time.Duration{0, time.Minute, time.Hour, 7 * time.Hour, day, 31 * day}).Draw(t, "gap")
		s := retention.Set{Restorable: !oneIn(4, "incomplete"), Quorate: !oneIn(2, "inquorate"), Valid: oneIn(4, "valid"), Copy: oneIn(6, "copy"), Foreign: oneIn(8, "foreign")}
		s.Uploading = !s.Restorable && oneIn(4, "uploading")
		s.Intact = s.Restorable || !s.Uploading && oneIn(4, "archived")
		if oneIn(10, "held") {
			s.Holds = []string{"pinned"}
		}
		sets = append(sets, aged(age, s))
	}
	return sets
}

func drawRules(t *rapid.T) retention.Rules {
	n := func(name string) int { return rapid.IntRange(0, 5).Draw(t, name) }
	return retention.Rules{Last: n("last"), Hourly: n("hourly"), Daily: n("daily"), Weekly: n("weekly"), Monthly: n("monthly"), Within: time.Duration(n("within")) * day}
}

func kept(sets []retention.Set, rules retention.Rules, at time.Time) (left []retention.Set) {
	for i, d := range retention.Apply(sets, rules, at) {
		if d.Keep {
			left = append(left, sets[i])
		}
	}
	return left
}

func usable(s retention.Set) bool { return s.Restorable && !s.Foreign }

func TestWhatIsAlwaysKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sets := drawHistory(t)
		decisions := retention.Apply(sets, drawRules(t), now)
		always := []int{
			slices.IndexFunc(sets, usable),
			slices.IndexFunc(sets, func(s retention.Set) bool { return s.Restorable }),
			slices.IndexFunc(sets, func(s retention.Set) bool { return s.Restorable && s.Valid }),
			slices.IndexFunc(sets, func(s retention.Set) bool { return s.Restorable && s.Copy }),
			slices.IndexFunc(sets, func(s retention.Set) bool { return s.Restorable || s.Quorate }),
		}
		for i, s := range sets {
			young := !s.Intact && now.Sub(s.Touched) < day
			if must := slices.Contains(always, i) || s.Foreign || s.Uploading || young || len(s.Holds) > 0; must && !decisions[i].Keep || len(decisions[i].Reasons) == 0 {
				t.Fatalf("set %d, %+v: %+v", i, s, decisions[i])
			}
		}
	})
}

func TestRulesKeepWhatTheyPromise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sets, rules := drawHistory(t), drawRules(t)
		had := slices.DeleteFunc(slices.Clone(sets), func(s retention.Set) bool { return !usable(s) })
		left := slices.DeleteFunc(kept(sets, rules, now), func(s retention.Set) bool { return !usable(s) })
		// The zero time is a Monday, so Truncate gives UTC's hours, days and ISO weeks.
		for period, n := range map[time.Duration]int{time.Hour: rules.Hourly, day: rules.Daily, 7 * day: rules.Weekly} {
			heads := func(sets []retention.Set) []retention.Set {
				sets = slices.CompactFunc(slices.Clone(sets), func(a, b retention.Set) bool { return a.Time.Truncate(period).Equal(b.Time.Truncate(period)) })
				return sets[:min(n, len(sets))]
			}
			if diff := cmp.Diff(fmt.Sprint(heads(had)), fmt.Sprint(heads(left))); diff != "" {
				t.Fatalf("the newest sets of %d periods of %s:\n%s", n, period, diff)
			}
		}
		for i, s := range had {
			promised := i < rules.Last || rules.Within > 0 && !s.Time.Before(had[0].Time.Add(-rules.Within))
			if promised && (i >= len(left) || !cmp.Equal(left[i], s)) {
				t.Fatalf("complete set %d is gone", i)
			}
		}
		if most := rules.Last + rules.Hourly + rules.Daily + rules.Weekly + rules.Monthly + 3; rules.Within == 0 {
			if unheld := slices.DeleteFunc(left, func(s retention.Set) bool { return len(s.Holds) > 0 }); len(unheld) > most {
				t.Fatalf("%d sets are kept, and the rules allow for %d", len(unheld), most)
			}
		}
	})
}

func TestPruningAgainRemovesNoRestorableSetHoweverLate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules := drawRules(t)
		left := kept(drawHistory(t), rules, now)
		for i, d := range retention.Apply(left, rules, now.Add(time.Duration(rapid.IntRange(0, 400).Draw(t, "days"))*day)) {
			if left[i].Restorable && !d.Keep {
				t.Fatalf("set %d, %+v: %+v", i, left[i], d)
			}
		}
	})
}
