package undelete

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// cacheLag is how long the API server may refuse an object because it has not yet seen one that was just created.
const cacheLag = 5 * time.Second

// attempt makes one try at an item.
type attempt func(context.Context, *Item) error

// Execute carries out the plan, and records the outcomes in it. It fails if an object did not come back.
func (p *Plan) Execute(ctx context.Context) error {
	if p.refusal != nil {
		return p.refusal
	}
	defer p.leaveEvent(ctx)
	if err := p.recoverDisks(ctx); err != nil {
		return err
	}
	if err := p.followLinks(ctx); err != nil {
		return err
	}
	if err := p.throughEtcd(ctx, hasBackend); err != nil {
		return err
	}
	var ordinary, gates []*Item
	p.expected = map[object.ID]bool{}
	for _, item := range p.With(Create, Update, Failed) {
		p.expected[item.ID()] = true
		switch {
		case item.Outcome == Failed || item.Through == Etcd:
		case object.IsGate(item.place.resource):
			gates = append(gates, item)
		default:
			ordinary = append(ordinary, item)
		}
	}
	for _, items := range [][]*Item{ordinary, gates} {
		if err := p.settle(ctx, items, p.bringBack, "bringing objects back"); err != nil {
			return explainAPI(ctx, err)
		}
		orphans := slices.DeleteFunc(p.With(Created, Update, Exists), func(item *Item) bool { return !item.awaitsOwner })
		if err := p.settle(ctx, orphans, p.adopt, "pointing objects at their owners"); err != nil {
			return explainAPI(ctx, err)
		}
		p.holdBackGates()
	}
	if err := p.awaitBackends(ctx, p.exact()); err != nil {
		return err
	}
	if err := p.followLinks(ctx); err != nil {
		return err
	}
	if err := p.settle(ctx, lists.Filter(p.With(Create), func(item *Item) bool { return item.Through == API }), p.bringBack, "bringing objects back"); err != nil {
		return explainAPI(ctx, err)
	}
	if err := p.putBack(ctx, p.exact()); err != nil {
		return err
	}
	if err := p.undoWrites(ctx); err != nil {
		return err
	}
	if err := p.recoverDisks(ctx); err != nil {
		return err
	}
	return cmp.Or(p.conclude(), p.concludeWrites())
}

// hasBackend reports whether an item is a webhook or an APIService that needs Pods of the cluster.
func hasBackend(item *Item) bool {
	return object.IsGate(item.Resource) && item.stored != nil && len(object.Serves(item.Resource, item.stored)) > 0
}

func (p *Plan) conclude() error {
	for _, item := range p.Objects {
		if item.dataLost {
			item.Outcome = Failed
		}
	}
	p.warnOfDifferences()
	failed := p.With(Failed)
	if len(failed) == 0 {
		return nil
	}
	first := failed[0]
	return failure.New("%s did not come back whole. %s: %s", text.Count(len(failed), "object"), first.Title(), first.Reason).
		Next("The list above gives the reason for each. Running this again is harmless: it leaves alone what exists.")
}

// settle tries the items in order, again and again, until each has worked or has failed for long enough.
// An object that fails does not hold up the others, since it may be waiting for one of them.
func (p *Plan) settle(ctx context.Context, items []*Item, try attempt, activity string) error {
	total := len(items)
	for lastProgress := time.Now(); len(items) > 0; {
		before := len(items)
		errs, err := p.tryAll(ctx, items, try, func(done int) { p.request.Progress.Count(total-before+done, total, "%s", activity) })
		if err != nil {
			return err
		}
		if len(errs) < before {
			lastProgress = time.Now()
		}
		items = slices.DeleteFunc(slices.Clone(items), func(item *Item) bool {
			cause, again := errs[item]
			if cause != nil && time.Since(lastProgress) >= p.retryFor(cause) {
				item.set(Failed, cause.Error())
				return true
			}
			return !again
		})
		if len(items) > 0 {
			if err := wait.Sleep(ctx, time.Second); err != nil {
				return err
			}
		}
	}
	return nil
}

// tryAll tries each item once, those of one place and resource together. It returns
// the error of each that failed, and nil for each that waits for another.
func (p *Plan) tryAll(ctx context.Context, items []*Item, try attempt, report func(done int)) (map[*Item]error, error) {
	left := map[*Item]error{}
	for tried := 0; tried < len(items); {
		batch := nextBatch(items[tried:])
		var due []*Item
		for _, item := range batch {
			if !item.holdBack() {
				due = append(due, item)
			} else if item.pending() {
				left[item] = nil
			}
		}
		errs := make([]error, len(due))
		err := wait.Limited(ctx, requestsAtOnce, due, func(ctx context.Context, i int, item *Item) error {
			if errs[i] = try(ctx, item); isFatal(errs[i]) {
				return errs[i]
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for i, err := range errs {
			if err != nil {
				left[due[i]] = err
			}
		}
		tried += len(batch)
		report(tried - len(left))
	}
	return left, nil
}

// nextBatch returns the first items, as far as they need no order among them.
func nextBatch(items []*Item) []*Item {
	const most = 200 // so that progress shows
	n := 1
	for n < min(len(items), most) && items[n].place == items[0].place && items[n].Resource == items[0].Resource {
		n++
	}
	return items[:n]
}

// holdBack reports whether an item must not be created yet, and fails it if that will not change.
func (i *Item) holdBack() bool {
	for _, earlier := range i.after {
		switch {
		case i.Outcome != Create || earlier.present():
		case earlier.pending():
			return true
		default:
			i.set(Failed, "held back, because "+earlier.Title()+" must come back first")
			return true
		}
	}
	return false
}

// retryFor returns how long a request that the server refused is worth repeating.
func (p *Plan) retryFor(err error) time.Duration {
	switch status := apiserver.Status(err); {
	case status >= http.StatusInternalServerError: // such as a webhook whose Pods are not back yet
		return p.request.Timeout
	case status == http.StatusForbidden, status == http.StatusNotFound, status == http.StatusConflict:
		return min(cacheLag, p.request.Timeout)
	}
	return 0
}
