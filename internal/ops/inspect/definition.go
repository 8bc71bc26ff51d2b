package inspect

// upgradeDefinition rewrites a CustomResourceDefinition as v1. The API server
// went on storing them as v1beta1 long after it stopped accepting that version.
func upgradeDefinition(o *object) {
	spec := child(o.Object, "spec")
	if o.GetAPIVersion() != "apiextensions.k8s.io/v1beta1" || spec == nil {
		return
	}
	o.SetAPIVersion("apiextensions.k8s.io/v1")
	// v1beta1 stores once, under these names, what all versions share.
	shared := map[string]string{
		"validation": "schema", "subresources": "subresources",
		"additionalPrinterColumns": "additionalPrinterColumns", "selectableFields": "selectableFields",
	}
	for from, to := range shared {
		for _, version := range children(spec, "versions") {
			if value, ok := spec[from]; ok {
				version[to] = value
			}
		}
		remove(spec, from)
	}
	for _, version := range children(spec, "versions") {
		for _, column := range children(version, "additionalPrinterColumns") {
			move(column, "JSONPath", column, "jsonPath")
		}
	}
	if conversion := child(spec, "conversion"); conversion["strategy"] == "Webhook" {
		webhook := fields{}
		move(conversion, "webhookClientConfig", webhook, "clientConfig")
		move(conversion, "conversionReviewVersions", webhook, "conversionReviewVersions")
		conversion["webhook"] = webhook
	}
	remove(spec, "version")
}

func move(from fields, oldName string, to fields, newName string) {
	if value, ok := from[oldName]; ok {
		delete(from, oldName)
		to[newName] = value
	}
}
