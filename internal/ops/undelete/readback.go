package undelete

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// trialLife is how long a value that is written on trial stays if lifeboat is killed, in seconds.
const trialLife = 10

var errNameTaken = errors.New("its name has been taken since the plan was made")

// resumeTrials plans again the objects that exist only on trial, because a run was killed. They are about to go.
func (p *Plan) resumeTrials(ctx context.Context) error {
	tried := lists.Filter(p.With(Exists), func(item *Item) bool { return item.Through == Etcd && item.storage.Value().needsTrial() })
	return p.readKeys(ctx, lists.Map(tried, (*Item).ID), func(id object.ID, pair *mvccpb.KeyValue) {
		if item := p.byID[id]; pair.Lease != 0 && id.Resource != "events" {
			item.Outcome, item.past.now = Create, sighting{looked: true}
		}
	})
}

// tryKeys has the API server read one value for each encryption key, and one plain Secret, before the others are
// written. A key may have been rotated out, even under the same name, and only the API server can tell.
func (p *Plan) tryKeys(ctx context.Context, items []*Item) error {
	verdicts := map[storage]string{}
	for _, item := range items {
		kind := item.storage.Value()
		if _, tried := verdicts[kind]; tried || item.past.now.exists || !kind.needsTrial() {
			continue
		}
		if definition := p.byID[definitionID(item.Resource)]; definition != nil && definition.Outcome == Create {
			continue // Nothing can read it yet, so it breaks no list that works today.
		}
		why, err := p.try(ctx, item)
		if errors.Is(err, errNameTaken) {
			continue
		} else if err != nil {
			return err
		}
		verdicts[kind] = why
	}
	for _, item := range items {
		if why := verdicts[item.storage.Value()]; why != "" {
			if err := p.viaAPI(ctx, item, why); err != nil {
				return err
			}
		}
	}
	return p.followLinks(ctx)
}

// try writes an item under a lease of etcd, and returns why the API server cannot read it, or "".
// A value that can be read stays until it is written for good.
func (p *Plan) try(ctx context.Context, item *Item) (why string, err error) {
	value, err := p.readValue(ctx, item.ID(), item.before)
	if err != nil {
		return "", err
	}
	limited, cancel := context.WithTimeout(ctx, etcdLimit)
	defer cancel()
	lease, err := p.request.Etcd.Grant(limited, trialLife)
	if err != nil {
		return "", explainEtcd(ctx, err)
	}
	t := &transaction{}
	t.put(p.cluster.Key(item.ID()), value, 0, clientv3.WithLease(lease.ID))
	if revision, err := p.commit(ctx, t); revision == 0 {
		return "", cmp.Or(err, errNameTaken)
	}
	_, unread := p.live.get(ctx, item.apiVersion, item.ID())
	if unread == nil {
		return "", nil
	}
	if _, err := p.request.Etcd.Revoke(limited, lease.ID); err != nil || isFatal(unread) {
		return "", cmp.Or(explainEtcd(ctx, err), explainAPI(ctx, unread))
	}
	return "the API server can no longer read what is stored in this way, as after a change of the encryption key", nil
}

// readBack has the API server read what was written, and takes back what it cannot.
func (p *Plan) readBack(ctx context.Context, items []*Item) error {
	written := func(item *Item) bool { return item.Outcome == Created && item.Through == Etcd }
	unseen := lists.Filter(items, written)
	version := func(id object.ID) string { return cmp.Or(p.byID[id].storage.Value().apiVersion, p.byID[id].apiVersion) }
	for start := time.Now(); len(unseen) > 0; {
		if err := p.live.sightAll(ctx, lists.Map(unseen, (*Item).ID), version, p.slot); err != nil {
			return explainAPI(ctx, err)
		}
		var again []*Item
		for _, item := range unseen {
			// A kind is served a moment after its definition is back.
			patient := object.IsCustom(item.Resource) && time.Since(start) < min(3*cacheLag, p.request.Timeout)
			retry, err := p.judge(ctx, item, patient)
			if err != nil {
				return err
			}
			if retry {
				again = append(again, item)
			}
		}
		if unseen = again; len(unseen) > 0 {
			if err := wait.Sleep(ctx, 200*time.Millisecond); err != nil {
				return err
			}
		}
	}
	return p.learnOwners(ctx, lists.Filter(items, func(item *Item) bool { return written(item) && item.encrypted }))
}

