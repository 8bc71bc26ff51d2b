package undelete

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// checkDisks finds the disks behind the plan's claims and volumes. A volume comes back only with its disk.
func (p *planner) checkDisks(ctx context.Context) error {
	for _, item := range p.With(Create) {
		if item.Resource == object.Volumes && item.stored != nil && p.backing[item.Name] == nil {
			p.backing[item.Name] = &backing{volume: item.stored}
		}
	}
	var found map[string]disks.Disk
	unasked := errors.New("no cluster is named, so AWS was not asked")
	if ids := p.diskIDs(); len(ids) > 0 && p.request.Disks != nil {
		if found, unasked = p.request.Disks.Find(ctx, ids); ctx.Err() != nil {
			return explainAPI(ctx, unasked)
		}
	}
	for name, b := range p.backing {
		item := p.byID[volumeID(name)]
		gone := item != nil && item.Outcome == Create && !item.past.now.exists
		switch d, known := found[disks.Of(b.volume)]; {
		case known && d.Lost():
			p.loseDisk(name, d.Loss())
		case known && d.Place != disks.Present:
			b.note(item, "its disk "+d.ID+" comes out of the Recycle Bin")
		case known || keepsDisk(b.volume):
		case gone && disks.Of(b.volume) != "":
			p.loseDisk(name, fmt.Sprintf("disk %s was most likely deleted with it (%s)", disks.Of(b.volume), cloud.Brief(unasked)))
		case gone:
			p.loseDisk(name, "its disk was deleted with it")
		}
	}
	return nil
}

// backing is a PersistentVolume, old or live, and the plan's claim on it, which may be nil.
type backing struct {
	volume *object.Object
	claim  *Item
	lost   bool
}

func (b *backing) note(volume *Item, remark string) {
	if item := cmp.Or(b.claim, volume); item != nil {
		item.note(remark)
	}
}

func volumeID(name string) object.ID { return object.ID{Resource: object.Volumes, Name: name} }

func (p *Plan) diskIDs() (ids []string) {
	for _, b := range p.backing {
		if id := disks.Of(b.volume); id != "" && !b.lost {
			ids = append(ids, id)
		}
	}
	return ids
}

// loseDisk keeps a volume out, and lets its claim come back Pending, so that the application does not start on a blank disk.
func (p *Plan) loseDisk(name, why string) {
	b := p.backing[name]
	b.lost = true
	if item := p.byID[volumeID(name)]; item != nil && item.Outcome == Create {
		item.set(Failed, why)
	}
	if b.claim != nil {
		b.claim.loses(fmt.Sprintf("PersistentVolume %s is gone: %s. The claim stays Pending: create that volume from a backup of the disk, "+
			"or create the claim without spec.volumeName for a blank one", name, why))
	}
}

// recoverDisks takes the disks out of the Recycle Bin. It is called before the objects come back, and again
// afterwards, since the cluster may have been deleting a disk all the while.
func (p *Plan) recoverDisks(ctx context.Context) error {
	ids := p.diskIDs()
	if len(ids) == 0 || p.request.Disks == nil {
		return nil
	}
	found, err := p.request.Disks.Recover(ctx, ids, p.request.Progress)
	if cloud.Denied(err) {
		return nil // The plan has gone by the volumes' reclaim policies.
	}
	if err != nil {
		return failure.New("%w", err).Next("Run this again: it leaves alone what exists.")
	}
	for name, b := range p.backing {
		if d := found[disks.Of(b.volume)]; d.Lost() && !b.lost {
			p.loseDisk(name, d.Loss())
		}
	}
	return nil
}

// isReclaimed reports whether a volume has lost its claim, and the cluster is deleting it with its disk.
func isReclaimed(resource string, volume *object.Object) bool {
	return resource == object.Volumes && volume != nil && !keepsDisk(volume) && object.Text(volume.Object, "status", "phase") == "Released"
}
