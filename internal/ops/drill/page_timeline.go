package drill

import (
	"math"
	"time"

	"github.com/lifeboat/lifeboat/internal/text"
)

// maxTicks is how many intervals of the axis still leave room for their labels on paper.
const maxTicks = 6

// purposes says what each step is for, to a reader who has never run lifeboat.
var purposes = map[string]string{
	"preflight":     "could this set be restored?",
	"volumes":       "make real volumes, delete them",
	"boot":          "start etcd on the data",
	"compare":       "count the live objects",
	"admit":         "healthy and restorable?",
	"first canary":  "a write that must come back",
	"snapshot":      "take a fresh set",
	"second canary": "a write that must be lost",
	"plan":          "preflight, with the set",
	"lock":          "take the lock, pin the set",
	"stage":         "make the new volumes",
	"stop":          "terminate the masters",
	"detach":        "free the old volumes",
	"retire":        "hide the old volumes",
	"release":       "tag the new volumes",
	"start":         "launch new masters",
	"join":          "first quorum, then the rest",
	"verify":        "wait until healthy",
	"canaries":      "read both back",
	"clean-up":      "remove the canaries",
}

// timeline places steps on an axis. Positions are percentages of its length.
type timeline struct {
	Bars  []bar
	Ticks []tick
	// Interval is the distance between two ticks.
	Interval float64
}

type bar struct {
	Step
	Purpose     string
	Left, Width float64
}

type tick struct {
	Label string
	Left  float64
}

func layOut(record *Record) timeline {
	total := max(record.Ended.Sub(record.Started), time.Second)
	interval := tickInterval(total)
	length := (total + interval - 1).Truncate(interval)
	percent := func(d time.Duration) float64 {
		return math.Round(min(max(float64(d)/float64(length), 0), 1)*10000) / 100
	}
	line := timeline{Interval: percent(interval)}
	for at := time.Duration(0); at < length; at += interval {
		line.Ticks = append(line.Ticks, tick{text.Duration(at), percent(at)})
	}
	for _, step := range record.Steps {
		line.Bars = append(line.Bars, bar{step, purposes[step.Name], percent(step.Started.Sub(record.Started)), percent(step.Duration())})
	}
	return line
}

// tickInterval returns the shortest round interval that spans total in maxTicks.
func tickInterval(total time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Second, time.Minute} {
		for _, n := range []int{1, 2, 5, 10, 15, 30} {
			if interval := time.Duration(n) * unit; total <= maxTicks*interval {
				return interval
			}
		}
	}
	return (total / maxTicks).Truncate(time.Hour) + time.Hour
}
