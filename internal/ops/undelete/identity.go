package undelete

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

const systemNamespace = "kube-system"

// checkIdentity refuses a source that is not shown to be the live cluster's. One sign in common is
// enough: a cluster whose etcd was wiped keeps its CA, and one whose CA was rotated keeps its UIDs.
func (p *planner) checkIdentity(ctx context.Context) error {
	err := p.identify(ctx)
	if p.waived("data") && ctx.Err() == nil {
		return nil
	}
	return err
}

func (p *planner) identify(ctx context.Context) error {
	const next = "Check the source, --name and --context. To write its objects there all the same, pass --skip-check identity."
	if from, named := p.request.History.Cluster, p.request.Cluster; from != "" && named != "" && from != named {
		return failure.Refused("%s is an archive of %s, and not of %s", p.Source, from, named).Next(next)
	}
	compared := false
	for _, id := range []object.ID{
		{Resource: object.Namespaces, Name: systemNamespace},
		{Resource: object.Namespaces, Name: p.Namespace},
		{Resource: "configmaps", Namespace: systemNamespace, Name: "kube-root-ca.crt"},
		{Resource: "configmaps", Namespace: p.Namespace, Name: "kube-root-ca.crt"},
	} {
		if id.Home() == "" {
			continue
		}
		then, err := p.cluster.Lookup(ctx, id)
		if err != nil {
			return err
		}
		now, err := p.live.get(ctx, "v1", id)
		if err != nil && !errors.Is(err, apiserver.ErrForbidden) { // A user may be confined to one namespace.
			return explainAPI(ctx, err)
		}
		if then == nil || now == nil {
			continue
		}
		if then.GetUID() == now.GetUID() || shareAuthority(then, now) {
			p.identified = true
			return nil
		}
		// The namespace itself may have been made again.
		compared = compared || id.Resource != object.Namespaces || id.Name == systemNamespace
	}
	switch {
	case compared:
		return failure.Refused("%s comes from another cluster than that of context %s: "+
			"they have neither kube-system's UID nor a CA in common", p.Source, p.Context).
			Next(next)
	case !p.request.Own:
		return failure.Refused("nothing shows that %s comes from the cluster of context %s: "+
			"one of them lacks kube-system, or this user may not read it", p.Source, p.Context).
			Next(next)
	}
	return nil
}

func (p *Plan) waived(resource string) bool {
	return p.request.Waivers.Cover(check.Result{ID: check.Identity, Resource: resource})
}

// shareAuthority reports whether two ConfigMaps publish the same certificate.
func shareAuthority(a, b *object.Object) bool {
	certificates := func(o *object.Object) []string {
		return strings.Split(strings.Join(strings.Fields(object.Text(o.Object, "data", "ca.crt")), ""), "-----BEGINCERTIFICATE-----")[1:]
	}
	theirs := certificates(b)
	return slices.ContainsFunc(certificates(a), func(certificate string) bool { return slices.Contains(theirs, certificate) })
}
