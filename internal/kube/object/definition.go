package object

import (
	"fmt"
	"slices"
	"strings"
)

const preserveUnknown = "x-kubernetes-preserve-unknown-fields"

// upgradeDefinition rewrites a CustomResourceDefinition as v1. The API server
// went on storing them as v1beta1 long after it stopped accepting that version.
func upgradeDefinition(o *Object) {
	s := spec(o)
	if s == nil {
		return
	}
	setDefault(s, "scope", "Namespaced")
	setDefault(s, "preserveUnknownFields", true)
	setDefault(s, "versions", []any{Fields{"name": s["version"], "served": true, "storage": true}})
	// v1beta1 stores once, under these names, what all versions share.
	shared := map[string]string{
		"validation": "schema", "subresources": "subresources",
		"additionalPrinterColumns": "additionalPrinterColumns", "selectableFields": "selectableFields",
	}
	for from, to := range shared {
		for _, version := range Children(s, "versions") {
			if value, ok := s[from]; ok {
				version[to] = value
			}
		}
		Remove(s, from)
	}
	for _, version := range Children(s, "versions") {
		for _, column := range Children(version, "additionalPrinterColumns") {
			move(column, "JSONPath", column, "jsonPath")
		}
	}
	if conversion := Child(s, "conversion"); conversion["strategy"] == "Webhook" {
		webhook := ensure(conversion, "webhook")
		move(conversion, "webhookClientConfig", webhook, "clientConfig")
		move(conversion, "conversionReviewVersions", webhook, "conversionReviewVersions")
		setDefault(webhook, "conversionReviewVersions", []any{"v1beta1"})
	}
	Remove(s, "version")
}

// cleanDefinition adds what v1 demands of a new definition and tolerates the lack of in an old one.
func cleanDefinition(o *Object) {
	s := spec(o)
	for _, version := range Children(s, "versions") {
		if s["preserveUnknownFields"] == true || Child(version, "schema", "openAPIV3Schema") == nil {
			root := ensure(ensure(version, "schema"), "openAPIV3Schema")
			root["type"] = "object"
			// A schema may say nothing of metadata but its names.
			Remove(Child(root, "properties"), "metadata")
			makeStructural(root)
		}
	}
	Remove(s, "preserveUnknownFields")

	const approval = "api-approved.kubernetes.io"
	group := "." + Text(s, "group")
	if strings.HasSuffix(group, ".k8s.io") || strings.HasSuffix(group, ".kubernetes.io") {
		setDefault(ensure(ensure(o.Object, "metadata"), "annotations"), approval, "unapproved, created before approval was required")
	}
}

// makeStructural turns a schema from before pruning into one that v1 accepts and that prunes nothing.
func makeStructural(node Fields) {
	if node == nil {
		return
	}
	if node["type"] == "array" {
		makeStructural(ensure(node, "items"))
		return
	}
	if Text(node, "type") == "" && node["x-kubernetes-int-or-string"] != true || node["type"] == "object" {
		node[preserveUnknown] = true
		// v1 allows no type inside these. Without them the schema accepts more, and never less.
		Remove(node, "anyOf", "oneOf", "allOf", "not")
	}
	properties := Child(node, "properties")
	for name := range properties {
		makeStructural(Child(properties, name))
	}
	makeStructural(Child(node, "additionalProperties"))
	makeStructural(Child(node, "items"))
}

// ServedVersions returns the versions that a definition serves, the stored one first.
func ServedVersions(definition *Object) (served []string) {
	for _, version := range Children(spec(definition), "versions") {
		switch {
		case version["served"] != true:
		case version["storage"] == true:
			served = slices.Insert(served, 0, Text(version, "name"))
		default:
			served = append(served, Text(version, "name"))
		}
	}
	return served
}

// upgradeCustom gives a custom resource a version that its definition serves.
func upgradeCustom(o, definition *Object) error {
	served := ServedVersions(definition)
	stored := o.GroupVersionKind()
	switch {
	case slices.Contains(served, stored.Version) || spec(definition)["versions"] == nil:
		return nil
	case len(served) == 0:
		return fmt.Errorf("stored as %s, and its definition serves no version", o.GetAPIVersion())
	case Text(spec(definition), "conversion", "strategy") == "Webhook":
		return fmt.Errorf("stored as %s, which its definition no longer serves and only its webhook can convert", o.GetAPIVersion())
	}
	// With no webhook, this is all that the API server does too.
	o.SetGroupVersionKind(stored.GroupKind().WithVersion(served[0]))
	return nil
}
