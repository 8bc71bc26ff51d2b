package inspect

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// needs collects the cluster-scoped objects without which those of a namespace do not work.
type needs struct {
	*Cluster
	found map[object.ID]bool
}

// neededBy returns picks for what the objects of "all" need from outside their namespaces: the
// ClusterRoleBindings of their ServiceAccounts, and the definitions, classes and roles that they name.
// It leaves out PersistentVolumes, whose disks may be gone or in use.
func (c *Cluster) neededBy(ctx context.Context, q Query, picks []pick) ([]pick, error) {
	n := needs{c, map[object.ID]bool{}}
	for _, p := range picks {
		if err := n.addPick(ctx, p); err != nil {
			return nil, err
		}
	}
	if err := n.addBindings(ctx, q.namespace); err != nil {
		return nil, err
	}
	var needed []pick
	for id := range n.found {
		if kind := c.kinds[id.Resource]; kind != nil && id.Namespace == "" && id.Resource != object.Volumes {
			needed = append(needed, pick{kind: kind, name: id.Name, implied: true})
		}
	}
	return needed, nil
}

func (n needs) addPick(ctx context.Context, p pick) error {
	resource := p.kind.Resource
	if object.IsCustom(resource) {
		count, err := n.count(ctx, p)
		if count > 0 {
			n.found[object.ID{Resource: object.Definitions, Name: resource}] = true
		}
		return err
	}
	if !object.HasNeeds(resource) {
		return nil
	}
	return n.eachReadable(ctx, p, n.add)
}

func (n needs) addBindings(ctx context.Context, namespace string) error {
	inNamespace := func(id object.ID) bool { return namespace == "" || id.Home() == namespace }
	return n.eachReadable(ctx, pick{kind: n.kinds[object.ClusterRoleBindings]}, func(ref Ref, binding *object.Object) {
		if slices.ContainsFunc(object.Serves(ref.Resource, binding), inNamespace) {
			n.found[ref.ID()] = true
			n.add(ref, binding)
		}
	})
}

func (n needs) add(ref Ref, o *object.Object) {
	for _, id := range object.Needs(ref.Resource, o) {
		n.found[id] = true
	}
}

// eachReadable calls visit for those of a pick's objects that can be decoded.
func (c *Cluster) eachReadable(ctx context.Context, p pick, visit func(Ref, *object.Object)) error {
	_, err := c.each(ctx, p, func(s stored) error {
		if o, _ := c.Decode(s.key, s.value); o != nil {
			visit(s.Ref, o)
		}
		return nil
	})
	return err
}
