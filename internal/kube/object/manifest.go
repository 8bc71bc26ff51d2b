package object

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

const (
	// LastApplied is the annotation in which kubectl apply keeps the manifest.
	LastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// TokenType is the type of a Secret that holds a ServiceAccount's token.
	TokenType = "kubernetes.io/service-account-token"
)

var (
	serverMetadata = []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "ownerReferences", "selfLink", "clusterName", "initializers",
	}
	serverAnnotations = []string{
		LastApplied, "deployment.kubernetes.io/revision",
		"deprecated.daemonset.template.generation", "batch.kubernetes.io/job-tracking",
		"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller",
		"volume.kubernetes.io/selected-node", "kubernetes.io/service-account.uid",
		"autoscaling.alpha.kubernetes.io/conditions", "autoscaling.alpha.kubernetes.io/current-metrics",
	}
	// serverFinalizers belong to a deletion that was under way, or to the Job of a Pod.
	serverFinalizers = []string{
		"foregroundDeletion", "orphan", "customresourcecleanup.apiextensions.k8s.io", "batch.kubernetes.io/job-tracking",
	}
	jobLabels = []string{"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"}
)

// cleaners remove what the server set in the objects of one resource.
var cleaners = map[string]func(*Object){
	Namespaces:      func(o *Object) { Remove(o.Object, "spec") },
	Volumes:         func(o *Object) { Remove(Child(spec(o), "claimRef"), "uid", "resourceVersion") },
	Services:        cleanService,
	ServiceAccounts: cleanServiceAccount,
	Secrets:         cleanSecret,
	Definitions:     cleanDefinition,
	"pods":          cleanPod,
	"jobs":          cleanJob,
}

// Target is what is known of the cluster that a manifest is for.
type Target struct {
	// Minor is the x of its Kubernetes 1.x, or 0 for the newest.
	Minor int
	// Definition is the CustomResourceDefinition of the object's kind, or nil.
	Definition *Object
}

// IsCustom reports whether a resource comes from a CustomResourceDefinition.
func IsCustom(resource string) bool {
	return strings.Contains(resource, ".") && resource != Definitions && resource != APIServices
}

// ToManifest turns a stored object into a manifest that creates it anew. The notes
// say what will be different. An error says why the target would refuse the
// object, as a clause after "it is".
func ToManifest(resource string, o *Object, target Target) (notes []string, err error) {
	switch {
	case o.GetName() == "" || o.GetKind() == "" || o.GetAPIVersion() == "":
		err = errors.New("stored without a name, a kind or an apiVersion")
	case !IsCustom(resource):
		notes, err = upgrade(o, target.Minor)
	case target.Definition != nil:
		err = upgradeCustom(o, target.Definition)
	}
	more, refused := checkKind(resource, o)
	clean(resource, o)
	return append(notes, more...), cmp.Or(err, refused)
}

// checkKind deals with what an old object of some kinds has and a new one cannot.
func checkKind(resource string, o *Object) (notes []string, err error) {
	switch resource {
	case mutatingWebhooks, validatingWebhooks:
		for _, webhook := range Children(o.Object, "webhooks") {
			if effects := webhook["sideEffects"]; effects != "None" && effects != "NoneOnDryRun" {
				webhook["sideEffects"] = "NoneOnDryRun"
				notes = []string{"sideEffects is now NoneOnDryRun, as v1 demands, so dry runs will call the webhook too"}
			}
		}
	case "certificatesigningrequests":
		if signer := Text(spec(o), "signerName"); signer == "" || signer == "kubernetes.io/legacy-unknown" {
			err = errors.New("a request to the legacy signer, which v1 refuses")
		}
	case Services:
		if spec(o)["type"] == "LoadBalancer" {
			notes = []string{"if its load balancer was deleted, the new one has another DNS name"}
		}
	case Secrets:
		if o.Object["type"] == TokenType {
			notes = []string{"it gets a new token, because the old one is tied to the old ServiceAccount"}
		}
	}
	return notes, err
}

func clean(resource string, o *Object) {
	if cleanKind := cleaners[resource]; cleanKind != nil {
		cleanKind(o)
	}
	metadata := Child(o.Object, "metadata")
	Remove(o.Object, "status")
	Remove(metadata, serverMetadata...)
	Remove(Child(metadata, "annotations"), serverAnnotations...)
	o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(name string) bool { return slices.Contains(serverFinalizers, name) }))
	for _, name := range []string{"annotations", "labels"} {
		if len(Child(metadata, name)) == 0 {
			Remove(metadata, name)
		}
	}
	if len(o.GetFinalizers()) == 0 {
		Remove(metadata, "finalizers")
	}
}

// cleanPod removes what the scheduler and admission set, and refuse to be told.
func cleanPod(o *Object) {
	Remove(spec(o), "nodeName", "ephemeralContainers", "priority", "preemptionPolicy", "overhead")
}

// cleanJob removes the selector and labels that hold the old Job's UID.
func cleanJob(o *Object) {
	if spec(o)["manualSelector"] != true {
		Remove(spec(o), "selector")
		Remove(Child(spec(o), "template", "metadata", "labels"), jobLabels...)
		Remove(Child(o.Object, "metadata", "labels"), jobLabels...)
	}
}

// cleanServiceAccount drops references to the token Secrets that old clusters generated.
func cleanServiceAccount(o *Object) {
	var kept []any
	for _, secret := range Children(o.Object, "secrets") {
		if !strings.HasPrefix(Text(secret, "name"), o.GetName()+"-token-") {
			kept = append(kept, secret)
		}
	}
	Remove(o.Object, "secrets")
	if kept != nil {
		o.Object["secrets"] = kept
	}
}

// cleanSecret drops a service account's token, which is tied to the old
// account's UID. The cluster fills in a new one.
func cleanSecret(o *Object) {
	if o.Object["type"] == TokenType {
		Remove(Child(o.Object, "data"), "token", "ca.crt", "namespace")
	}
}
