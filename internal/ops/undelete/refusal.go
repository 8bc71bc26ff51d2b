package undelete

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Refusal returns why the plan would do harm, or nil. Such a plan can be shown, and Execute does not carry it out.
func (p *Plan) Refusal() error { return p.refusal }

func (p *planner) findHarm() error {
	creating := p.With(Create)
	if len(creating) == 0 {
		return nil
	}
	if p.encrypted && !p.waived("secrets") {
		return failure.Refused("some objects are encrypted at rest, "+
			"and an operator could make new ones in their place if the rest came back first").
			Next("%s To go on without them, pass --skip-check identity:secrets.", inspect.EncryptionHint)
	}
	chosen := p.request.Since || p.cutoff.Revision != 0 || len(p.deletions.selection.Named()) > 0
	if times := p.deletionTimes(creating); !chosen && len(times) > 0 && times[len(times)-1].Sub(times[0]) > 2*history.SameAccident {
		return failure.Refused("these objects were deleted over %s, so some were probably deleted on purpose",
			text.Duration(times[len(times)-1].Sub(times[0]))).
			Next("Name the objects, or pass --since: %s takes the last deletions, and %s takes all.", sinceBefore(lastBurst(times)),
				sinceBefore(times[0]))
	}
	return nil
}

// deletionTimes returns, in order, when the items were deleted. What is gone since the source was taken counts as deleted then.
func (p *planner) deletionTimes(items []*Item) (times []time.Time) {
	for _, item := range items {
		at := item.Deleted
		if item.Revision == 0 {
			at = p.request.History.Taken
		}
		if !at.IsZero() {
			times = append(times, at)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// lastBurst returns the first of the times that follow the last long pause.
func lastBurst(times []time.Time) time.Time {
	first := len(times) - 1
	for first > 0 && times[first].Sub(times[first-1]) <= history.SameAccident {
		first--
	}
	return times[first]
}

// sinceBefore returns the flag that takes in a deletion, whose time is not exact.
func sinceBefore(deleted time.Time) string {
	return "--since " + deleted.Add(-time.Minute).UTC().Format(time.RFC3339)
}
