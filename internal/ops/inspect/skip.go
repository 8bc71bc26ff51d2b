package inspect

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The reasons for leaving an object out of "all", as they follow a number.
const (
	skipOwned     = "owned by a controller"
	skipGenerated = "made by the cluster itself"
	skipFinished  = "finished, and would run again"
)

// whySkip returns the reason why an object is not worth applying, or "".
func (c *Cluster) whySkip(ctx context.Context, ref Ref, o *object) (string, error) {
	// A StatefulSet would make its claims again, but on blank volumes.
	if owner := metav1.GetControllerOf(o); owner != nil && ref.Resource != namespaces && (ref.Resource != claims || owner.Kind != "StatefulSet") {
		return skipOwned, nil
	}
	status := child(o.Object, "status")
	var generated, finished bool
	var err error
	switch ref.Resource {
	case "events", "leases":
		generated = true
	case "configmaps":
		generated = ref.Name == "kube-root-ca.crt"
	case "endpoints":
		generated, err = c.serviceSelects(ctx, ref)
	case "pods":
		finished = status["phase"] == "Succeeded" || status["phase"] == "Failed"
	case "jobs":
		finished = slices.ContainsFunc(children(status, "conditions"), func(condition fields) bool {
			return condition["status"] == "True" && (condition["type"] == "Complete" || condition["type"] == "Failed")
		})
	}
	switch {
	case generated:
		return skipGenerated, err
	case finished:
		return skipFinished, err
	}
	return "", err
}

// serviceSelects reports whether the Service of the same name has a selector,
// and so gets its Endpoints made for it.
func (c *Cluster) serviceSelects(ctx context.Context, endpoints Ref) (selects bool, err error) {
	_, err = c.each(ctx, pick{kind: c.kinds["services"], namespace: endpoints.Namespace, name: endpoints.Name}, func(s stored) error {
		service, _ := decode(s.value) // One that is encrypted most likely has a selector.
		selects = service == nil || len(child(service.Object, "spec", "selector")) > 0
		return nil
	})
	return selects, err
}
