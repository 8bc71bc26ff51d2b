package object

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The reasons why an object is not worth creating again, as they follow "it is".
const (
	Owned     = "owned by a controller"
	Generated = "made by the cluster itself"
	Finished  = "finished, and would run again"
)

// remade holds the resources that their controller makes again, from nothing but its own spec.
var remade = []string{"pods", "replicasets", "controllerrevisions", "endpointslices"}

// WhyRoutine returns why an object is not worth creating again, or "". For Endpoints
// it calls service, which returns the Service of the same name or nil.
func WhyRoutine(resource string, o *Object, service func() *Object) string {
	switch {
	case isGenerated(resource, o, service):
		return Generated
	case isRemade(resource, o):
		return Owned
	case IsFinished(resource, o):
		return Finished
	}
	return ""
}

// HoldsData reports whether an operator that makes such an object again would put
// something else in it: a new password, or a blank volume.
func HoldsData(resource string) bool { return resource == Secrets || resource == Claims }

func isRemade(resource string, o *Object) bool {
	controller := metav1.GetControllerOf(o)
	if controller != nil && (slices.Contains(remade, resource) || resource == "jobs" && controller.Kind == "CronJob") {
		return true
	}
	// What belongs to a Pod goes with it: an ephemeral volume's claim, a CiliumEndpoint.
	return slices.ContainsFunc(o.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.Kind == "Pod" && owner.APIVersion == "v1"
	})
}

func isGenerated(resource string, o *Object, service func() *Object) bool {
	apiService := o.GetNamespace() == "default" && o.GetName() == "kubernetes"
	switch resource {
	case "events", "leases":
		return true
	case ConfigMaps:
		return o.GetName() == "kube-root-ca.crt"
	case Services, "endpointslices":
		return apiService
	case "endpoints":
		// A Service that cannot be read most likely has a selector.
		s := service()
		return apiService || s == nil || len(Child(spec(s), "selector")) > 0
	case "priorityclasses":
		return strings.HasPrefix(o.GetName(), "system-")
	case "clusterroles", ClusterRoleBindings:
		return o.GetLabels()["kubernetes.io/bootstrapping"] == "rbac-defaults"
	}
	return false
}

// IsFinished reports whether a Pod or a Job has run to its end.
func IsFinished(resource string, o *Object) bool {
	status := Child(o.Object, "status")
	switch resource {
	case "pods":
		return status["phase"] == "Succeeded" || status["phase"] == "Failed"
	case "jobs":
		return slices.ContainsFunc(Children(status, "conditions"), func(condition Fields) bool {
			return condition["status"] == "True" && (condition["type"] == "Complete" || condition["type"] == "Failed")
		})
	}
	return false
}
