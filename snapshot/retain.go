package snapshot

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/snapshot/internal/retention"
	"github.com/lifeboat/lifeboat/volumes"
)

// Rules say which sets to keep. A set is kept if any rule keeps it. Only sets
// that can be restored count towards a rule.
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

// PruneOptions are the choices of a prune, besides its rules.
type PruneOptions struct {
	// SkipValidation goes by the verdicts on record alone, so a disaster that nobody has read may evict the good sets.
	SkipValidation bool
	// Read, if set, takes the place of this package's Read.
	Read func(context.Context, volumes.Target, *Set) (*Proof, error)
}

// PreparePrune applies rules to the cluster's sets, and changes nothing. Before it
// lets a backup go it validates the newest that stays, and fails if that cannot be read.
//
// Whatever the rules, it keeps the newest restorable set, Latest, the newest
// valid set, the newest copy, both sides of a break, and sets that are pinned,
// locked, adopted or unreadable. An incomplete or corrupt set goes after a day,
// unless it is the newest with a quorum. While a run is unfinished it keeps all.
// An imported set goes once it has been restored and verified, or after a day.
// A set of retired volumes stays for seven days, as does one before a large loss of objects.
func PreparePrune(ctx context.Context, target volumes.Target, rules Rules) (*PrunePlan, error) {
	return PreparePruneWith(ctx, target, rules, PruneOptions{})
}

// PreparePruneWith is PreparePrune with options.
func PreparePruneWith(ctx context.Context, target volumes.Target, rules Rules, options PruneOptions) (*PrunePlan, error) {
	if err := rules.Validate(); err != nil {
		return nil, err
	}
	cluster := open.New(target).View() // what is deleted is never decided from what was read before a long snapshot
	c, err := loadIndex(ctx, cluster)
	if err != nil {
		return nil, err
	}
	c.warnOfJournals("prune", "an unfinished restore shows only by its staged volumes")
	p := c.loadPast(ctx)
	if p.unfinished != "" {
		progress.Of(cluster, "prune").Warn("nothing is pruned while %s is unfinished; see `lifeboat status`", p.unfinished)
	}
	v := &validation{index: c, past: p, rules: rules, read: options.Read, decisions: c.decide(p, rules)}
	if !options.SkipValidation {
		if err := v.run(ctx); err != nil {
			return nil, err
		}
	}
	plan := &PrunePlan{cluster: cluster, decisions: v.decisions, readings: v.readings}
	for _, s := range c.others {
		plan.decisions = append(plan.decisions, c.decideOther(s, p))
	}
	slices.SortStableFunc(plan.decisions, func(a, b Decision) int { return newestFirst(a.Set, b.Set) })
	if err := plan.keepLocked(ctx); err != nil {
		return nil, err
	}
	return plan, nil
}

// decide returns the fate of each backup, by what is known of it now.
func (c *index) decide(p past, rules Rules) []Decision {
	holds := c.holds(p)
	candidates := make([]retention.Set, len(c.sets))
	for i, s := range c.sets {
		candidates[i] = s.forRetention()
		candidates[i].Holds = holds[s]
	}
	decisions := make([]Decision, len(c.sets))
	for i, d := range retention.Apply(candidates, retention.Rules(rules), time.Now()) {
		decisions[i] = Decision{c.sets[i], d.Keep, d.Reasons}
	}
	return decisions
}

func (s *Set) forRetention() retention.Set {
	return retention.Set{
		Time:       s.Time,
		Touched:    s.touched(),
		Restorable: s.Unfit == "",
		Intact:     s.State == Complete && s.Verdict != Unsound,
		Quorate:    s.Quorate(),
		Uploading:  slices.ContainsFunc(s.all(), Snapshot.uploading),
		Valid:      s.Verdict == Sound,
		Corrupt:    s.Verdict == Unsound,
		Copy:       s.CopiedFrom != "",
		Foreign:    s.Adopted || s.problem != nil,
	}
}

// touched returns when the set's newest snapshot was begun, in this region.
func (s *Set) touched() time.Time {
	return slices.MaxFunc(s.all(), func(a, b Snapshot) int { return a.created.Compare(b.created) }).created
}

// holds returns the reasons to keep sets that do not come from their age.
func (c *index) holds(p past) map[*Set][]string {
	holds := map[*Set][]string{}
	hold := func(s *Set, reason string) {
		if !slices.Contains(holds[s], reason) {
			holds[s] = append(holds[s], reason)
		}
	}
	for i, s := range c.sets {
		if p.unfinished != "" {
			hold(s, p.unfinished+" is unfinished")
		}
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
			for _, other := range c.standIns(i, d.parent) {
				hold(other, "may be the last set before a break")
			}
		case d.broke():
			hold(s, "records an accepted break") // without it, the next set would show the same break
		}
		if d := c.lineage[s]; s.Break == "" && s.lostAFifthOf(d.parent) && time.Since(s.touched()) < lossGrace {
			hold(s, "shows a large loss of objects") // without it, the next set would not
			for _, before := range append(c.standIns(i, d.parent), d.parent) {
				hold(before, "before a large loss of objects, kept for seven days")
			}
		}
	}
	for _, s := range c.beforeDamage() {
		if len(holds[s]) == 0 {
			hold(s, "may be the last set before the damage")
		}
	}
	c.holdChoices(c.copies(p), hold)
	return holds
}

// holdChoices keeps what other commands would choose, where that is not simply the newest restorable set.
func (c *index) holdChoices(copies []catalogue.Copy, hold func(*Set, string)) {
	newest, _ := lists.Find(copies, func(one catalogue.Copy) bool { return one.Use != catalogue.Unusable })
	if newest.Use == catalogue.ByRebuild {
		hold(c.find(newest.Set.ID), "newest data, for a rebuild")
	}
	restorable, _ := lists.Find(copies, func(one catalogue.Copy) bool { return one.Use == catalogue.AsItIs })
	if latest, found := catalogue.Latest(copies, time.Time{}); found && latest.Set != restorable.Set {
		hold(c.find(latest.Set.ID), "what "+Latest+" selects")
	}
}

// standIns returns the sets that a restore may need in place of parent, the last
// complete set that was read before the break at index i. Between the two lie
// partial sets, and sets of which nobody has looked on which side they are. And
// parent may have a corrupt member, or be archived. With D as the break:
//
//	A  valid              needed only if B cannot be restored
//	B  valid, archived    the parent
//	C  never read         may be from before the damage, and is newer than B
//	D  valid, a break
func (c *index) standIns(i int, parent *Set) []*Set {
	var sets []*Set
	at := slices.Index(c.sets, parent)
	for _, s := range c.sets[i+1 : max(at, i+1)] {
		if d := c.lineage[s]; s.Quorate() && d.parent == parent && !d.broke() {
			sets = append(sets, s)
		}
	}
	older := parent
	for older != nil && older.Unfit != "" {
		older = c.lineage[older].parent
	}
	if older != nil && older != parent {
		sets = append(sets, older)
	}
	return sets
}

// beforeDamage returns the last valid set before the newest damage, and the sets
// after it that nobody has read: any of them may be the last with good data.
// Damage is a break that nobody has dealt with, or a set with no valid quorum.
func (c *index) beforeDamage() []*Set {
	var sets []*Set
	damaged := false
	for _, s := range c.sets {
		if c.lineage[s].guard != nil || s.Verdict == Unsound && !s.Quorate() {
			damaged = true
			continue
		}
		if damaged && s.Quorate() {
			sets = append(sets, s)
		}
		if s.State == Complete && s.served(kops.MainEtcd) != nil {
			break
		}
	}
	return sets
}
