package undelete

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/kube/overwrite"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// undoWrites sets fields back, and then prunes, when nothing refers to the new objects any more.
func (p *Plan) undoWrites(ctx context.Context) error {
	if err := p.eachWrite(ctx, Update, p.setBack, "setting objects back"); err != nil {
		return err
	}
	return p.eachWrite(ctx, Delete, p.prune, "deleting new objects")
}

// eachWrite tries each object with an outcome, and again if somebody else wrote to it at the same moment.
func (p *Plan) eachWrite(ctx context.Context, outcome Outcome, try func(context.Context, *Write) error, activity string) error {
	writes := lists.Filter(p.Writes, func(w *Write) bool { return w.Outcome == outcome })
	raced := func(err error) bool { return errors.Is(err, apiserver.ErrExists) }
	var done atomic.Int64
	return explainAPI(ctx, wait.Limited(ctx, requestsAtOnce, writes, func(ctx context.Context, _ int, w *Write) error {
		err := wait.Retry(ctx, retryFor, raced, func() error { return try(ctx, w) })
		p.request.Progress.Count(int(done.Add(1)), len(writes), "%s", activity)
		return w.failOn(err)
	}))
}

// setBack merges again, since the object may have changed after the plan was made.
func (p *Plan) setBack(ctx context.Context, w *Write) error {
	writes, err := p.loadWrites(ctx, w)
	if err != nil {
		return err
	}
	target := &Item{Ref: w.Ref, apiVersion: writes[0].After.GetAPIVersion()}
	_, err = p.live.update(ctx, target, func(live *object.Object) bool {
		result := overwrite.Undo(writes, live)
		// After a try that got this far, the fields are back and still to be reported.
		w.Fields = slices.DeleteFunc(append(w.Fields, result.Fields...), func(field string) bool { return slices.Contains(result.Conflicts, field) })
		w.Fields, w.Conflicts = lists.Distinct(w.Fields), result.Conflicts
		return len(result.Fields) > 0
	})
	if err != nil {
		return err
	}
	var unencodable error
	_, err = p.live.update(ctx, target, func(live *object.Object) (changed bool) {
		changed, unencodable = overwrite.HandBack(writes, live)
		return changed && unencodable == nil
	})
	if err = errors.Join(err, unencodable); err == nil {
		w.Outcome = Updated
	}
	return err
}

func (p *Plan) prune(ctx context.Context, w *Write) error {
	live, err := p.planPrune(ctx, w)
	if live == nil {
		return err
	}
	err = ask(ctx, func() error { return p.live.api.Delete(ctx, address(live.GetAPIVersion(), w.ID()), live) })
	if err == nil {
		w.Outcome = Deleted
	}
	return err
}

// failOn fails the object for an error that is its own, and returns any other.
func (w *Write) failOn(err error) error {
	if err == nil || isFatal(err) {
		return err
	}
	w.set(Failed, err.Error())
	if status := apiserver.Status(err); status != 0 && w.Resource == object.Secrets { // A webhook may quote what it refuses.
		w.Reason = fmt.Sprintf("HTTP %d: %s (the server's message is not shown, since it may hold a value)", status, http.StatusText(status))
	}
	return nil
}

// concludeWrites fails if something of the window stays.
func (p *Plan) concludeWrites() error {
	left := lists.Filter(p.Writes, (*Write).Incomplete)
	if len(left) == 0 {
		return nil
	}
	first, why := left[0], left[0].Reason
	if first.Outcome != Failed && len(first.Conflicts) > 0 {
		why = "changed again since, in " + strings.Join(first.Conflicts, ", ")
	}
	return failure.New("%s did not go back in full. %s: %s", text.Count(len(left), "object"), first.Title(), why).
		Next("The list above gives the reason for each. `lifeboat get` with --at prints an old version. Running this again is harmless.")
}
