package undelete

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// ReasonEarlier is why an object is skipped that was most likely deleted on purpose.
const ReasonEarlier = "deleted earlier, so probably on purpose"

// longestDeletion is how long a finalizer may hold a deletion for what follows it to belong to the same burst.
const longestDeletion = 5 * time.Minute

// burst is deletions that followed each other closely.
type burst struct{ began, ended moment }

func (b burst) reaches(at moment) bool { return at.since(b.ended) <= history.MaxPause }

// addAccident adds the selected objects that went in the last burst, or all that --since or a name asks for.
// The burst is found without regard to what has come back since, so that a second run finds the same one.
func (p *planner) addAccident(ctx context.Context) error {
	selected := p.selected()
	if err := p.look(ctx, selected); err != nil {
		return err
	}
	if err := p.findBursts(ctx, selected); err != nil {
		return err
	}
	if err := p.findLaterAccident(ctx, selected); err != nil {
		return err
	}
	return p.add(ctx, slices.DeleteFunc(selected, p.isEarlier))
}

// addEarlier lists what is selected and stays deleted.
func (p *planner) addEarlier(ctx context.Context) error { return p.add(ctx, p.selected()) }

func (p *planner) selected() (ids []object.ID) {
	for id, past := range p.deletions.byID {
		if !past.planned && (past.times > 0 || p.request.Until.IsZero()) && p.deletions.selection.Includes(p.ref(id)) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p *planner) findBursts(ctx context.Context, selected []object.ID) error {
	byID := p.deletions.byID
	deleted := lists.Filter(selected, func(id object.ID) bool { return byID[id].times > 0 })
	slices.SortFunc(deleted, func(a, b object.ID) int { return cmp.Compare(byID[a].began.revision, byID[b].began.revision) })
	for _, id := range deleted {
		own := burst{byID[id].began, byID[id].ended}
		if own.ended.since(own.began) > longestDeletion {
			own.ended = own.began
		}
		last := len(p.bursts) - 1
		if last >= 0 && own.ended.revision <= p.bursts[last].ended.revision {
			continue
		}
		switch _, routine, err := p.routineAt(ctx, id, own.began.revision); {
		case err != nil:
			return err
		case routine: // Controllers delete such objects all day.
		case last >= 0 && p.bursts[last].reaches(own.began):
			p.bursts[last].ended = own.ended
		default:
			p.bursts = append(p.bursts, own)
		}
	}
	return nil
}

// findLaterAccident finds out whether objects were deleted after the source was taken, and not because of a deletion in it.
func (p *planner) findLaterAccident(ctx context.Context, selected []object.ID) error {
	for _, id := range selected {
		if p.afterSource || !p.deletions.byID[id].lost {
			continue
		}
		stored, routine, err := p.routineAt(ctx, id, 0)
		if err != nil {
			return err
		}
		p.afterSource = !routine && !isDeleting(stored) && !p.wentWithAnother(id, stored)
	}
	return nil
}

// wentWithAnother reports whether the history has the deletion of an object's owner or definition.
func (p *planner) wentWithAnother(id object.ID, stored *object.Object) bool {
	causes := []object.ID{definitionID(id.Resource)}
	if stored != nil {
		for _, reference := range stored.GetOwnerReferences() {
			owner, _ := p.ownerID(id.Namespace, reference)
			causes = append(causes, owner)
		}
	}
	return slices.ContainsFunc(causes, func(cause object.ID) bool {
		past := p.deletions.byID[cause]
		return past != nil && past.times > 0 && !past.survived()
	})
}

// isEarlier reports whether an object's last deletion came before the accident, and nothing asks for it.
func (p *planner) isEarlier(id object.ID) bool {
	past := p.deletions.byID[id]
	switch {
	case past.times == 0 || past.lost || past.wanted || p.request.Since || p.deletions.selection.Names(p.ref(id)):
		return false
	case p.afterSource || len(p.bursts) == 0:
		return true
	}
	return p.bursts[len(p.bursts)-1].began.since(past.began) > history.MaxPause
}

// burstOf returns the burst in which a deletion began, or that deletion alone.
func (p *planner) burstOf(past *past) (found burst, shared bool) {
	for _, b := range slices.Backward(p.bursts) {
		if b.began.revision <= past.began.revision && b.reaches(past.began) {
			return b, true
		}
	}
	return burst{past.began, past.ended}, false
}

// wasDeleted reports whether an object is taken from before its last deletion, and not from the end of the history.
// What has its name at the end may be a blank that an operator made, so while that exists it is compared with the old one.
func (p *planner) wasDeleted(id object.ID) bool {
	past := p.deletions.byID[id]
	return past.times > 0 && (!past.survived() || p.request.Since || !past.lost && !p.isEarlier(id))
}
