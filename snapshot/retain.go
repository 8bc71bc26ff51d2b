package snapshot

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/snapshot/internal/retention"
	"github.com/lifeboat/lifeboat/volumes"
)

// Rules say which complete sets to keep. A set is kept if any rule keeps it.
type Rules struct {
	// Last keeps that many of the newest sets.
	Last int
	// Hourly, Daily, Weekly and Monthly keep the newest set of each of that many
	// periods, in UTC. Periods with no set do not count.
	Hourly, Daily, Weekly, Monthly int
	// Within keeps the sets that are at most this much older than the newest.
	Within time.Duration
}

// Validate refuses a negative rule, and rules that are all zero.
func (r Rules) Validate() error {
	if min(r.Last, r.Hourly, r.Daily, r.Weekly, r.Monthly) < 0 || r.Within < 0 {
		return failure.Usage("a retention rule is negative").Next("Give each --keep flag the number of sets, or the time, to keep.")
	}
	if r == (Rules{}) {
		return failure.Usage("no retention rule says what to keep").
			Next("Pass one or more of --keep-last, --keep-hourly, --keep-daily, --keep-weekly, --keep-monthly and --keep-within.")
	}
	return nil
}

// Decision says whether a set is kept, with at least one reason either way.
type Decision struct {
	Set     *Set     `json:"set"`
	Keep    bool     `json:"keep"`
	Reasons []string `json:"reasons"`
}

// PreparePrune applies rules to the cluster's sets, and changes nothing.
//
// Whatever the rules, it keeps the newest complete set, Latest, the newest
// proven set, the newest copy, both sides of a break, the set of an unfinished
// restore, and sets that are pinned, locked, adopted or unreadable. An
// incomplete set goes after a day, unless it is the newest with a quorum.
func PreparePrune(ctx context.Context, cluster volumes.Cluster, rules Rules) (*PrunePlan, error) {
	if err := rules.Validate(); err != nil {
		return nil, err
	}
	cluster.AWS = cloud.Tune(cluster.AWS)
	forgetSets(ctx, cluster) // what is deleted is never decided from an older listing
	c, err := loadCatalogue(ctx, cluster)
	if err != nil {
		return nil, err
	}
	c.warnOfHistory("prune", "only its pin protects the set of an unfinished restore")
	holds := c.holds(c.loadPast(ctx))
	candidates := make([]retention.Set, len(c.sets))
	for i, s := range c.sets {
		candidates[i] = s.forRetention()
		candidates[i].Holds = holds[s]
	}
	plan := &PrunePlan{cluster: cluster, decisions: make([]Decision, len(c.sets))}
	for i, d := range retention.Apply(candidates, retention.Rules(rules), time.Now()) {
		plan.decisions[i] = Decision{c.sets[i], d.Keep, d.Reasons}
	}
	if err := plan.keepLocked(ctx); err != nil {
		return nil, err
	}
	return plan, nil
}

func (s *Set) forRetention() retention.Set {
	r := retention.Set{
		Time: s.Time, Complete: s.State == Complete, Proven: s.Verdict == Sound, Copy: s.CopiedFrom != "", Foreign: s.Adopted || s.problem != nil,
		Uploading: slices.ContainsFunc(s.all(), Snapshot.uploading),
		Quorate:   !slices.ContainsFunc(s.Roster, func(m volumes.Member) bool { return !s.quorate(m.Etcd, Snapshot.completed) }),
	}
	for _, one := range s.all() {
		if one.created.After(r.Touched) {
			r.Touched = one.created
		}
	}
	return r
}

// holds returns the reasons to keep sets that do not come from their age.
func (c *catalogue) holds(p past) map[*Set][]string {
	holds := map[*Set][]string{}
	hold := func(s *Set, reason string) {
		if !slices.Contains(holds[s], reason) {
			holds[s] = append(holds[s], reason)
		}
	}
	for i, s := range c.sets {
		if s.Pinned {
			hold(s, "pinned")
		}
		if s.problem != nil {
			hold(s, "its tags cannot be read")
		}
		switch d := c.lineage[s]; {
		case s.Break != "":
			hold(d.parent, "last set before a break")
			hold(s, "first set after a break")
			for _, unread := range c.unreadBetween(i, d.parent) {
				hold(unread, "may be the last set before a break")
			}
		case d.broke:
			hold(s, "records an accepted break") // without it, the next set would show the same break
		}
	}
	if run := c.history.Unfinished(); run != nil {
		hold(c.find(run.Set), "in use by the unfinished "+run.ID)
	}
	// Latest is a reason of its own only where it is not the newest complete set.
	if i := slices.IndexFunc(c.sets, func(s *Set) bool { return c.unfit(s, p) == "" }); i > slices.IndexFunc(c.sets, func(s *Set) bool { return s.State == Complete }) {
		hold(c.sets[i], "what "+Latest+" selects")
	}
	return holds
}

// unreadBetween returns the complete sets between a break, at index i, and its
// parent. Nobody has looked on which side of the break they lie.
func (c *catalogue) unreadBetween(i int, parent *Set) []*Set {
	var between []*Set
	for _, s := range c.sets[i+1:] {
		if s == parent {
			break
		}
		if s.State == Complete && s.served(kops.MainEtcd) == nil && c.lineage[s].parent == parent {
			between = append(between, s)
		}
	}
	return between
}