// judge acts on what the API server made of an item, and reports whether to ask again.
func (p *Plan) judge(ctx context.Context, item *Item, patient bool) (retry bool, err error) {
	switch now := item.past.now; {
	case now.unchecked != nil:
		return false, p.takeBack(ctx, item, fmt.Sprintf("the API server could not read it (%v)", *now.unchecked))
	case !now.exists && patient:
		return true, nil
	case !now.exists:
		return false, p.takeBack(ctx, item, "the API server does not show it, or something deleted it again")
	case now.deleting && item.encrypted:
		return p.stepBack(ctx, item)
	case now.deleting:
		item.set(Failed, errDeletedAgain.Error())
	}
	return false, nil
}

// learnOwners reads from the API what could not be read from the source.
func (p *Plan) learnOwners(ctx context.Context, items []*Item) error {
	err := wait.Limited(ctx, requestsAtOnce, items, func(ctx context.Context, _ int, item *Item) error {
		live, err := p.live.get(ctx, item.apiVersion, item.ID())
		if live != nil {
			item.uid, item.owners = live.GetUID(), live.GetOwnerReferences()
		}
		return err
	})
	if err != nil {
		return explainAPI(ctx, err)
	}
	// An owner reference names the version in which to ask for the owner.
	versions := map[object.ID]string{}
	for _, item := range items {
		for _, reference := range item.owners {
			if id, _ := p.ownerID(item.Namespace, reference); p.slot(id) != nil && !p.slot(id).looked {
				versions[id] = reference.APIVersion
			}
		}
	}
	return explainAPI(ctx, p.live.sightAll(ctx, slices.Collect(maps.Keys(versions)), func(id object.ID) string { return versions[id] }, p.slot))
}

// stepBack replaces an encrypted value that proved to be marked for deletion with the version before it.
func (p *Plan) stepBack(ctx context.Context, item *Item) (retry bool, err error) {
	key := p.cluster.Key(item.ID())
	var last timeline.Change
	err = p.request.History.Changes(ctx, func(other string) bool { return other == key }, func(change timeline.Change) error {
		if item.before == 0 || change.Revision < item.before {
			last = change
		}
		return nil
	})
	if err != nil || last.Previous == nil {
		return false, cmp.Or(err, p.takeBack(ctx, item, "its deletion began before this history does"))
	}
	t := &transaction{}
	t.put(key, last.Previous, item.written)
	item.before = last.Revision
	if item.written, err = p.commit(ctx, t); item.written == 0 {
		item.set(Failed, errDeletedAgain.Error())
	}
	return item.written > 0, err
}

// takeBack leaves an item's key as it was found.
func (p *Plan) takeBack(ctx context.Context, item *Item, why string) error {
	t := &transaction{}
	if old, found := p.replaced[item.ID()]; found {
		t.put(p.cluster.Key(item.ID()), old, item.written)
	} else {
		t.remove(p.cluster.Key(item.ID()), item.written)
	}
	revision, err := p.commit(ctx, t)
	if revision == 0 && (err != nil || item.past.now.exists) {
		item.set(Failed, "written and not taken back, although "+why)
		return err
	}
	item.set(Failed, "taken back, because "+why+"; try --through api")
	item.past.now = sighting{looked: true}
	return nil
}

// takeBackBroken takes back whatever refers to an object that did not come back.
func (p *Plan) takeBackBroken(ctx context.Context, items []*Item) error {
	for again := true; again; {
		again = false
		for _, item := range items {
			if item.Outcome != Created || item.Through != Etcd || p.broken(item) == "" {
				continue
			}
			again = true
			if err := p.takeBack(ctx, item, p.broken(item)); err != nil {
				return err
			}
		}
	}
	return nil
}
