package object

import (
	"encoding/json"
	"strings"
)

func upgradeIngress(o *Object) {
	s := spec(o)
	move(s, "backend", s, "defaultBackend")
	upgradeBackend(Child(s, "defaultBackend"))
	for _, rule := range Children(s, "rules") {
		for _, path := range Children(Child(rule, "http"), "paths") {
			setDefault(path, "pathType", "ImplementationSpecific")
			upgradeBackend(Child(path, "backend"))
		}
	}
}

func upgradeBackend(backend Fields) {
	if name := Text(backend, "serviceName"); name != "" {
		portField := "number"
		if Text(backend, "servicePort") != "" {
			portField = "name"
		}
		backend["service"] = Fields{"name": name, "port": Fields{portField: backend["servicePort"]}}
	}
	Remove(backend, "serviceName", "servicePort")
}

func upgradeEndpointSlice(o *Object) {
	for _, endpoint := range Children(o.Object, "endpoints") {
		topology := Child(endpoint, "topology")
		move(topology, "topology.kubernetes.io/zone", endpoint, "zone")
		move(topology, "kubernetes.io/hostname", endpoint, "nodeName")
		Remove(endpoint, "topology")
	}
}

// cleanService keeps a cluster IP that the Service's author chose. It also keeps
// node ports, on which things outside the cluster may depend.
func cleanService(o *Object) {
	Remove(spec(o), "topologyKeys")
	if spec(o)["clusterIP"] != "None" && !chosen(o, "clusterIP") && !chosen(o, "clusterIPs") {
		Remove(spec(o), "clusterIP", "clusterIPs")
	}
}

// chosen reports whether a client set a field of a Service's spec, as opposed to the API server.
func chosen(service *Object, field string) bool {
	for _, entry := range Children(Child(service.Object, "metadata"), "managedFields") {
		// The first apply to an object with no managers gives every field to this one.
		if entry["manager"] == "before-first-apply" {
			continue
		}
		if owned, _ := json.Marshal(Child(entry, "fieldsV1", "f:spec")); strings.Contains(string(owned), `"f:`+field+`"`) {
			return true
		}
	}
	applied := service.GetAnnotations()[LastApplied]
	return strings.Contains(applied, `"`+field+`":`) && !strings.Contains(applied, `"`+field+`":""`)
}

// ServiceVariants returns manifests to try in turn, from a stored Service and its manifest: first
// with all its old addresses, and then without those that the API server had picked.
func ServiceVariants(stored, manifest *Object) []*Object {
	if spec(stored) == nil {
		return []*Object{manifest}
	}
	same := manifest.DeepCopy()
	for _, name := range []string{"clusterIP", "clusterIPs"} {
		if value, ok := spec(stored)[name]; ok {
			spec(same)[name] = value
		}
	}
	if chosen(stored, "nodePort") {
		return []*Object{same, manifest}
	}
	newPorts := manifest.DeepCopy()
	Remove(spec(newPorts), "healthCheckNodePort")
	for _, port := range Children(spec(newPorts), "ports") {
		Remove(port, "nodePort")
	}
	return []*Object{same, manifest, newPorts}
}
