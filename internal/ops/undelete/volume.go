package undelete

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/text"
)

// A claim always keeps its spec.volumeName. If that volume is lost, the claim
// stays Pending, which keeps the application from starting on a blank one.

func volumeOf(claim *object.Object) string { return object.Text(claim.Object, "spec", "volumeName") }

func claimRef(volume *object.Object) object.Fields {
	return object.Child(volume.Object, "spec", "claimRef")
}

// keepsDisk reports whether a volume's data outlives its claim.
func keepsDisk(volume *object.Object) bool {
	policy := object.Text(volume.Object, "spec", "persistentVolumeReclaimPolicy")
	return policy != "Delete" && policy != "Recycle"
}

// isFor reports whether a volume is free, or meant for a claim of the item's name.
func isFor(volume *object.Object, claim *Item) bool {
	ref := claimRef(volume)
	return ref == nil || ref["namespace"] == claim.Namespace && ref["name"] == claim.Name
}

// addVolume sees to it that a claim can bind to its old volume again.
func (p *planner) addVolume(ctx context.Context, claim *Item) error {
	id := volumeID(volumeOf(claim.stored))
	if id.Name == "" || claim.differs {
		return nil
	}
	volume, err := p.live.get(ctx, "v1", id)
	switch {
	case isFatal(err):
		return explainAPI(ctx, err)
	case err != nil:
		claim.loses(fmt.Sprintf("cannot read its PersistentVolume (%v)", err))
	case volume == nil || isDeleting(volume):
		return p.addDeletedVolume(ctx, claim, id)
	case !isFor(volume, claim):
		claim.loses(fmt.Sprintf("PersistentVolume %s now belongs to another claim", id.Name))
	default:
		p.backing[id.Name] = &backing{volume: volume, claim: claim}
		p.noteReleased(claim, volume)
	}
	return nil
}

// addDeletedVolume takes a volume from before its claim went. Any later version is released, and would lose its disk again.
func (p *planner) addDeletedVolume(ctx context.Context, claim *Item, id object.ID) error {
	if p.deletions.byID[id] != nil {
		p.claimedUntil[id] = claim.before
		if err := p.want(ctx, []object.ID{id}); err != nil {
			return err
		}
	}
	switch volume := p.byID[id]; {
	case volume != nil && volume.stored == nil && volume.Outcome != Skipped:
	case volume != nil && volume.Outcome != Skipped && isFor(volume.stored, claim):
		p.backing[id.Name] = &backing{volume: volume.stored, claim: claim}
	default:
		claim.loses(fmt.Sprintf("PersistentVolume %s is gone, most likely with its disk, so the claim stays Pending: "+
			"create that volume from a backup of the disk, or create the claim without spec.volumeName for a blank one", id.Name))
	}
	return nil
}

// noteReleased is for a live volume whose claim is gone.
func (p *planner) noteReleased(claim *Item, volume *object.Object) {
	stale := types.UID(object.Text(claimRef(volume), "uid"))
	if stale == "" || claim.past.now.exists && claim.past.now.uid == stale {
		return
	}
	if !keepsDisk(volume) {
		retain := text.Line("kubectl", "patch", "pv", volume.GetName(), "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
		p.warn("The disk of %s is deleted with the claim, and may be gone already. To keep it, run now: `%s`", claim.Title(), retain)
	}
	p.released[claim.ID()] = volume
	if claim.Outcome != Failed && !claim.past.now.deleting && (claim.Outcome != Create || claim.uid != stale) {
		p.rebind(claim)
	}
}

// rebind frees a claim's volume from the UID of the claim that is gone. It stays reserved for the claim's name.
func (p *Plan) rebind(claim *Item) {
	volume := p.released[claim.ID()]
	if volume == nil {
		return
	}
	delete(p.released, claim.ID())
	stale := object.Text(claimRef(volume), "uid")
	ref := inspect.Ref{Resource: object.Volumes, Kind: "PersistentVolume", Name: volume.GetName()}
	item := &Item{Ref: ref, Through: API, past: &past{now: sight(volume)}, apiVersion: "v1", edit: func(live *object.Object) bool {
		if claimRef(live)["uid"] != stale {
			return false
		}
		object.Remove(claimRef(live), "uid", "resourceVersion")
		return true
	}}
	item.set(Update, "freed from the deleted claim, so that "+claim.Path()+" binds to it again")
	p.byID[ref.ID()] = item
	p.Objects = append(p.Objects, item)
}
