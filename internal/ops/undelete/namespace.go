package undelete

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/object"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// awaitNamespace reads the live namespace. Nothing can be created in one that is being deleted, and its
// deletion cannot be called off. So a preview takes it as gone, and anything else waits until it is.
func (p *planner) awaitNamespace(ctx context.Context) error {
	announced := false
	err := wait.Poll(ctx, p.request.Timeout, 2*time.Second, func() (done bool, err error) {
		p.liveNamespace, err = p.live.get(ctx, "v1", p.deletions.namespaceID())
		done = !isDeleting(p.liveNamespace) || p.Preview
		if !done && !announced {
			p.request.Progress.Say("namespace %s is still being deleted; waiting up to %s", p.Namespace, text.Duration(p.request.Timeout))
			announced = true
		}
		return done, explainAPI(err)
	})
	if errors.Is(err, wait.ErrTimeout) {
		return failure.Refused("namespace %s is still being deleted, so nothing can be created in it.%s", p.Namespace, obstacles(p.liveNamespace)).
			Next("`%s` shows what it waits for. When it is gone, run this again.", text.Line("kubectl", "describe", "namespace", p.Namespace))
	}
	if err == nil && isDeleting(p.liveNamespace) {
		p.warn("Namespace %s is still being deleted. With --yes, lifeboat first waits until it is gone.%s", p.Namespace, obstacles(p.liveNamespace))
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
