package undelete

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"go.etcd.io/etcd/api/v3/mvccpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// listFrom is the number of objects of one kind from which a list costs less than a request for each.
const listFrom = 50

// sighting is what the live cluster has under a name.
type sighting struct {
	uid types.UID
	// revision is the object's resourceVersion, and created its creationTimestamp in Unix seconds.
	revision, created int64
	// unchecked is why the API would not say.
	unchecked                *error
	looked, exists, deleting bool
}

func sight(o metav1.Object) sighting {
	revision, _ := strconv.ParseInt(o.GetResourceVersion(), 10, 64) // It only narrows a search.
	return sighting{
		uid: o.GetUID(), revision: revision, created: o.GetCreationTimestamp().Unix(),
		looked: true, exists: true, deleting: o.GetDeletionTimestamp() != nil,
	}
}

func (s sighting) present() bool { return s.exists && !s.deleting }

// sightAll asks the API for many objects, and stores each answer where slot says.
func (l liveCluster) sightAll(ctx context.Context, ids []object.ID, version func(object.ID) string, slot func(object.ID) *sighting) error {
	groups := map[apiserver.Address][]object.ID{}
	for _, id := range ids {
		kind := address(version(id), object.ID{Resource: id.Resource})
		groups[kind] = append(groups[kind], id)
	}
	var single []object.ID
	for kind, group := range groups {
		if len(group) < listFrom {
			single = append(single, group...)
		} else if err := l.sightByList(ctx, kind, group, slot); isFatal(err) {
			return err
		} else if err != nil { // This user may be allowed less, or one object may break the list.
			single = append(single, group...)
		}
	}
	return wait.Limited(ctx, requestsAtOnce, single, func(ctx context.Context, _ int, id object.ID) error {
		switch found, err := l.get(ctx, version(id), id); {
		case isFatal(err):
			return err
		case err != nil:
			*slot(id) = sighting{looked: true, unchecked: &err}
		case found == nil:
			*slot(id) = sighting{looked: true}
		default:
			*slot(id) = sight(found)
		}
		return nil
	})
}

func (l liveCluster) sightByList(ctx context.Context, kind apiserver.Address, group []object.ID, slot func(object.ID) *sighting) error {
	first := group[0]
	if !slices.ContainsFunc(group, func(id object.ID) bool { return id.Namespace != first.Namespace }) {
		kind.Namespace = first.Namespace
	}
	asked := make(map[*sighting]bool, len(group))
	for _, id := range group {
		*slot(id) = sighting{looked: true}
		asked[slot(id)] = true
	}
	err := ask(ctx, func() error {
		return l.api.EachMetadata(ctx, kind, func(o apiserver.Listed) {
			if seen := slot(object.ID{Resource: first.Resource, Namespace: o.Metadata.Namespace, Name: o.Metadata.Name}); asked[seen] {
				*seen = sight(&o.Metadata)
			}
		})
	})
	if errors.Is(err, apiserver.ErrNotFound) { // The kind's definition is gone.
		return nil
	}
	return err
}

// look finds out, once, what the live cluster has in the place of some objects of the source.
func (p *planner) look(ctx context.Context, ids []object.ID) error {
	byID := p.deletions.byID
	ids = lists.Filter(ids, func(id object.ID) bool { return byID[id] != nil && !byID[id].now.looked })
	if len(ids) == 0 {
		return nil
	}
	homes := map[object.ID]bool{}
	for _, id := range ids {
		if id.Namespace != "" {
			homes[namespaceID(id.Namespace)] = true
		}
	}
	if err := p.look(ctx, slices.Collect(maps.Keys(homes))); err != nil {
		return err
	}
	var asked []object.ID
	for _, id := range ids {
		if err := p.learnVersion(ctx, id); err != nil {
			return err
		}
		if p.inLostNamespace(id) {
			byID[id].now = sighting{looked: true}
		} else if !byID[id].now.looked {
			asked = append(asked, id)
		}
	}
	version := func(id object.ID) string { return p.versions[id.Resource] }
	if err := p.live.sightAll(ctx, asked, version, p.slot); err != nil {
		return explainAPI(ctx, err)
	}
	for _, id := range asked {
		// Whatever is still in a namespace that is being deleted may go at any moment.
		if home := byID[namespaceID(id.Namespace)]; home != nil && home.now.deleting && byID[id].now.exists {
			byID[id].now.deleting = true
		}
	}
	return p.findLost(ctx, ids)
}

func (p *Plan) slot(id object.ID) *sighting {
	if past := p.deletions.byID[id]; past != nil {
		return &past.now
	}
	return nil
}

func (p *planner) inLostNamespace(id object.ID) bool {
	home := p.deletions.byID[namespaceID(id.Namespace)]
	return home != nil && home.now.looked && !home.now.exists && home.now.unchecked == nil
}

// learnVersion notes a version in which the live cluster serves an object's resource.
func (p *planner) learnVersion(ctx context.Context, id object.ID) error {
	if p.versions[id.Resource] != "" {
		return nil
	}
	definition, err := p.definition(ctx, id.Resource)
	if err != nil {
		return err
	}
	version := p.cluster.APIVersion(id.Resource)
	if definition != nil && len(object.ServedVersions(definition)) > 0 {
		version = object.Text(definition.Object, "spec", "group") + "/" + object.ServedVersions(definition)[0]
	}
	if version == "" {
		v, err := p.read(ctx, id, p.deletions.byID[id].began.revision)
		if err != nil || v.stored == nil {
			return err
		}
		version = v.stored.GetAPIVersion()
	}
	p.versions[id.Resource] = version
	return nil
}

// findLost marks the objects that the source ends with and that were deleted since, even if they are back.
func (p *planner) findLost(ctx context.Context, ids []object.ID) error {
	var written []object.ID
	for _, id := range ids {
		past := p.deletions.byID[id]
		if !past.survived() || past.now.unchecked != nil || !p.request.Until.IsZero() {
			continue
		}
		if past.lost = !past.now.present(); past.lost {
			continue
		}
		value, _, err := p.request.History.End.Get(ctx, p.cluster.Key(id))
		if err != nil {
			return err
		}
		uid, taken := types.UID(registry.UID(value)), p.request.History.Taken
		past.lost = uid != "" && uid != past.now.uid || uid == "" && !taken.IsZero() && past.now.created > taken.Unix()
		if !past.lost && p.Through == Etcd && past.now.revision > p.request.History.Last {
			written = append(written, id)
		}
	}
	return p.readKeys(ctx, written, func(id object.ID, pair *mvccpb.KeyValue) {
		p.deletions.byID[id].lost = pair.CreateRevision > p.request.History.Last // An earlier run has put it back.
	})
}
