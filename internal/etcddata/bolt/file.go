// Package bolt reads and checks a bbolt file that may be damaged.
//
// bbolt itself trusts its pages: on a bad one it faults, recurses without end
// or panics in a goroutine of its own, and no caller can recover from those.
// This reader makes the checks of bbolt's Tx.Check with every length verified.
package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"math"
)

const (
	magic      = 0xED0CDAED
	version    = 2
	noFreelist = math.MaxUint64

	headerSize  = 16 // of a page: id, flags, count, overflow
	metaSize    = 64
	minPageSize = 1 << 10
	maxPageSize = 64 << 10

	branchPage   = 0x01
	leafPage     = 0x02
	metaPage     = 0x04
	freelistPage = 0x10

	// maxSpan bounds one page with its overflow. A leaf holds up to four
	// oversized values, and etcd advises against values over 10 MiB.
	maxSpan = 128 << 20
)

var le = binary.LittleEndian

// Damage is an error in the file's contents, as opposed to a failure to read it.
type Damage string

func (d Damage) Error() string { return string(d) }

func damaged(format string, args ...any) error { return Damage(fmt.Sprintf(format, args...)) }

// File is a database as of its last transaction.
type File struct {
	r        io.ReaderAt
	pageSize uint64
	root     uint64
	freelist uint64
	pages    uint64
	txid     uint64
}

// Open checks the meta pages, and that the file is as long as they say.
func Open(r io.ReaderAt, size int64) (*File, error) {
	f, err := newestMeta(r, size)
	if err != nil {
		return nil, err
	}
	if have := uint64(size) / f.pageSize; f.pages > have {
		return nil, damaged("the file ends after %d of its %d pages", have, f.pages)
	}
	return f, f.checkMetaHeaders()
}

// HeadSize is how much of a file's start Size needs.
const HeadSize = maxPageSize + headerSize + metaSize

// Size returns the bytes that a database's pages take, and the size of one, from the start of its file.
func Size(head []byte) (size, pageSize int64, err error) {
	f, err := newestMeta(bytes.NewReader(head), int64(len(head)))
	if err != nil {
		return 0, 0, err
	}
	return int64(min(f.pages, math.MaxInt64/f.pageSize) * f.pageSize), int64(f.pageSize), nil
}

// newestMeta picks the newer valid meta page, as bbolt does.
func newestMeta(r io.ReaderAt, size int64) (*File, error) {
	var newest *File
	for offset := int64(0); offset <= maxPageSize && offset+headerSize+metaSize <= size; offset = max(2*offset, minPageSize) {
		meta := make([]byte, metaSize)
		if _, err := r.ReadAt(meta, offset+headerSize); err != nil {
			return nil, err
		}
		f := parseMeta(r, meta)
		if f != nil && (offset == 0 || uint64(offset) == f.pageSize) && (newest == nil || f.txid > newest.txid) {
			newest = f
		}
	}
	if newest == nil {
		return nil, Damage("neither meta page is valid")
	}
	return newest, nil
}

func (f *File) checkMetaHeaders() error {
	header := make(page, headerSize)
	for id := range uint64(2) {
		if _, err := f.r.ReadAt(header, int64(id*f.pageSize)); err != nil {
			return err
		}
		if le.Uint64(header) != id || header.flags() != metaPage {
			return damaged("page %d is not a meta page", id)
		}
	}
	return nil
}

func parseMeta(r io.ReaderAt, meta []byte) *File {
	sum := fnv.New64a()
	sum.Write(meta[:56])
	f := &File{
		r:        r,
		pageSize: uint64(le.Uint32(meta[8:])),
		root:     le.Uint64(meta[16:]),
		freelist: le.Uint64(meta[32:]),
		pages:    le.Uint64(meta[40:]),
		txid:     le.Uint64(meta[48:]),
	}
	if le.Uint32(meta) != magic || le.Uint32(meta[4:]) != version || le.Uint64(meta[56:]) != sum.Sum64() ||
		f.pageSize < minPageSize || f.pageSize > maxPageSize || f.pages < 2 {
		return nil
	}
	return f
}
