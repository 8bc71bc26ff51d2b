package undelete

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// awaitNamespace is for the way through the API, which cannot call off the deletion of a namespace
// or create anything in it. So a preview takes it as gone, and anything else waits until it is.
func (p *planner) awaitNamespace(ctx context.Context) error {
	past := p.deletions.byID[namespaceID(p.Namespace)]
	if p.Through == Etcd || past == nil {
		return nil
	}
	var live *object.Object
	announced := false
	err := wait.Poll(ctx, p.request.Timeout, 2*time.Second, func() (done bool, err error) {
		live, err = p.live.get(ctx, "v1", namespaceID(p.Namespace))
		done = !isDeleting(live) || p.Preview
		if !done && !announced {
			p.request.Progress.Say("namespace %s is still being deleted; waiting up to %s", p.Namespace, text.Duration(p.request.Timeout))
			announced = true
		}
		return done, explainAPI(ctx, err)
	})
	if errors.Is(err, wait.ErrTimeout) {
		return failure.Refused("namespace %s is still being deleted, so nothing can be created in it.%s", p.Namespace, obstacles(live)).
			Next("`%s` shows what it waits for. When it is gone, run this again. Through etcd its deletion could be called off, but %s.",
				text.Line("kubectl", "describe", "namespace", p.Namespace), p.Why)
	}
	if err == nil && isDeleting(live) {
		p.warn("Namespace %s is still being deleted. With --yes, lifeboat first waits until it is gone.%s", p.Namespace, obstacles(live))
		past.now, past.lost = sighting{looked: true}, past.survived()
	}
	return err
}

// obstacles returns, as sentences, what the namespace controller says that it waits for.
func obstacles(namespace *object.Object) string {
	var sentences strings.Builder
	for _, condition := range object.Children(object.Child(namespace.Object, "status"), "conditions") {
		if condition["status"] == "True" {
			sentences.WriteString(" " + strings.TrimSuffix(object.Text(condition, "message"), ".") + ".")
		}
	}
	return sentences.String()
}
