package inspect

import "strings"

// redacted stands for a secret value. It is not base64, so the API server
// refuses the Secret, and applying it cannot overwrite the real values.
const redacted = "<redacted: use --show-secrets>"

// redact hides a Secret's values, and the annotations in which kubectl and
// other tools keep a copy of its manifest. It reports whether there were any.
func redact(secret *object) (hidden bool) {
	for _, values := range []fields{child(secret.Object, "data"), child(secret.Object, "stringData")} {
		for name := range values {
			values[name], hidden = redacted, true
		}
	}
	annotations := child(secret.Object, "metadata", "annotations")
	for name, value := range annotations {
		if text, _ := value.(string); holdsManifest(name, text) {
			annotations[name], hidden = redacted, true
		}
	}
	return hidden
}

func holdsManifest(annotation, value string) bool {
	return strings.Contains(annotation, "last-applied") || strings.HasSuffix(annotation, "/applied") ||
		strings.Contains(value, `"data"`) || strings.Contains(value, `"stringData"`)
}
