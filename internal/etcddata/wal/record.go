package wal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// The types of record.
const (
	metadataRecord = 1 + iota
	entryRecord
	stateRecord
	checksumRecord
	snapshotRecord
)

const (
	frameHeaderSize = 8
	sectorSize      = 512
	// maxRecordSize is far above any request that etcd accepts, and keeps a damaged length from exhausting memory.
	maxRecordSize = 64 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// record is one framed item of a segment. Its checksum covers the data of
// every record so far, across segments.
type record struct {
	kind     uint64
	checksum uint32
	data     []byte
}

// frameSize decodes a frame's header into the size of its record and the size with padding.
func frameSize(header []byte) (size, padded int64) {
	field := binary.LittleEndian.Uint64(header)
	size = int64(field & (1<<56 - 1))
	if field>>63 == 1 {
		return size, size + int64(field>>56&7)
	}
	return size, size
}

func parseRecord(raw []byte) (record, bool) {
	var r record
	err := wire.Each(raw, func(f wire.Field) {
		switch f.Number {
		case 1:
			r.kind = f.Int
		case 2:
			r.checksum = uint32(f.Int)
		case 3:
			r.data = f.Bytes
		}
	})
	return r, err == nil && r.kind >= metadataRecord && r.kind <= snapshotRecord
}

// follows reports whether the record continues the given checksum.
func (r record) follows(previous uint32) bool {
	return r.checksum == crc32.Update(previous, castagnoli, r.data)
}

// numbers returns the first three varint fields of a message, by field number.
func numbers(message []byte) (fields [4]uint64, err error) {
	err = wire.Each(message, func(f wire.Field) {
		if int(f.Number) < len(fields) {
			fields[f.Number] = f.Int
		}
	})
	return fields, err
}

// hasUnwrittenSector is etcd's test for a torn write: part of the frame that
// starts at offset fills a sector's share with zeros.
func hasUnwrittenSector(frame []byte, offset int64) bool {
	for len(frame) > 0 {
		n := min(int(sectorSize-offset%sectorSize), len(frame))
		if isZero(frame[:n]) {
			return true
		}
		frame, offset = frame[n:], offset+int64(n)
	}
	return false
}

func isZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }
