package object

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Kubernetes converts an object when it serves it, and stores it anew only when
// it is written. So etcd keeps versions that no API server has accepted for years.

// recentMinor is the oldest Kubernetes 1.x that counts as today's. A kind that
// became stable after it may still be served only in its stored version.
const recentMinor = 29

// movedFromExtensions holds the groups to which the kinds of "extensions" went.
var movedFromExtensions = map[string]string{
	"DaemonSet": "apps", "Deployment": "apps", "ReplicaSet": "apps",
	"Ingress": "networking.k8s.io", "NetworkPolicy": "networking.k8s.io",
}

// removedKinds holds the Kubernetes versions that removed a kind with no successor.
var removedKinds = map[string]string{
	"ThirdPartyResource.extensions":                         "1.8",
	"InitializerConfiguration.admissionregistration.k8s.io": "1.14",
	"AuditSink.auditregistration.k8s.io":                    "1.19",
	"PodPreset.settings.k8s.io":                             "1.20",
	"PodSecurityPolicy.extensions":                          "1.25",
	"PodSecurityPolicy.policy":                              "1.25",
	"ClusterCIDR.networking.k8s.io":                         "1.29",
	"ResourceClass.resource.k8s.io":                         "1.31",
	"PodSchedulingContext.resource.k8s.io":                  "1.32",
}

// notConverted holds versions whose fields differ from the stable one's, and that no upgrader rewrites.
var notConverted = []string{"autoscaling/v2beta1", "resource.k8s.io/v1alpha3", "resource.k8s.io/v1beta1"}

// upgraders rewrite the fields that differ between a kind's old versions and its stable one.
// They see the stored apiVersion.
var upgraders = map[string]func(*Object){
	"ClusterRoleBinding":         upgradeBinding,
	"CustomResourceDefinition":   upgradeDefinition,
	"DaemonSet":                  upgradeWorkload,
	"Deployment":                 upgradeWorkload,
	"EndpointSlice":              upgradeEndpointSlice,
	"Ingress":                    upgradeIngress,
	"PodDisruptionBudget":        upgradeBudget,
	"PriorityLevelConfiguration": upgradePriorityLevel,
	"ReplicaSet":                 upgradeWorkload,
	"RoleBinding":                upgradeBinding,
	"RuntimeClass":               upgradeRuntimeClass,
	"StatefulSet":                upgradeWorkload,

	"MutatingWebhookConfiguration":   upgradeWebhooks,
	"ValidatingWebhookConfiguration": upgradeWebhooks,
}

func removedKind(kind schema.GroupKind) error {
	if version, ok := removedKinds[kind.String()]; ok {
		return fmt.Errorf("of a kind that Kubernetes %s removed", version)
	}
	return nil
}

// upgrade rewrites an object of a built-in kind in its stable version, unless Kubernetes 1.minor does not have that.
func upgrade(o *Object, minor int) (notes []string, err error) {
	stored := o.GroupVersionKind()
	if err := removedKind(stored.GroupKind()); err != nil {
		return nil, err
	}
	if !strings.Contains(stored.Version, "alpha") && !strings.Contains(stored.Version, "beta") {
		return nil, nil
	}
	stable, ok := stableVersion(stored, minor)
	if !ok || slices.Contains(notConverted, o.GetAPIVersion()) {
		return []string{"the cluster must have the API " + o.GetAPIVersion() + " turned on"}, nil
	}
	if upgradeFields := upgraders[stored.Kind]; upgradeFields != nil {
		upgradeFields(o)
	}
	o.SetGroupVersionKind(stable)
	return nil, nil
}

func stableVersion(stored schema.GroupVersionKind, minor int) (schema.GroupVersionKind, bool) {
	stable := stored.GroupKind().WithVersion("v1")
	switch stored.Group {
	case "apiextensions.k8s.io", "apiregistration.k8s.io":
		return stable, true
	case "extensions":
		stable.Group = movedFromExtensions[stored.Kind]
	case "autoscaling":
		stable.Version = "v2"
	}
	typed, err := scheme.Scheme.New(stable)
	if lifecycle, ok := typed.(interface{ APILifecycleIntroduced() (int, int) }); ok && minor > 0 {
		_, since := lifecycle.APILifecycleIntroduced()
		return stable, since <= max(minor, recentMinor)
	}
	return stable, err == nil
}

// upgradeWorkload writes out the defaults that apps/v1 has changed or does not have.
func upgradeWorkload(o *Object) {
	s := spec(o)
	Remove(s, "rollbackTo", "templateGeneration")
	if labels := Child(s, "template", "metadata", "labels"); labels != nil {
		setDefault(s, "selector", Fields{"matchLabels": labels})
	}
	replacesByHand := []string{"extensions/v1beta1 DaemonSet", "apps/v1beta1 StatefulSet"}
	if s != nil && slices.Contains(replacesByHand, o.GetAPIVersion()+" "+o.GetKind()) {
		setDefault(ensure(s, "updateStrategy"), "type", "OnDelete")
	}
}

// upgradeBudget keeps the meaning of the selector: an empty one selects no Pod in v1beta1, and every Pod in v1.
func upgradeBudget(o *Object) {
	const marker = "pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match"
	selector := Child(spec(o), "selector")
	expressions := Children(selector, "matchExpressions")
	switch {
	case len(Child(selector, "matchLabels")) > 0:
	case len(expressions) == 0:
		Remove(spec(o), "selector")
	case len(expressions) == 1 && expressions[0]["key"] == marker && expressions[0]["operator"] == "DoesNotExist":
		spec(o)["selector"] = Fields{}
	}
}

func upgradeBinding(o *Object) {
	const rbac = "rbac.authorization.k8s.io"
	setDefault(Child(o.Object, "roleRef"), "apiGroup", rbac)
	for _, subject := range Children(o.Object, "subjects") {
		Remove(subject, "apiVersion")
		if o.GetAPIVersion() == rbac+"/v1alpha1" && subject["kind"] == "User" && subject["name"] == "*" {
			subject["kind"] = "Group"
			subject["name"] = "system:authenticated"
		}
		if subject["kind"] != "ServiceAccount" {
			setDefault(subject, "apiGroup", rbac)
		}
	}
}

// upgradeWebhooks writes out the defaults that v1 has changed or does not have.
func upgradeWebhooks(o *Object) {
	for _, webhook := range Children(o.Object, "webhooks") {
		setDefault(webhook, "failurePolicy", "Ignore")
		setDefault(webhook, "matchPolicy", "Exact")
		setDefault(webhook, "timeoutSeconds", int64(30))
		setDefault(webhook, "admissionReviewVersions", []any{"v1beta1"})
	}
}

func upgradePriorityLevel(o *Object) {
	limited := Child(spec(o), "limited")
	move(limited, "assuredConcurrencyShares", limited, "nominalConcurrencyShares")
}

func upgradeRuntimeClass(o *Object) {
	move(spec(o), "runtimeHandler", o.Object, "handler")
	move(spec(o), "overhead", o.Object, "overhead")
	move(spec(o), "scheduling", o.Object, "scheduling")
	Remove(o.Object, "spec")
}
