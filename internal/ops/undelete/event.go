package undelete

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
)

// leaveEvent records who wrote to etcd, since neither admission nor the audit log saw it.
func (p *Plan) leaveEvent(ctx context.Context) {
	count := lists.Count(p.With(Created), func(item *Item) bool { return item.Through == Etcd })
	if count == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retryFor)
	defer cancel()
	now := time.Now().UTC()
	id := object.ID{Resource: "events", Namespace: systemNamespace, Name: fmt.Sprintf("lifeboat.%x", now.UnixNano())}
	_, err := p.live.create(ctx, id, &object.Object{Object: object.Fields{
		"apiVersion": "v1", "kind": "Event", "metadata": object.Fields{"name": id.Name},
		"involvedObject": object.Fields{"kind": "Namespace", "namespace": systemNamespace, "name": cmp.Or(p.Namespace, systemNamespace)},
		"type":           "Warning", "reason": "Undeleted", "source": object.Fields{"component": fieldManager},
		"firstTimestamp": now.Format(time.RFC3339), "lastTimestamp": now.Format(time.RFC3339),
		"message": fmt.Sprintf("%s put %s from %s back into etcd", p.caller(ctx), text.Count(count, "object"), p.Source),
	}})
	if err != nil {
		p.warn("The Event that records this run could not be created: %v", err)
	}
}

// caller returns the name by which the API server knows this user.
func (p *Plan) caller(ctx context.Context) string {
	const version = "authentication.k8s.io/v1"
	review, err := p.live.create(ctx, object.ID{Resource: "selfsubjectreviews", Name: "self"},
		&object.Object{Object: object.Fields{"apiVersion": version, "kind": "SelfSubjectReview"}})
	if err != nil || object.Text(review.Object, "status", "userInfo", "username") == "" {
		return "The user of context " + p.Context
	}
	return "User " + object.Text(review.Object, "status", "userInfo", "username")
}
