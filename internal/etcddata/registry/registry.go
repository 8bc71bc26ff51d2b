// Package registry knows how kube-apiserver lays objects out in etcd.
package registry

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// Prefix starts the key of every object.
const Prefix = "/registry/"

// What a value starts with, unless it is JSON or encrypted.
const (
	ProtobufMagic = "k8s\x00"
	// CBORMagic is for custom resources, under the CBORServingAndStorage feature gate.
	CBORMagic = "\xd9\xd9\xf7"
)

// Key is the parsed key of an object.
type Key struct {
	// Resource is the plural name, followed by the API group where the key
	// holds one: "pods", "deployments", "widgets.example.com".
	Resource string
	// Directory is the part of the key that the resource's objects share, with its last slash.
	Directory string
	// Namespace is empty for an object that belongs to none.
	Namespace string
	Name      string
}

// renamed maps the directories that are not named after their resource.
var renamed = map[string]string{
	"minions":            "nodes",
	"controllers":        "replicationcontrollers",
	"ingress":            "ingresses",
	"podsecuritypolicy":  "podsecuritypolicies",
	"services/specs":     "services",
	"services/endpoints": "endpoints",
}

// private holds the directories of kube-apiserver's own records, which no API serves.
var private = map[string]bool{"masterleases": true, "peerserverleases": true, "ranges": true}

// Parse splits a key, and reports whether it is the key of an object.
func Parse(key string) (Key, bool) {
	rest, ok := strings.CutPrefix(key, Prefix)
	if !ok {
		return Key{}, false
	}
	first, rest, _ := strings.Cut(rest, "/")
	resource := first
	if first == "services" || strings.Contains(first, ".") {
		var second string
		second, rest, _ = strings.Cut(rest, "/")
		resource = second + "." + first
		if first == "services" {
			resource = first + "/" + second
		}
	}
	if first == "" || rest == "" || private[first] {
		return Key{}, false
	}
	if name, ok := renamed[resource]; ok {
		resource = name
	}
	parsed := Key{Resource: resource, Directory: key[:len(key)-len(rest)], Name: rest}
	if namespace, name, ok := strings.Cut(rest, "/"); ok {
		parsed.Namespace, parsed.Name = namespace, name
	}
	return parsed, true
}

// Encryption returns the provider that encrypted a value at rest, such as
// "aescbc" or "kms", and whether one did.
func Encryption(value []byte) (string, bool) {
	rest, ok := bytes.CutPrefix(value, []byte("k8s:enc:"))
	if !ok {
		return "", false
	}
	provider, _, _ := bytes.Cut(rest[:min(len(rest), 32)], []byte(":"))
	return string(provider), true
}

// UID returns the metadata.uid of a stored object, or "" if it cannot be read.
func UID(value []byte) string {
	if envelope, ok := bytes.CutPrefix(value, []byte(ProtobufMagic)); ok {
		const raw, metadata, uid = 2, 1, 5
		return string(wire.Find(envelope, raw, metadata, uid))
	}
	var object struct{ Metadata struct{ UID string } }
	if json.Unmarshal(value, &object) != nil {
		return ""
	}
	return object.Metadata.UID
}
