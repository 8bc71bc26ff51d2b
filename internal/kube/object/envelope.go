package object

import (
	"bytes"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

// Message is a built-in object, which etcd holds as protobuf in an envelope.
type Message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// Unwrap reads a stored value into a message of its kind, and reports whether that worked.
func Unwrap(value []byte, into Message) (envelope runtime.Unknown, ok bool) {
	rest, ok := bytes.CutPrefix(value, []byte(registry.ProtobufMagic))
	ok = ok && envelope.Unmarshal(rest) == nil && into.Unmarshal(envelope.Raw) == nil
	return envelope, ok
}

// Wrap is the inverse of Unwrap.
func Wrap(envelope runtime.Unknown, m Message) (value []byte, err error) {
	if envelope.Raw, err = m.Marshal(); err != nil {
		return nil, err
	}
	value, err = envelope.Marshal()
	return append([]byte(registry.ProtobufMagic), value...), err
}
