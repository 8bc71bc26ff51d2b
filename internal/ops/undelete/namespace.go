package undelete

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// setCutoff finds where the namespace's deletion began, if it was deleted.
func (p *planner) setCutoff(ctx context.Context) error {
	if p.request.Since {
		return nil
	}
	id := p.deletions.namespaceID()
	namespace := p.deletions.byID[id]
	atEnd, err := p.cluster.Lookup(ctx, id)
	if err != nil {
		return err
	}
	afterSource := timeline.Point{Revision: math.MaxInt64}
	switch {
	case namespace.survived() && !isPresent(p.liveNamespace):
		p.cutoff = afterSource
	case namespace.survived() && namespace.times == 0 && atEnd != nil && atEnd.GetUID() != p.liveNamespace.GetUID():
		p.cutoff = afterSource
	case namespace.graceful && !namespace.truncated:
		p.cutoff = namespace.began
	}
	return nil
}

// isEarlier reports whether a deletion began so long before the namespace's that it had another reason.
func (p *planner) isEarlier(began timeline.Point) bool {
	if began.Revision >= p.cutoff.Revision {
		return false
	}
	return began.Time.IsZero() || p.cutoff.Time.IsZero() || p.cutoff.Time.Sub(began.Time) > history.SameAccident
}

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
		return done, explainAPI(ctx, err)
	})
	if errors.Is(err, wait.ErrTimeout) {
		return failure.Refused("namespace %s is still being deleted, so nothing can be created in it.%s", p.Namespace,
			obstacles(p.liveNamespace)).
			Next("`%s` shows what it waits for. When it is gone, run this again.",
				text.Line("kubectl", "describe", "namespace", p.Namespace))
	}
	if err == nil && isDeleting(p.liveNamespace) {
		p.warn("Namespace %s is still being deleted. With --yes, lifeboat first waits until it is gone.%s", p.Namespace,
			obstacles(p.liveNamespace))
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
