// Package standin is a stand-in for the Kubernetes API server: a few kinds, stored in etcd under the keys and in
// the encoding that Kubernetes uses, and served as JSON.
package standin

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// Object is a built-in Kubernetes object.
type Object interface {
	runtime.Object
	metav1.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// Kind is a kind of object that the stand-in stores.
type Kind struct {
	// Resource is the plural in URLs.
	Resource string
	// Etcd names the etcd cluster that holds the kind where the cluster has one of that name; otherwise main does.
	Etcd       string
	name       string
	group      string
	directory  string
	namespaced bool
	empty      func() Object
}

// The kinds that the stand-in stores.
var (
	Namespaces = Kind{"namespaces", "main", "Namespace", "", "namespaces", false, func() Object { return &corev1.Namespace{} }}
	Nodes      = Kind{"nodes", "main", "Node", "", "minions", false, func() Object { return &corev1.Node{} }}
	ConfigMaps = Kind{"configmaps", "main", "ConfigMap", "", "configmaps", true, func() Object { return &corev1.ConfigMap{} }}
	Secrets    = Kind{"secrets", "main", "Secret", "", "secrets", true, func() Object { return &corev1.Secret{} }}
	Roles      = Kind{"roles", "main", "Role", rbacv1.GroupName, "roles", true, func() Object { return &rbacv1.Role{} }}
	Events     = Kind{"events", "events", "Event", "", "events", true, func() Object { return &corev1.Event{} }}
	Leases     = Kind{"leases", "leases", "Lease", coordinationv1.GroupName, "leases", true, func() Object { return &coordinationv1.Lease{} }}
	Jobs       = Kind{"jobs", "main", "Job", batchv1.GroupName, "jobs", true, func() Object { return &batchv1.Job{} }}

	Claims      = Kind{"persistentvolumeclaims", "main", "PersistentVolumeClaim", "", "persistentvolumeclaims", true, func() Object { return &corev1.PersistentVolumeClaim{} }}
	Volumes     = Kind{"persistentvolumes", "main", "PersistentVolume", "", "persistentvolumes", false, func() Object { return &corev1.PersistentVolume{} }}
	Attachments = Kind{"volumeattachments", "main", "VolumeAttachment", storagev1.GroupName, "volumeattachments", false, func() Object { return &storagev1.VolumeAttachment{} }}
	CSINodes    = Kind{"csinodes", "main", "CSINode", storagev1.GroupName, "csinodes", false, func() Object { return &storagev1.CSINode{} }}

	kinds = []Kind{Namespaces, Nodes, ConfigMaps, Secrets, Roles, Events, Leases, Jobs, Claims, Volumes, Attachments, CSINodes}
)

var protobufMagic = []byte("k8s\x00")

func (k Kind) key(namespace, name string) string {
	return path.Join("/registry", k.directory, namespace) + "/" + name
}

func (k Kind) groupKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.group, Version: "v1", Kind: k.name}
}

func (k Kind) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.group, Resource: k.Resource}
}

// List returns the objects of a namespace, or of all for "", and the store's revision.
func (k Kind) List(ctx context.Context, store engine.Store, namespace string) ([]Object, int64, error) {
	pairs, revision, err := store.List(ctx, k.key(namespace, ""))
	if err != nil {
		return nil, 0, err
	}
	objects := make([]Object, len(pairs))
	for i, pair := range pairs {
		if objects[i], err = k.decodePair(pair); err != nil {
			return nil, 0, err
		}
	}
	return objects, revision, nil
}

// Get returns one object, or an error for which apierrors.IsNotFound holds.
func (k Kind) Get(ctx context.Context, store engine.Store, namespace, name string) (Object, error) {
	key := k.key(namespace, name)
	pairs, _, err := store.List(ctx, key)
	if err != nil {
		return nil, err
	}
	if len(pairs) == 0 || pairs[0].Key != key {
		return nil, apierrors.NewNotFound(k.groupResource(), name)
	}
	return k.decodePair(pairs[0])
}

// Create stores an object unless it exists, in which case the error is engine.ErrConflict.
func (k Kind) Create(ctx context.Context, store engine.Store, object Object) error {
	return k.write(ctx, store, object, new(int64))
}

// Put stores an object, whether or not it exists.
func (k Kind) Put(ctx context.Context, store engine.Store, object Object) error {
	return k.write(ctx, store, object, nil)
}

// Delete removes an object if it exists.
func (k Kind) Delete(ctx context.Context, store engine.Store, namespace, name string) error {
	_, err := store.Apply(ctx, engine.Change{Key: k.key(namespace, name)})
	return err
}

func (k Kind) write(ctx context.Context, store engine.Store, object Object, ifRevision *int64) error {
	if object.GetUID() == "" {
		object.SetUID(newUID())
		object.SetCreationTimestamp(metav1.Now())
	}
	object.SetResourceVersion("")
	value, err := k.encode(object)
	if err != nil {
		return fmt.Errorf("encoding %s %s: %w", k.name, object.GetName(), err)
	}
	revision, err := store.Apply(ctx, engine.Change{Key: k.key(object.GetNamespace(), object.GetName()), Value: value, IfRevision: ifRevision})
	k.stamp(object, revision)
	return err
}

// stamp sets the fields that are served but not stored.
func (k Kind) stamp(object Object, revision int64) {
	object.GetObjectKind().SetGroupVersionKind(k.groupKind())
	object.SetResourceVersion(strconv.FormatInt(revision, 10))
}

func (k Kind) encode(object Object) ([]byte, error) {
	raw, err := object.Marshal()
	if err != nil {
		return nil, err
	}
	apiVersion, kind := k.groupKind().ToAPIVersionAndKind()
	envelope, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: apiVersion, Kind: kind}, Raw: raw}).Marshal()
	return append(bytes.Clone(protobufMagic), envelope...), err
}

// decode reads an object in Kubernetes' protobuf envelope, or in JSON.
func (k Kind) decode(value []byte) (Object, error) {
	object := k.empty()
	body, isProtobuf := bytes.CutPrefix(value, protobufMagic)
	if !isProtobuf {
		return object, json.Unmarshal(value, object)
	}
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(body); err != nil {
		return nil, err
	}
	return object, object.Unmarshal(envelope.Raw)
}

func (k Kind) decodePair(pair engine.Pair) (Object, error) {
	object, err := k.decode(pair.Value)
	if err != nil {
		return nil, fmt.Errorf("decoding %s: %w", pair.Key, err)
	}
	k.stamp(object, pair.Revision)
	return object, nil
}

func newUID() types.UID {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}

func generatedName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:5]) }
