package undelete

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"unique"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// Way is how objects come back.
type Way string

const (
	// Etcd puts an object's own bytes back, so it has its UID, status, owners and field managers.
	Etcd Way = "etcd"
	// API creates a new object with the old contents.
	API Way = "api"
)

// storage is how a value is stored. The API server can read all values that are stored alike, or none.
type storage struct{ resource, apiVersion, sealing string }

// needsTrial reports whether the API server's encryption settings decide if it can read such values.
func (s storage) needsTrial() bool {
	return s.sealing != registry.Unencrypted || s.resource == object.Secrets
}

// chooseWay decides for the whole plan. Single objects may still have to go through the API.
func (p *planner) chooseWay(ctx context.Context) error {
	p.Through = API
	switch r := p.request; {
	case r.Through == API:
		p.Why = "--through api was given"
		return nil
	case r.Etcd == nil:
		p.Why = fmt.Sprintf("etcd cannot be reached (%v)", cmp.Or(r.NoEtcd, errors.New("no endpoint is known")))
	case !p.identified:
		p.Why = "the source is not known to be this cluster's"
	default:
		if p.Why = p.whyNotThisEtcd(ctx); p.Why == "" {
			p.Through, p.Why = Etcd, "so each keeps its UID"
		}
	}
	if p.Through == API && p.request.Through == Etcd {
		return failure.Refused("the objects cannot go through etcd: %s", p.Why).
			Next("`lifeboat verify` shows how etcd is reached. With --through api, they come back as new objects.")
	}
	return nil
}

// whyNotThisEtcd returns "" if the API server keeps its objects in the etcd that was reached.
func (p *planner) whyNotThisEtcd(ctx context.Context) string {
	id := namespaceID(systemNamespace)
	live, err := p.live.get(ctx, "v1", id)
	if live == nil {
		return fmt.Sprintf("this user cannot read namespace kube-system (%v)", cmp.Or(err, apiserver.ErrNotFound))
	}
	same := false
	err = p.readKeys(ctx, []object.ID{id}, func(_ object.ID, pair *mvccpb.KeyValue) {
		same = strconv.FormatInt(pair.ModRevision, 10) == live.GetResourceVersion() &&
			slices.Contains([]string{"", string(live.GetUID())}, registry.UID(pair.Value))
	})
	switch {
	case err != nil:
		return err.Error()
	case !same:
		return "the etcd that answers is not the one behind context " + p.Context
	}
	return ""
}

// checkWays sends through the API whatever a guard keeps out of etcd.
func (p *planner) checkWays(ctx context.Context) error {
	if p.Through == Etcd {
		p.addRoutine()
		for _, guard := range []func(context.Context) error{p.resumeTrials, p.checkVersions, p.checkAddresses, p.lookAtOwners} {
			if err := guard(ctx); err != nil {
				return err
			}
		}
	}
	for _, item := range p.exact() {
		if p.Through == Etcd && !item.dataLost && !isDeleting(item.stored) && !isReclaimed(item.Resource, item.stored) {
			continue
		}
		if err := p.viaAPI(ctx, item, ""); err != nil {
			return err
		}
	}
	return p.followLinks(ctx)
}

// exact returns the items that are yet to be written to etcd.
func (p *Plan) exact() []*Item {
	return lists.Filter(p.Objects, func(item *Item) bool { return item.Outcome == Create && item.Through == Etcd })
}

// addRoutine brings back the ReplicaSets and finished Jobs of the accident. As they were, they cause no rollout and no run.
func (p *planner) addRoutine() {
	for _, item := range p.With(Skipped) {
		var anchor *Item
		switch {
		case item.routine == object.Finished:
			if _, shared := p.burstOf(item.past); item.Revision == 0 || shared && !p.isEarlier(item.ID()) {
				anchor = item
			}
		case isMadeForNamespace(item):
			anchor = p.byID[namespaceID(item.Namespace)]
		case item.routine == object.Owned && slices.Contains([]string{"replicasets", "controllerrevisions", "jobs"}, item.Resource):
			id, _ := p.ownerID(item.Namespace, item.owners[0])
			anchor = p.byID[id]
		}
		if anchor == item || anchor != nil && anchor.staysItself() && item.past.wentAfter(anchor.Revision) {
			item.Outcome, item.Reason = Create, ""
		}
	}
}

// isMadeForNamespace reports whether the cluster makes such an object as soon as it sees a namespace without it.
func isMadeForNamespace(item *Item) bool {
	return item.Resource == object.ConfigMaps && item.Name == "kube-root-ca.crt" || item.Resource == object.ServiceAccounts && item.Name == "default"
}

func (p *planner) checkVersions(ctx context.Context) error {
	versions := map[storage]string{}
	for _, item := range p.exact() {
		kind := item.storage.Value()
		if item.encrypted {
			continue // The API server reads one before the others are written.
		}
		if _, known := versions[kind]; !known {
			var err error
			if versions[kind], err = p.readsAs(ctx, kind); isFatal(err) {
				return explainAPI(ctx, err)
			}
		}
		if versions[kind] != "" {
			item.storage = unique.Make(storage{kind.resource, versions[kind], kind.sealing})
		} else if err := p.viaAPI(ctx, item, "the cluster does not serve "+kind.apiVersion); err != nil {
			return err
		}
	}
	return nil
}

// readsAs returns a version in which the API server shows values that are stored in some way, or "".
func (p *planner) readsAs(ctx context.Context, kind storage) (string, error) {
	if definition := p.definitions[kind.resource]; definition != nil {
		if slices.Contains(object.ServedVersions(definition), path.Base(kind.apiVersion)) {
			return kind.apiVersion, nil
		}
		return "", nil
	}
	id := object.ID{Resource: kind.resource}
	err := ask(ctx, func() error { return p.live.api.Serves(ctx, address(kind.apiVersion, id)) })
	// The list of a kind that is served fails if one of its values cannot be decoded.
	if err == nil || apiserver.Status(err) >= http.StatusInternalServerError {
		return kind.apiVersion, nil
	}
	// Some kinds are written in a version that is not served, such as definitions in v1beta1.
	served, current := p.cluster.APIVersion(kind.resource), false
	if errors.Is(err, apiserver.ErrNotFound) && served != "" {
		current, err = askFor(ctx, func() (bool, error) { return p.live.api.StoresAs(ctx, address(served, id), kind.apiVersion) })
	}
	if !current {
		return "", err
	}
	return served, nil
}

// viaAPI makes an item a new object, or fails it if that would do harm. why is "" if the whole plan goes that way.
func (p *Plan) viaAPI(ctx context.Context, item *Item, why string) error {
	defer item.release()
	item.Through = API
	if item.routine != "" {
		item.set(Skipped, item.routine)
		return nil
	}
	if p.request.Through == Etcd {
		item.set(Failed, "it cannot go through etcd: "+cmp.Or(why, "its old state no longer holds"))
		return nil
	}
	if why != "" {
		item.note("through the API, because " + why)
	}
	notes, refused, err := p.load(ctx, item)
	switch {
	case err != nil:
		return err
	case refused != nil:
		item.set(Failed, refused.Error()) // One object that cannot come back must not stop the others.
	case item.past.now.exists:
		return p.setDeleting(ctx, item)
	case wouldRunAgain(item.Resource, item.stored, keepsStatus(p.definitions[item.Resource])) && !p.deletions.selection.Names(item.Ref):
		item.runsAgain = true
		item.set(Failed, "held back, because a new one would run again; name it to create it all the same")
	default:
		for _, note := range notes {
			item.note(note)
		}
		p.rebind(item)
	}
	return nil
}
