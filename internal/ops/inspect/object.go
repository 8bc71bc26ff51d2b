package inspect

import (
	"bytes"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

// Ref names an object. Its fields come from etcd, and may hold any bytes.
type Ref struct {
	Resource  string `json:"resource"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// stored is an object as etcd holds it.
type stored struct {
	Ref
	key     string
	value   []byte
	implied bool
}

// object is a decoded object of any kind.
type object = unstructured.Unstructured

// fields is an object or a part of one.
type fields = map[string]any

var protobufCodec = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

// decode's errors say why a value cannot be read, as a clause after "it is".
func decode(value []byte) (*object, error) {
	if provider, ok := registry.Encryption(value); ok {
		return nil, fmt.Errorf("encrypted at rest (%s)", provider)
	}
	o := &object{}
	if !bytes.HasPrefix(value, []byte(registry.ProtobufMagic)) {
		if json.Unmarshal(value, &o.Object) != nil || o.Object == nil {
			return nil, errors.New("stored as neither protobuf nor JSON")
		}
		return o, nil
	}
	typed, gvk, err := protobufCodec.Decode(value, nil, nil)
	if runtime.IsNotRegisteredError(err) && gvk != nil {
		return nil, fmt.Errorf("stored as %s, which this lifeboat does not know", gvk.GroupVersion())
	}
	if err == nil {
		o.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	if err != nil {
		return nil, errors.New("stored as protobuf that does not parse")
	}
	o.SetGroupVersionKind(*gvk)
	return o, nil
}

// child returns the nested fields at a path, or nil. They are not copied.
func child(f fields, path ...string) fields {
	for _, name := range path {
		f, _ = f[name].(fields)
	}
	return f
}

// children returns the items of the list under a name that have fields.
func children(f fields, name string) (items []fields) {
	list, _ := f[name].([]any)
	for _, item := range list {
		if item, ok := item.(fields); ok {
			items = append(items, item)
		}
	}
	return items
}

func remove(f fields, names ...string) {
	for _, name := range names {
		delete(f, name)
	}
}
