package undelete

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

func (p *planner) lookAtOwners(ctx context.Context) error {
	var ids []object.ID
	for _, item := range p.exact() {
		for _, link := range p.linksOf(item) {
			ids = append(ids, link.id)
		}
	}
	return p.look(ctx, ids)
}

// link is an object without which the bytes of another must not be in etcd.
type link struct {
	id object.ID
	// uid is "" if any object of that name will do.
	uid types.UID
}

// linksOf returns an item's namespace, definition and owners. A volume and its claim are linked both ways:
// a volume that names a claim which is gone loses its disk, and a claim that its volume does not name is lost.
func (p *Plan) linksOf(item *Item) (links []link) {
	if item.Namespace != "" {
		links = append(links, link{id: namespaceID(item.Namespace)})
	}
	if object.IsCustom(item.Resource) {
		links = append(links, link{id: definitionID(item.Resource)})
	}
	for _, reference := range item.owners {
		id, _ := p.ownerID(item.Namespace, reference)
		links = append(links, link{id, reference.UID})
	}
	switch {
	case item.stored == nil:
	case item.Resource == object.Claims && volumeOf(item.stored) != "":
		links = append(links, link{id: volumeID(volumeOf(item.stored))})
	case item.Resource == object.Volumes && object.Text(item.stored.Object, "status", "phase") == "Bound":
		ref := claimRef(item.stored)
		id := object.ID{Resource: object.Claims, Namespace: object.Text(ref, "namespace"), Name: object.Text(ref, "name")}
		links = append(links, link{id, types.UID(object.Text(ref, "uid"))})
	}
	return links
}

// holds reports whether the object of a link is in the cluster, or will be put there through etcd.
func (p *Plan) holds(l link) bool {
	if item := p.byID[l.id]; item != nil && (item.pending() || item.Outcome == Created) {
		return item.Through == Etcd && (l.uid == "" || item.uid == "" || item.uid == l.uid)
	}
	past := p.deletions.byID[l.id]
	return past != nil && past.now.present() && (l.uid == "" || past.now.uid == l.uid)
}

// broken returns why an item's bytes would not last in etcd, or "".
func (p *Plan) broken(item *Item) string {
	if l, found := lists.Find(p.linksOf(item), func(l link) bool { return !p.holds(l) }); found {
		return fmt.Sprintf("%s %s, which it refers to, is not the one of before", l.id.Resource, l.id.Name)
	}
	return ""
}

// followLinks sends through the API whatever refers to an object that will not be its old self.
func (p *Plan) followLinks(ctx context.Context) error {
	for again := true; again; {
		again = false
		for _, item := range p.exact() {
			if why := p.broken(item); why != "" {
				again = true
				if err := p.viaAPI(ctx, item, why); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
