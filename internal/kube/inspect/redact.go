package inspect

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// redacted stands for a secret value. It is not base64, so the API server
// refuses the Secret, and applying it cannot overwrite the real values.
const redacted = "<redacted: use --show-secrets>"

// harmless holds the annotations of a Secret that only name other things. Any other
// may hold a copy of its values, as those of kubectl, kapp and other tools do.
var harmless = []string{
	"kubernetes.io/service-account.name", "kubernetes.io/service-account.uid",
	"meta.helm.sh/release-name", "meta.helm.sh/release-namespace", "helm.sh/resource-policy",
	"cert-manager.io/certificate-name", "cert-manager.io/common-name", "cert-manager.io/alt-names",
	"cert-manager.io/issuer-name", "cert-manager.io/issuer-kind", "cert-manager.io/issuer-group",
	"argocd.argoproj.io/tracking-id",
}

// redact hides a Secret's values and its annotations. It reports whether there were any.
func redact(secret *object.Object) (hidden bool) {
	for _, values := range []object.Fields{object.Child(secret.Object, "data"), object.Child(secret.Object, "stringData")} {
		for name := range values {
			values[name] = redacted
			hidden = true
		}
	}
	hadValues := hidden
	annotations := object.Child(secret.Object, "metadata", "annotations")
	for name := range annotations {
		if !slices.Contains(harmless, name) {
			annotations[name] = redacted
			hidden = true
		}
	}
	if hidden && !hadValues { // The API server would take the markers for annotations.
		secret.Object["data"] = object.Fields{"redacted": redacted}
	}
	return hidden
}
