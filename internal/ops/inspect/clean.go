package inspect

import (
	"slices"
	"strings"
)

const claims = "persistentvolumeclaims"

var (
	serverMetadata = []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "ownerReferences", "selfLink",
	}
	serverAnnotations = []string{
		"kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision",
		"deprecated.daemonset.template.generation", "batch.kubernetes.io/job-tracking",
		"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller",
		"volume.kubernetes.io/selected-node", "kubernetes.io/service-account.uid",
	}
	// deletionFinalizers are added by a deletion that was under way.
	deletionFinalizers = []string{"foregroundDeletion", "orphan"}
	jobLabels          = []string{"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"}
)

// cleaners remove what the server set in the objects of one resource.
var cleaners = map[string]func(*object){
	namespaces:          func(o *object) { remove(o.Object, "spec") },
	"pods":              func(o *object) { remove(child(o.Object, "spec"), "nodeName", "ephemeralContainers") },
	"persistentvolumes": func(o *object) { remove(child(o.Object, "spec", "claimRef"), "uid", "resourceVersion") },
	"services":          cleanService,
	"jobs":              cleanJob,
	"serviceaccounts":   cleanServiceAccount,
	secrets:             cleanSecret,
	definitions:         upgradeDefinition,
	apiServices:         func(o *object) { o.SetAPIVersion("apiregistration.k8s.io/v1") },
}

// clean turns a stored object into a manifest that creates it anew.
func clean(resource string, o *object) {
	metadata := child(o.Object, "metadata")
	remove(o.Object, "status")
	remove(metadata, serverMetadata...)
	remove(child(metadata, "annotations"), serverAnnotations...)
	o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(name string) bool { return slices.Contains(deletionFinalizers, name) }))
	if cleanKind := cleaners[resource]; cleanKind != nil {
		cleanKind(o)
	}
	for _, name := range []string{"annotations", "labels"} {
		if len(child(metadata, name)) == 0 {
			remove(metadata, name)
		}
	}
	if len(o.GetFinalizers()) == 0 {
		remove(metadata, "finalizers")
	}
}

// cleanService keeps node ports, on which things outside the cluster may depend.
func cleanService(o *object) {
	if spec := child(o.Object, "spec"); spec["clusterIP"] != "None" {
		remove(spec, "clusterIP", "clusterIPs")
	}
}

// cleanJob removes the selector and labels that hold the old Job's UID.
func cleanJob(o *object) {
	if spec := child(o.Object, "spec"); spec["manualSelector"] != true {
		remove(spec, "selector")
		remove(child(spec, "template", "metadata", "labels"), jobLabels...)
		remove(child(o.Object, "metadata", "labels"), jobLabels...)
	}
}

// cleanServiceAccount drops references to the token Secrets that old clusters generated.
func cleanServiceAccount(o *object) {
	var kept []any
	for _, secret := range children(o.Object, "secrets") {
		if name, _ := secret["name"].(string); !strings.HasPrefix(name, o.GetName()+"-token-") {
			kept = append(kept, secret)
		}
	}
	if o.Object["secrets"] = kept; kept == nil {
		remove(o.Object, "secrets")
	}
}

// cleanSecret drops a service account's token, which is tied to the old
// account's UID. The cluster fills in a new one.
func cleanSecret(o *object) {
	if o.Object["type"] == "kubernetes.io/service-account-token" {
		remove(child(o.Object, "data"), "token", "ca.crt", "namespace")
	}
}
