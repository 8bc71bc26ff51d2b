// Package wire picks fields out of protocol buffers without their generated
// types and without copying.
package wire

import "google.golang.org/protobuf/encoding/protowire"

// Field is one field of a message. Int is set for a varint, and Bytes, which
// points into the message, for a string, bytes or nested message.
type Field struct {
	Number protowire.Number
	Int    uint64
	Bytes  []byte
}

// Each calls visit for every field of a message, in order.
func Each(message []byte, visit func(Field)) error {
	for len(message) > 0 {
		number, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return protowire.ParseError(n)
		}
		message = message[n:]
		field := Field{Number: number}
		switch kind {
		case protowire.VarintType:
			field.Int, n = protowire.ConsumeVarint(message)
		case protowire.BytesType:
			field.Bytes, n = protowire.ConsumeBytes(message)
		default:
			n = protowire.ConsumeFieldValue(number, kind, message)
		}
		if n < 0 {
			return protowire.ParseError(n)
		}
		message = message[n:]
		visit(field)
	}
	return nil
}

// Find follows field numbers down through nested messages and returns the
// bytes at the end, or nil if they are absent or a message is malformed.
func Find(message []byte, path ...protowire.Number) []byte {
	for _, number := range path {
		var found []byte
		err := Each(message, func(f Field) {
			if f.Number == number {
				found = f.Bytes
			}
		})
		if err != nil {
			return nil
		}
		message = found
	}
	return message
}
