package clock

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// Stamps are the times in a stored object, in Unix seconds. Zero is none.
type Stamps struct {
	// Created is its creationTimestamp, which only the API server sets.
	Created int64
	// Changed is the newest time in its metadata: of its creation, of a managed field, or of the request to delete it.
	Changed int64
	// Renewed is a Lease's renewTime, which its holder sets.
	Renewed int64
	// Deleting says that it has a deletionTimestamp.
	Deleting bool
}

// StampsOf returns the times in the value of a key. An encrypted value has none.
func StampsOf(key string, value []byte) Stamps {
	var s Stamps
	if envelope, ok := bytes.CutPrefix(value, []byte(registry.ProtobufMagic)); ok {
		s = protobufStamps(envelope)
	} else if bytes.HasPrefix(value, []byte("{")) {
		s = jsonStamps(value)
	}
	if !strings.HasPrefix(key, registry.Prefix+"leases/") {
		s.Renewed = 0
	}
	s.Changed = max(s.Changed, s.Created)
	return s
}

// The numbers of the fields that hold or lead to times.
const (
	envelopeObject = 2
	objectMetadata = 1
	objectSpec     = 2
	leaseRenewTime = 4

	metaCreation      = 8
	metaDeletion      = 9
	metaGracePeriod   = 10
	metaManagedFields = 17
	managedFieldsTime = 4
)

func protobufStamps(envelope []byte) Stamps {
	var s Stamps
	var deletion, grace int64
	object := wire.Find(envelope, envelopeObject)
	err := wire.Each(wire.Find(object, objectMetadata), func(f wire.Field) {
		switch f.Number {
		case metaCreation:
			s.Created = seconds(f.Bytes)
		case metaDeletion:
			deletion = seconds(f.Bytes)
		case metaGracePeriod:
			grace = int64(f.Int)
		case metaManagedFields:
			s.Changed = max(s.Changed, seconds(wire.Find(f.Bytes, managedFieldsTime)))
		}
	})
	if err != nil {
		return Stamps{}
	}
	s.Changed = max(s.Changed, plausible(deletion-grace))
	s.Deleting = deletion != 0
	s.Renewed = seconds(wire.Find(object, objectSpec, leaseRenewTime))
	return s
}

// seconds reads a Time or a MicroTime.
func seconds(message []byte) (unix int64) {
	_ = wire.Each(message, func(f wire.Field) { // A malformed time is no time.
		if f.Number == 1 {
			unix = int64(f.Int)
		}
	})
	return plausible(unix)
}

// plausible drops the zero times of Go and Unix, and what would overflow.
func plausible(unix int64) int64 {
	const year2200 = 7258118400
	if unix < 0 || unix > year2200 {
		return 0
	}
	return unix
}

func jsonStamps(value []byte) Stamps {
	var object struct {
		Metadata struct {
			CreationTimestamp, DeletionTimestamp time.Time
			DeletionGracePeriodSeconds           int64
			ManagedFields                        []struct{ Time time.Time }
		}
		Spec struct{ RenewTime time.Time }
	}
	_ = json.Unmarshal(value, &object) // What did parse is still of use.
	meta := object.Metadata
	s := Stamps{
		Created:  plausible(meta.CreationTimestamp.Unix()),
		Changed:  plausible(meta.DeletionTimestamp.Unix() - meta.DeletionGracePeriodSeconds),
		Renewed:  plausible(object.Spec.RenewTime.Unix()),
		Deleting: !meta.DeletionTimestamp.IsZero(),
	}
	for _, managed := range meta.ManagedFields {
		s.Changed = max(s.Changed, plausible(managed.Time.Unix()))
	}
	return s
}
