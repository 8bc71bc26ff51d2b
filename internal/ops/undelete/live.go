package undelete

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// requestsAtOnce is how many objects are read or written at a time.
	requestsAtOnce = 8
	// retryFor is how long a request is repeated while the API does not answer.
	retryFor = 15 * time.Second
)

var (
	errDeletedAgain = errors.New("something deleted it in the meantime")
	errNotServed    = errors.New("it was created, but the API server did not start to serve its kind in time")
)

// liveCluster is an API that rides out short outages.
type liveCluster struct{ api *apiserver.Client }

func address(apiVersion string, id object.ID) apiserver.Address {
	plural, _, _ := strings.Cut(id.Resource, ".")
	return apiserver.Address{APIVersion: apiVersion, Plural: plural, Namespace: id.Namespace, Name: id.Name}
}

// Reach fails if the API cannot be used. It is quick, unlike reading a history.
func Reach(ctx context.Context, api *apiserver.Client) error {
	_, err := liveCluster{api}.minor(ctx)
	return err
}

func (l liveCluster) minor(ctx context.Context) (int, error) {
	minor, err := askFor(ctx, func() (int, error) { return l.api.Minor(ctx) })
	return minor, explainAPI(ctx, err)
}

// get returns an object, or nil if there is none.
func (l liveCluster) get(ctx context.Context, apiVersion string, id object.ID) (*object.Object, error) {
	return askFor(ctx, func() (*object.Object, error) { return l.api.Object(ctx, address(apiVersion, id)) })
}

func (l liveCluster) create(ctx context.Context, id object.ID, manifest *object.Object) (*object.Object, error) {
	at := address(manifest.GetAPIVersion(), id)
	return askFor(ctx, func() (*object.Object, error) { return l.api.Create(ctx, at, manifest) })
}

// update reads an item's object, and writes it back if edit changes it.
func (l liveCluster) update(ctx context.Context, item *Item, edit func(*object.Object) bool) (changed bool, err error) {
	o, err := l.get(ctx, item.apiVersion, item.ID())
	if err != nil {
		return false, err
	}
	if o == nil {
		return false, errDeletedAgain
	}
	if !edit(o) {
		return false, nil
	}
	return true, ask(ctx, func() error { return l.api.Update(ctx, address(item.apiVersion, item.ID()), o) })
}

// ask repeats a request that got no answer, or was told to come back later.
func ask(ctx context.Context, request func() error) error {
	mayPass := func(err error) bool {
		unanswered := !apiserver.Answered(err) && !errors.Is(err, apiserver.ErrCredential)
		return unanswered || apiserver.Status(err) == http.StatusTooManyRequests
	}
	err := wait.Retry(ctx, retryFor, mayPass, request)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// askFor is ask for a request that has an answer.
func askFor[T any](ctx context.Context, request func() (T, error)) (answer T, err error) {
	err = ask(ctx, func() (err error) {
		answer, err = request()
		return err
	})
	return answer, err
}

// isFatal reports whether an error is about the connection or the run, and not about one object.
func isFatal(err error) bool {
	if errors.Is(err, errDeletedAgain) || errors.Is(err, errNotServed) {
		return false
	}
	return !apiserver.Answered(err) || errors.Is(err, apiserver.ErrCredential)
}

// explainAPI gives an error of the API its next step.
func explainAPI(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return failure.New("%w", context.Cause(ctx)).Next("Run this again to go on: it leaves alone what exists.")
	case errors.Is(err, apiserver.ErrCredential), errors.Is(err, apiserver.ErrForbidden):
		return failure.New("the Kubernetes API refuses this user: %w", err).Next("%s Then run this again.", apiserver.ExportHint)
	}
	return failure.New("cannot use the Kubernetes API: %w", err).
		Next("Run this again: it leaves alone what exists. If the API is down, `lifeboat doctor` says why.")
}
