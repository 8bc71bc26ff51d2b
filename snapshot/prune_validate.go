package snapshot

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/volumes"
)

// maxSample is how many of the unread sets that a prune would delete it reads first.
const maxSample = 8

// reading is a proof that is not on record yet, and the set as it is on record.
type reading struct {
	set   *Set
	proof *Proof
}

// validation reads the sets that a prune's decisions rest on, and decides again after each.
type validation struct {
	*index
	past      past
	rules     Rules
	read      func(context.Context, volumes.Target, *Set) (*Proof, error)
	decisions []Decision
	readings  []reading
}

// run reads the newest set that stays, and then sets that would go: a break
// shows only between two sets that were read.
func (v *validation) run(ctx context.Context) error {
	if v.read == nil {
		v.read = Read
	}
	defer v.noteParents()
	for s := v.newestUnread(); s != nil; s = v.newestUnread() {
		obstacle, err := v.validate(ctx, s)
		switch {
		case err != nil:
			return err
		case obstacle != "":
			return failure.Unhealthy("nothing is pruned, since set %s, the newest that would stay, cannot be validated: %s", s.ID, obstacle).
				Next("%s To prune without it, run `lifeboat prune` with --deep=false and your rules.", ReadNeeds)
		case s.Verdict == Unread:
			return nil // lifeboat cannot read volumes of this kind
		}
	}
	for _, s := range spread(v.doomedUnread(), maxSample) {
		obstacle, err := v.validate(ctx, s)
		if err != nil {
			return err
		}
		if obstacle != "" {
			progress.Of(v.cluster, "prune").Warn("the sets that were never read are kept, since set %s cannot be read: %s", s.ID, obstacle)
			v.keepUnread()
			break
		}
	}
	return nil
}

// newestUnread returns the newest restorable set, if it was never read and another would go.
func (v *validation) newestUnread() *Set {
	latest, _ := catalogue.Latest(v.copies(v.past), time.Time{})
	newest := v.find(latest.Source.Name)
	if newest == nil || newest.Verdict != Unread || !slices.ContainsFunc(v.decisions, func(d Decision) bool { return !d.Keep }) {
		return nil
	}
	return newest
}

func (d Decision) goesUnread() bool { return !d.Keep && d.Set.Verdict == Unread && d.Set.Quorate() }

func (v *validation) doomedUnread() (sets []*Set) {
	for _, d := range v.decisions {
		if d.goesUnread() {
			sets = append(sets, d.Set)
		}
	}
	return sets
}

func (v *validation) keepUnread() {
	for i, d := range v.decisions {
		if d.goesUnread() {
			v.decisions[i] = Decision{d.Set, true, []string{"never read, and may be the last good set"}}
		}
	}
}

// spread returns at most n of sets, at even distances from the first to the last.
func spread(sets []*Set, n int) []*Set {
	if len(sets) <= n {
		return sets
	}
	sample := make([]*Set, n)
	for i := range sample {
		sample[i] = sets[i*(len(sets)-1)/(n-1)]
	}
	return sample
}

// validate reads a set and decides again. The obstacle says why the set has no verdict, though it could have one.
func (v *validation) validate(ctx context.Context, s *Set) (obstacle string, err error) {
	proof, err := v.read(ctx, v.cluster, s)
	if err != nil {
		return "", err
	}
	recorded := *s
	v.readings = append(v.readings, reading{&recorded, proof})
	*s = *proof.applyTo(s)
	v.lineage = trace(v.sets, v.journals)
	v.decisions = v.decide(v.past, v.rules)
	if s.Verdict == Unsound {
		progress.Of(v.cluster, "prune").Warn("set %s %s", s.ID, s.Unfit)
	}
	if member, found := lists.Find(proof.Members, MemberProof.Unreadable); found && s.Verdict == Unread {
		return member.Detail, nil
	}
	return "", nil
}

// noteParents has each proof name the set that it was compared with in the end, which may have been read after it.
func (v *validation) noteParents() {
	for _, r := range v.readings {
		if parent := v.lineage[v.find(r.set.ID)].parent; parent != nil {
			r.proof.follow(parent.Time)
		}
	}
}
