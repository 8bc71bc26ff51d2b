package undelete

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// throughEtcd writes the items whose bytes go back, but for those that late selects.
func (p *Plan) throughEtcd(ctx context.Context, late func(*Item) bool) error {
	due := func() []*Item { return slices.DeleteFunc(p.exact(), late) }
	if len(due()) == 0 {
		return nil
	}
	return p.whileControllersRest(ctx, func(ctx context.Context) error {
		if err := p.tryKeys(ctx, due()); err != nil {
			return err
		}
		if p.refusal = p.findHarm(); p.refusal != nil {
			return p.refusal
		}
		return p.putBack(ctx, due())
	})
}

// putBack writes items, has the API server read them, and takes back what must not stay.
func (p *Plan) putBack(ctx context.Context, items []*Item) error {
	if len(items) == 0 {
		return nil
	}
	p.orderWrites(items)
	written := p.writeAll(ctx, items)
	// What was written is checked even if the run is interrupted: one bad value breaks every list of its kind.
	checking, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(max(p.request.Timeout, etcdLimit), cancel) })
	defer stop()
	if err := cmp.Or(written, p.readBack(checking, items)); err != nil {
		return err
	}
	if err := p.followLinks(ctx); err != nil {
		return err
	}
	return p.takeBackBroken(ctx, items)
}

// orderWrites puts first what other objects cannot do without, and a custom resource after
// what it owns: its operator is not paused, and would make those again.
func (p *Plan) orderWrites(items []*Item) {
	stage := func(item *Item) int {
		switch {
		case item.Resource == object.Namespaces || isMadeForNamespace(item):
			return 0
		case item.Resource == object.Volumes: // Without its claim, it would lose its disk.
			return 2
		case item.place.compare(place{resource: object.Claims}) <= 0:
			return 1
		}
		return 3
	}
	slices.SortStableFunc(items, func(a, b *Item) int {
		if stage(a) == 0 && stage(b) == 0 {
			return cmp.Compare(a.ID().Home(), b.ID().Home())
		}
		return cmp.Compare(stage(a), stage(b))
	})
}

// write is an item with its bytes.
type write struct {
	*Item
	value []byte
}

func (p *Plan) writeAll(ctx context.Context, items []*Item) error {
	var batch []write
	size := 0
	for done, item := range items {
		value, err := p.readValue(ctx, item.ID(), item.before)
		if err != nil {
			return err
		}
		// Each Service has a transaction to itself, since it changes the allocators' maps.
		alone := item.Resource == object.Services || len(batch) > 0 && batch[0].Resource == object.Services
		// A namespace is written with what the cluster would make for it.
		full := len(batch) >= mostOperations || len(batch) >= mostOperations-3 && item.Resource == object.Namespaces
		if alone || full || size+len(value) > mostBytes {
			if err := p.writeBatch(ctx, batch); err != nil {
				return err
			}
			p.request.Progress.Count(done, len(items), "putting objects back")
			batch, size = nil, 0
		}
		batch, size = append(batch, write{item, value}), size+len(value)
	}
	return p.writeBatch(ctx, batch)
}

func (p *Plan) writeBatch(ctx context.Context, batch []write) error {
	const tries = 10
	// Nearly always all keys are free, and the first try takes that for granted.
	for try := range tries {
		held := map[object.ID]*mvccpb.KeyValue{}
		if try > 0 || len(batch) == 1 {
			ids := lists.Map(batch, write.ID)
			if err := p.readKeys(ctx, ids, func(id object.ID, pair *mvccpb.KeyValue) { held[id] = pair }); err != nil {
				return err
			}
		}
		t := &transaction{}
		for _, w := range batch {
			if err := p.stage(ctx, w, held[w.ID()], t); err != nil {
				return err
			}
		}
		batch = slices.DeleteFunc(batch, func(w write) bool { return w.Outcome != Create || w.Through != Etcd })
		revision, err := p.commit(ctx, t)
		if err != nil || revision > 0 {
			p.noteWritten(batch, held, revision)
			return err
		}
	}
	return failure.New("something keeps changing %s", batch[0].Title()).Next("Run this again: it leaves alone what exists.")
}

func (p *Plan) noteWritten(batch []write, held map[object.ID]*mvccpb.KeyValue, revision int64) {
	for _, w := range batch {
		if revision == 0 {
			return
		}
		w.Outcome, w.written = Created, revision
		if pair := held[w.ID()]; pair != nil && pair.Lease == 0 {
			p.replaced[w.ID()] = pair.Value
		}
	}
}

// stage adds an item to a transaction, unless its key holds something that must stay. held is nil for a free key.
func (p *Plan) stage(ctx context.Context, w write, held *mvccpb.KeyValue, t *transaction) error {
	key := p.cluster.Key(w.ID())
	switch {
	case held == nil || held.Lease != 0 && bytes.Equal(held.Value, w.value): // The key is free, or has the value on trial.
		reserved := &transaction{}
		if err := p.reserve(ctx, w.Item, reserved); errors.Is(err, errTaken) {
			return p.viaAPI(ctx, w.Item, err.Error())
		} else if err != nil {
			return err
		}
		t.unchanged, t.writes = append(t.unchanged, reserved.unchanged...), append(t.writes, reserved.writes...)
		t.put(key, w.value, held.GetModRevision())
	case bytes.Equal(held.Value, w.value): // It never went, or a run that was killed wrote it.
		w.Outcome, w.written = Created, held.ModRevision
		if held.CreateRevision <= p.request.History.Last && w.past.now.unchecked == nil {
			w.Outcome, w.past.now.deleting = Exists, false
		}
	case p.isBeingDeleted(w.Item, held):
		t.put(key, w.value, held.ModRevision)
	default:
		return p.yield(ctx, w.Item)
	}
	return nil
}

// isBeingDeleted reports whether a key holds the item's own object, on its way out. Nothing else is ever replaced.
func (p *Plan) isBeingDeleted(item *Item, held *mvccpb.KeyValue) bool {
	o, _ := p.cluster.Decode(string(held.Key), held.Value)
	if o == nil {
		return item.past.now.deleting && held.CreateRevision <= cmp.Or(item.before, p.request.History.Last)
	}
	return o.GetUID() == item.uid && isDeleting(o)
}

// yield is for an item whose name has been taken since the plan was made.
func (p *Plan) yield(ctx context.Context, item *Item) error {
	defer item.release()
	live, err := p.live.get(ctx, item.apiVersion, item.ID())
	if live == nil {
		item.set(Failed, fmt.Sprintf("etcd holds something under its name that the API does not show (%v)", cmp.Or(err, errDeletedAgain)))
		return nil
	}
	if item.past.now = sight(live); isDeleting(live) {
		return p.setDeleting(ctx, item)
	}
	return p.compare(ctx, item)
}
