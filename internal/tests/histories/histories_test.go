package histories

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/snapshot"
)

// quickSeeds is the size of the batch that runs unless LIFEBOAT_SEEDS says otherwise.
const quickSeeds = 8

// odds holds each step as often as it should come up.
var odds = slices.Concat(
	slices.Repeat([]string{"cron", "cron unvalidated"}, 5),
	slices.Repeat([]string{"cron with copy", "snapshot unvalidated", "prune", "check", "keys deleted", "blocks served", "restore a good set", "resume"}, 2),
	[]string{
		"blank volumes", "blocks denied", "clock ahead", "clock behind", "clock right", "a day passes",
		"restore", "restore, stopped early", "restore, stopped later", "rollback", "rollback, stopped midway",
	},
)

var allRules = []snapshot.Rules{{Last: 1}, {Last: 2}, {Daily: 2}, {Last: 1, Hourly: 2}}

// TestSeededHistories runs one history for each seed. -run 'Seeded/seed=17$' repeats one.
func TestSeededHistories(t *testing.T) {
	seeds := uint64(quickSeeds)
	if setting := os.Getenv("LIFEBOAT_SEEDS"); setting != "" {
		var err error
		if seeds, err = strconv.ParseUint(setting, 10, 32); err != nil {
			t.Fatalf("LIFEBOAT_SEEDS: %v", err)
		}
	}
	for seed := uint64(1); seed <= seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				masters := 1
				if seed%10 == 0 {
					masters = 3
				}
				w := newWorld(t, seed, masters)
				w.rules = pick(w, allRules...)
				for range 16 {
					w.do(pick(w, odds...))
				}
			})
		})
	}
}

// TestKnownHistories runs those in which a plausible retention loses the last good set.
func TestKnownHistories(t *testing.T) {
	for name, history := range map[string][]string{
		"a cron that does not validate":  {"cron unvalidated", "keys deleted", "cron unvalidated", "cron unvalidated", "cron unvalidated"},
		"blank volumes that nobody read": {"cron unvalidated", "blank volumes", "cron unvalidated", "cron unvalidated", "a day passes", "prune"},
		"a prune of sets never read":     {"snapshot unvalidated", "keys deleted", "snapshot unvalidated", "snapshot unvalidated", "snapshot unvalidated", "prune", "prune"},
		"a prune that cannot read":       {"cron", "blocks denied", "keys deleted", "cron unvalidated", "cron unvalidated", "prune"},
		"a rollback to a set never read": {"snapshot unvalidated", "restore a good set", "cron", "rollback", "keys deleted", "cron"},
		"a forgotten restore":            {"cron", "restore, stopped early", "cron", "keys deleted", "cron", "cron", "check"},
		"blocks that cannot be read":     {"blocks denied", "cron", "blank volumes", "cron", "cron", "check"},
		"a clock that was ahead":         {"clock ahead", "cron", "cron", "clock right", "cron"},
		"the first read comes too late":  {"blocks denied", "cron", "keys deleted", "cron", "blocks served", "cron", "cron"},
		"a rollback onto the disaster":   {"cron", "keys deleted", "cron", "restore a good set", "cron", "rollback", "cron", "cron"},
		"a restore past blank volumes":   {"cron", "blank volumes", "cron", "check", "restore", "cron", "check"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, 1, 1)
				for _, step := range history {
					w.do(step)
				}
				if !slices.ContainsFunc(w.sets, func(s *truth) bool { return s.good }) {
					w.failf("no good set is left")
				}
			})
		})
	}
}
