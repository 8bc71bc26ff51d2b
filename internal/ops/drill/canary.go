package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// The canaries' names are fixed, so that a drill finds those that a killed one left.
const (
	canaryNamespace = "kube-system"
	firstCanary     = "lifeboat-drill-first"
	secondCanary    = "lifeboat-drill-second"
	// canaryKey holds the drill's id.
	canaryKey = "drill"
)

const (
	// retryLimit is how long the API may keep failing a call, as it does when it has just come back.
	retryLimit = 30 * time.Second
	// removeLimit bounds the removal of the canaries, which Ctrl-C waits for.
	removeLimit = 10 * time.Second
)

// canaries are two ConfigMaps: one written before a set is taken, and one after.
type canaries struct {
	api   *apiserver.Client
	drill string
	// held ends with the drill's hold on its lock, without which the canaries may be another's.
	held context.Context
}

// write creates a canary. Before the first it removes any that are left, lest the set hold them.
func (c canaries) write(name string) error {
	var err error
	if name == firstCanary {
		err = c.remove(c.held)
	}
	if err == nil {
		err = wait.Retry(c.held, retryLimit, mayPass, func() error {
			return c.api.CreateConfigMap(c.held, canaryNamespace, name, map[string]string{canaryKey: c.drill})
		})
	}
	if errors.Is(err, apiserver.ErrExists) { // perhaps from a try whose reply was lost
		if ours, unread := c.exists(name); ours && unread == nil {
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write ConfigMap %s/%s: %w", canaryNamespace, name, err)
	}
	return nil
}

func (c canaries) remove(ctx context.Context) error {
	return wait.Each([]string{firstCanary, secondCanary}, func(_ int, name string) error {
		return wait.Retry(ctx, retryLimit, mayPass, func() error { return c.api.DeleteConfigMap(ctx, canaryNamespace, name) })
	})
}

// examine checks that the first canary came back and the second did not.
func (c canaries) examine(restore string) []Check {
	back := fmt.Sprintf("Compare `lifeboat volumes` with `lifeboat status`. "+
		"`lifeboat rollback --to %s` returns to the volumes from before the drill.", restore)
	first := check.Passed(checkFirstCanary, "the write before the set is there")
	if there, err := c.exists(firstCanary); err != nil {
		first = failedBy(checkFirstCanary, err, askDoctor)
	} else if !there {
		first = check.Failed(checkFirstCanary, "the write before the set is gone: the cluster has lost data that the set should hold").
			WithFix("%s", back)
	}
	second := check.Passed(checkSecondCanary, "the write after the set is gone")
	if there, err := c.exists(secondCanary); err != nil {
		second = failedBy(checkSecondCanary, err, askDoctor)
	} else if there {
		second = check.Failed(checkSecondCanary,
			"the write after the set is still there: the cluster runs on its old data, not on the set's").
			WithFix("%s", back)
	}
	return []Check{{phaseDrill, first}, {phaseDrill, second}}
}

// exists reports whether this drill's canary is there. Only the API's word counts as absence.
func (c canaries) exists(name string) (bool, error) {
	var data map[string]string
	err := wait.Retry(c.held, retryLimit, mayPass, func() (err error) {
		data, err = c.api.ConfigMap(c.held, canaryNamespace, name)
		return err
	})
	if err != nil && !errors.Is(err, apiserver.ErrNotFound) {
		return false, fmt.Errorf("cannot read ConfigMap %s/%s: %w", canaryNamespace, name, err)
	}
	return data[canaryKey] == c.drill, nil
}

// mayPass reports whether another try could change the API's answer.
func mayPass(err error) bool {
	final := []error{apiserver.ErrNotFound, apiserver.ErrExists, apiserver.ErrForbidden, apiserver.ErrCredential}
	return !slices.ContainsFunc(final, func(answer error) bool { return errors.Is(err, answer) })
}

func (d *drill) writeCanary(pair canaries, id, name string) error {
	progress.Of(d.cluster, "canary").Say("writing ConfigMap %s/%s", canaryNamespace, name)
	err := pair.write(name)
	if errors.Is(err, apiserver.ErrForbidden) {
		err = failure.New("%w", err).
			Next("The kubeconfig's user must be allowed to get, create and delete ConfigMaps in %s.", canaryNamespace)
	}
	if err != nil {
		d.found(failedBy(id, err, askDoctor))
	}
	return err
}

// cleanUp removes the canaries, also after ctx has ended.
func (d *drill) cleanUp(ctx context.Context, pair canaries) {
	_ = d.step("clean-up", func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeLimit)
		defer cancel()
		if err := pair.remove(ctx); err != nil {
			d.found(leftBehind(cloud.Brief(err)))
		} else {
			d.found(check.Passed(checkCleanUp, "the canaries are removed"))
		}
		return nil
	})
}

func leftBehind(reason string) check.Result {
	return check.Warned(checkCleanUp, "the canaries were not removed: %s", reason).
		WithFix("They do no harm, and the next live drill removes them. So does `kubectl -n %s delete configmap %s %s --ignore-not-found`.",
			canaryNamespace, firstCanary, secondCanary)
}
