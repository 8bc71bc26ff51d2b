package undelete

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// bringBack makes one try at what an item is waiting for.
func (p *Plan) bringBack(ctx context.Context, item *Item) error {
	defer item.release()
	if item.uid != "" {
		if _, _, err := p.load(ctx, item); err != nil {
			return err
		}
	}
	if item.Outcome == Create {
		if err := p.create(ctx, item); err != nil {
			return err
		}
	}
	if item.halfMade {
		if err := p.complete(ctx, item); err != nil {
			return err
		}
	}
	if item.Outcome == Update && item.edit != nil {
		changed, err := p.live.update(ctx, item, item.edit)
		if err != nil {
			return err
		}
		item.setUpdated(changed)
	}
	if item.Resource == object.Definitions && item.present() {
		return p.awaitServed(ctx, item)
	}
	return nil
}

func (p *Plan) complete(ctx context.Context, item *Item) (err error) {
	if item.live == nil {
		if item.live, err = p.live.get(ctx, item.apiVersion, item.ID()); item.live == nil {
			return cmp.Or(err, errDeletedAgain)
		}
	}
	if err := p.finish(ctx, item, item.live); err != nil {
		return err
	}
	item.halfMade = false
	if item.Outcome == Update && !item.awaitsOwner {
		item.Outcome = Updated
	}
	return nil
}

func (i *Item) setUpdated(changed bool) {
	i.Outcome = Updated
	if !changed {
		i.Outcome = Exists
	}
}

func (p *Plan) create(ctx context.Context, item *Item) error {
	found, err := p.findOwners(ctx, item)
	if err != nil {
		return err
	}
	manifest := item.manifest.DeepCopy()
	object.Annotate(manifest, cameBackAnnotation, string(item.uid))
	found.applyTo(manifest)
	var created *object.Object
	if item.Resource == object.Services {
		created, err = p.createService(ctx, item, manifest)
	} else {
		created, err = p.live.create(ctx, item.ID(), manifest)
	}
	item.setLive(created)
	if errors.Is(err, apiserver.ErrExists) {
		return p.lostRace(ctx, item, err)
	}
	if err == nil {
		item.Outcome = Created
		item.awaitsOwner, item.halfMade = found.awaited, true
	}
	return err
}

// lostRace is for an object that a controller, or a request whose answer was lost, has just created.
func (p *Plan) lostRace(ctx context.Context, item *Item, conflict error) error {
	live, err := p.live.get(ctx, item.apiVersion, item.ID())
	item.setLive(live)
	switch {
	case err != nil:
		return err
	case item.live == nil:
		return conflict
	case isDeleting(item.live):
		return p.setDeleting(ctx, item)
	default:
		item.setExists()
	}
	return nil
}

// createService gives a Service its old addresses if they are still free.
func (p *Plan) createService(ctx context.Context, item *Item, manifest *object.Object) (created *object.Object, err error) {
	for i, variant := range object.ServiceVariants(item.stored, manifest) {
		created, err = p.live.create(ctx, item.ID(), variant)
		if err == nil && i > 0 {
			item.note("its old cluster IP or node port is taken, so it has new addresses")
		}
		if apiserver.Status(err) != http.StatusUnprocessableEntity {
			break
		}
	}
	return created, err
}

// awaitServed waits until the API server accepts objects of a definition's kind.
func (p *Plan) awaitServed(ctx context.Context, item *Item) error {
	err := wait.Poll(ctx, p.request.Timeout, time.Second, func() (bool, error) {
		definition, err := p.live.get(ctx, item.apiVersion, item.ID())
		if definition == nil {
			return false, err
		}
		conditions := object.Children(object.Child(definition.Object, "status"), "conditions")
		return slices.ContainsFunc(conditions, func(condition object.Fields) bool {
			return condition["type"] == "Established" && condition["status"] == "True"
		}), nil
	})
	if errors.Is(err, wait.ErrTimeout) {
		item.setLive(nil) // What waits for it must not go ahead.
		return errNotServed
	}
	return err
}
