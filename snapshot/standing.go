package snapshot

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/volumes"
)

// Standing is how a backup relates to those before it.
type Standing struct {
	// Break describes the newest break up to the set that nobody has dealt with, and
	// BeforeBreak is the last set known to be from before it. Both are empty if there is none.
	Break, BeforeBreak string
	// Chosen is when an operator last chose the cluster's data, up to the set: by
	// accepting a break, or by a restore. It is zero if none is known to have.
	Chosen time.Time
}

// StandingOf returns the standing of a set, which may be too new for EC2 to list.
func StandingOf(ctx context.Context, target volumes.Target, set *Set) (Standing, error) {
	cluster := open.ViewOf(target)
	var standing Standing
	c, err := loadIndex(ctx, cluster)
	if err != nil || !set.OfLiveVolumes() {
		return standing, err
	}
	own := c.find(set.ID)
	if own == nil || set.Verdict != Unread {
		given := *set
		given.accepted = given.accepted || own != nil && own.accepted
		own = &given
	}
	sets := append(slices.DeleteFunc(c.sets, func(s *Set) bool { return s.ID == set.ID }), own)
	slices.SortFunc(sets, newestFirst)
	if breaks := trace(sets, c.journals).open(own); len(breaks) > 0 {
		standing.Break = describeBreaks(breaks)
		standing.BeforeBreak = breaks[0].BeforeBreak
	}
	choose := func(at time.Time) {
		if at.After(standing.Chosen) && !at.After(set.Time) {
			standing.Chosen = at
		}
	}
	for _, s := range sets {
		if s.accepted {
			choose(s.Time)
		}
	}
	for _, run := range c.journals {
		if run.Kind == journal.Restore && run.Completed() {
			choose(run.Started)
		}
	}
	return standing, nil
}
