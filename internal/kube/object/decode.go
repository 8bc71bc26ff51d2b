package object

import (
	"bytes"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

var (
	// ErrEncrypted is wrapped by the error for a value that no key at hand decrypts.
	ErrEncrypted = errors.New("encrypted at rest")

	errProtobuf = errors.New("stored as protobuf that does not parse")
)

// sameWire maps the versions that k8s.io/api has dropped to one with the same protobuf messages.
var sameWire = map[string]string{
	"autoscaling/v2beta2":                   "autoscaling/v2",
	"batch/v2alpha1":                        "batch/v1",
	"discovery.k8s.io/v1alpha1":             "discovery.k8s.io/v1beta1",
	"flowcontrol.apiserver.k8s.io/v1alpha1": "flowcontrol.apiserver.k8s.io/v1beta1",
	"networking.k8s.io/v1alpha1":            "networking.k8s.io/v1",
	"scheduling.k8s.io/v1alpha1":            "scheduling.k8s.io/v1",
}

// Decoder decodes stored values. Its zero value decrypts nothing.
type Decoder struct{ Keys *encryption.Keys }

// Decode returns the object as it is stored under an etcd key. Its errors say
// why a value cannot be read, as a clause after "it is".
func (d Decoder) Decode(key string, value []byte) (*Object, error) {
	provider, encrypted := registry.Encryption(value)
	switch {
	case !encrypted:
		return decodePlain(value)
	case d.Keys == nil:
		return nil, fmt.Errorf("%w (%s)", ErrEncrypted, provider)
	}
	plain, err := d.Keys.Decrypt(key, value)
	if err != nil {
		return nil, fmt.Errorf("%w (%s), and %w", ErrEncrypted, provider, err)
	}
	return decodePlain(plain)
}

func decodePlain(value []byte) (*Object, error) {
	if envelope, ok := bytes.CutPrefix(value, []byte(registry.ProtobufMagic)); ok {
		return decodeProtobuf(envelope)
	}
	unmarshal := json.Unmarshal
	if bytes.HasPrefix(value, []byte(registry.CBORMagic)) {
		unmarshal = cbor.Unmarshal
	}
	o := &Object{}
	if unmarshal(value, &o.Object) != nil || len(o.Object) == 0 {
		return nil, errors.New("not an object in protobuf, JSON or CBOR")
	}
	return o, nil
}

func decodeProtobuf(data []byte) (*Object, error) {
	var envelope runtime.Unknown
	if envelope.Unmarshal(data) != nil || len(envelope.Raw) == 0 {
		return nil, errProtobuf
	}
	typed, err := newMessage(envelope.TypeMeta)
	if err != nil {
		return nil, err
	}
	if typed.Unmarshal(envelope.Raw) != nil {
		return nil, errProtobuf
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, errProtobuf
	}
	o := &Object{Object: fields}
	o.SetAPIVersion(envelope.APIVersion)
	o.SetKind(envelope.Kind)
	return o, nil
}

func newMessage(stored runtime.TypeMeta) (Message, error) {
	known := stored
	if version, ok := sameWire[stored.APIVersion]; ok {
		known.APIVersion = version
	}
	typed, _ := scheme.Scheme.New(known.GroupVersionKind())
	if typed, ok := typed.(Message); ok {
		return typed, nil
	}
	if err := removedKind(stored.GroupVersionKind().GroupKind()); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("stored as %s, which this lifeboat does not know", stored.APIVersion)
}
