package undelete

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// The garbage collector remembers which owners are gone, and the namespace controller goes on with a deletion
// that it has begun. Both live in kube-controller-manager, which exits when it loses its Lease, and starts afresh.

const (
	// holdSeconds is how long the Lease outlives a lifeboat that is killed.
	holdSeconds = 20
	renewEvery  = 3 * time.Second
	holder      = "lifeboat"
)

var controllersLease = object.ID{Resource: "leases", Namespace: systemNamespace, Name: "kube-controller-manager"}

const leaseVersion = "coordination.k8s.io/v1"

// planPause decides whether the controllers must rest while objects are written.
func (p *planner) planPause(ctx context.Context) error {
	needed := slices.ContainsFunc(p.exact(), func(item *Item) bool {
		return p.owning[item.uid] || len(p.dependents[item.uid]) > 0 || item.encrypted || item.past.now.exists ||
			item.Resource == object.Volumes || item.Resource == object.Claims
	})
	if !needed {
		return nil
	}
	lease, err := p.live.get(ctx, leaseVersion, controllersLease)
	p.Pauses = lease != nil
	return explainAPI(ctx, err)
}

// whileControllersRest runs work while lifeboat holds the Lease, if the plan needs that.
func (p *Plan) whileControllersRest(ctx context.Context, work func(context.Context) error) error {
	if !p.Pauses {
		return work(ctx)
	}
	p.request.Progress.Say("pausing kube-controller-manager")
	me := holder + "_" + string(uuid.NewUUID())
	giveUpTime, err := p.setLease(ctx, "", me)
	if err != nil {
		return explainAPI(ctx, err)
	}
	held, lose := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for wait.Sleep(held, renewEvery) == nil {
			if _, err := p.setLease(held, me, me); err != nil {
				lose(fmt.Errorf("cannot keep kube-controller-manager paused: %w", err))
			}
		}
	})
	if err = explainAPI(held, wait.Sleep(held, giveUpTime)); err == nil {
		err = work(held)
	}
	lose(nil)
	renewing.Wait()
	releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewEvery)
	defer cancel()
	_, _ = p.setLease(releasing, me, "") // Otherwise it runs out by itself.
	return err
}

// setLease hands the Lease from one holder, or from any for "", to another. It returns how long the former needs to give up.
func (p *Plan) setLease(ctx context.Context, from, to string) (giveUpTime time.Duration, err error) {
	lease := &Item{Ref: inspect.Ref{Resource: controllersLease.Resource, Namespace: systemNamespace, Name: controllersLease.Name}, apiVersion: leaseVersion}
	var ours bool
	edit := func(o *object.Object) bool {
		spec := object.Child(o.Object, "spec")
		if ours = spec != nil && (from == "" || spec["holderIdentity"] == from); !ours {
			return false
		}
		// A leader gives up well before its Lease ends: by default within 12 of the 15 seconds.
		seconds, _ := spec["leaseDurationSeconds"].(int64)
		giveUpTime = time.Duration(max(seconds, 15)) * time.Second * 5 / 6
		spec["holderIdentity"], spec["leaseDurationSeconds"] = to, int64(holdSeconds)
		spec["renewTime"] = time.Now().UTC().Format(metav1.RFC3339Micro)
		return true
	}
	err = wait.Retry(ctx, renewEvery, func(err error) bool { return errors.Is(err, apiserver.ErrExists) }, func() error {
		_, err := p.live.update(ctx, lease, edit)
		return err
	})
	if err == nil && !ours {
		err = errors.New("another process has taken its Lease")
	}
	return giveUpTime, err
}

// awaitBackends gives the controllers time to make the Pods behind webhooks, which could otherwise refuse those very Pods.
func (p *Plan) awaitBackends(ctx context.Context, gates []*Item) error {
	for _, gate := range gates {
		for _, service := range object.Serves(gate.Resource, gate.stored) {
			runs := func(item *Item) bool { return item.Namespace == service.Namespace && item.Resource == "deployments" }
			if !p.Pauses || !slices.ContainsFunc(p.With(Created), runs) {
				continue
			}
			err := wait.Poll(ctx, min(time.Minute, p.request.Timeout), time.Second, func() (found bool, err error) {
				pods := apiserver.Address{APIVersion: "v1", Plural: "pods", Namespace: service.Namespace}
				err = p.live.api.EachMetadata(ctx, pods, func(apiserver.Listed) { found = true })
				return found, err
			})
			if errors.Is(err, wait.ErrTimeout) {
				gate.set(Failed, "held back, because no Pod runs behind it yet, and it could refuse them; run this again")
			} else if err != nil {
				return explainAPI(ctx, err)
			}
		}
	}
	return nil
}
