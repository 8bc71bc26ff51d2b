package inspect

import (
	"strings"

	"github.com/lifeboat/lifeboat/internal/etcddata/object"
)

// redacted stands for a secret value. It is not base64, so the API server
// refuses the Secret, and applying it cannot overwrite the real values.
const redacted = "<redacted: use --show-secrets>"

// redact hides a Secret's values, and the annotations in which kubectl and
// other tools keep a copy of its manifest. It reports whether there were any.
func redact(secret *object.Object) (hidden bool) {
	for _, values := range []object.Fields{object.Child(secret.Object, "data"), object.Child(secret.Object, "stringData")} {
		for name := range values {
			values[name] = redacted
			hidden = true
		}
	}
	annotations := object.Child(secret.Object, "metadata", "annotations")
	for name, value := range annotations {
		if text, _ := value.(string); holdsManifest(name, text) {
			annotations[name] = redacted
			hidden = true
		}
	}
	return hidden
}

func holdsManifest(annotation, value string) bool {
	return strings.Contains(annotation, "last-applied") || strings.HasSuffix(annotation, "/applied") ||
		strings.Contains(value, `"data"`) || strings.Contains(value, `"stringData"`)
}
