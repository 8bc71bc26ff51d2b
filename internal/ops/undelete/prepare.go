package undelete

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/text"
)

// planner makes a Plan.
type planner struct {
	*Plan
	// identified says that the source is shown to be the live cluster's.
	identified bool
	// bursts are those of the selected objects, oldest first. afterSource says that there was another after the source was taken.
	bursts      []burst
	afterSource bool
	// versions holds, by resource, an API version that the live cluster serves.
	versions map[string]string
	// needs holds what the plan's objects refer to, and owning the UIDs of their owners.
	needs  map[object.ID]bool
	owning map[types.UID]bool
	// dependents holds, by owner, objects that may have gone with the plan's. unknownKin says that some could not be read.
	dependents map[types.UID][]object.ID
	unknownKin bool
	// claimedUntil holds, for a volume, the revision that its claim is taken from before.
	claimedUntil map[object.ID]int64
}

// Prepare works out what is missing and how it comes back. It changes nothing.
func Prepare(ctx context.Context, r Request) (*Plan, error) {
	cluster, err := inspect.Open(ctx, r.History.End, inspect.WithKeys(r.Keys))
	if err != nil {
		return nil, err
	}
	p := &planner{
		versions: map[string]string{}, needs: map[object.ID]bool{}, owning: map[types.UID]bool{}, dependents: map[types.UID][]object.ID{},
		claimedUntil: map[object.ID]int64{},
		Plan: &Plan{
			Source: r.History.Name, Context: r.API.Context, Namespace: r.Query.Namespace(), Preview: r.Preview, Start: r.History.Start,
			request: r, cluster: cluster, live: liveCluster{r.API}, definitions: map[string]*object.Object{},
			byID: map[object.ID]*Item{}, released: map[object.ID]*object.Object{}, replaced: map[object.ID][]byte{},
			backing: map[string]*backing{},
		},
	}
	if p.deletions, err = readDeletions(ctx, r, cluster); err != nil {
		return nil, err
	}
	for _, stage := range []func(context.Context) error{
		p.readCluster, p.checkIdentity, p.checkFound, p.checkWindow, p.readWindow, p.chooseWay, p.awaitNamespace,
		p.addAccident, p.addKin, p.addNamespaces, p.addServants, p.addNeeds, p.addEarlier, p.checkDisks,
		p.checkWays, p.planPause, p.planWrites,
	} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	p.order()
	p.addWarnings()
	p.refusal = p.findHarm()
	return p.Plan, nil
}

// readCluster reads the live cluster's version.
func (p *planner) readCluster(ctx context.Context) (err error) {
	p.minor, err = p.live.minor(ctx)
	return err
}

// checkFound fails if the source knows nothing of what was asked for.
func (p *planner) checkFound(context.Context) error {
	next := "Check the name with `lifeboat history --deleted`. For an older deletion, pass an earlier --since or name an earlier set."
	reach := p.Source
	if !p.Start.IsZero() {
		reach += " or its history since " + text.Time(p.Start)
	}
	if p.Namespace != "" && p.deletions.byID[namespaceID(p.Namespace)] == nil && p.request.Query.Whole() {
		return failure.Refused("there is no namespace %q in %s", p.Namespace, reach).Next("%s", next)
	}
	missing := p.deletions.selection.Named()
	for id := range p.deletions.byID {
		if id.Namespace == "" || p.Namespace == "" || id.Namespace == p.Namespace {
			missing = slices.DeleteFunc(missing, func(named object.ID) bool { return named.Resource == id.Resource && named.Name == id.Name })
		}
	}
	if len(missing) > 0 && p.Namespace != "" {
		reach += fmt.Sprintf(", in namespace %q", p.Namespace)
	}
	if len(missing) > 0 {
		return failure.Refused("%s %q is not in %s", missing[0].Resource, missing[0].Name, reach).Next("%s", next)
	}
	return nil
}

func (p *planner) ref(id object.ID) inspect.Ref {
	ref, _ := p.cluster.Identify(p.cluster.Key(id))
	return ref
}
