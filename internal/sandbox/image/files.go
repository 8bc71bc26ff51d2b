package image

import (
	"encoding/binary"
	"fmt"
	"io"
	"path"
)

var le = binary.LittleEndian

// mounted reads a cleanly unmounted ext4 filesystem with extents and 4 KiB blocks, and panics on any other.
// go-diskfs reads only those that have the feature metadata_csum.
type mounted struct {
	device io.ReaderAt
	super  []byte
	files  map[string][]byte
}

// Files returns the regular files of the ext4 filesystem on a device, keyed as for Build.
func Files(device io.ReaderAt) (files map[string][]byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the volume cannot be mounted: %v", cause)
		}
	}()
	const rootInode, magic = 2, 0xEF53
	m := &mounted{device: device, files: map[string][]byte{}}
	if m.super = m.read(1024, 1024); le.Uint16(m.super[0x38:]) != magic {
		panic("it has no superblock")
	}
	m.walk("", rootInode)
	return m.files, nil
}

func (m *mounted) read(offset, size int64) []byte {
	data := make([]byte, size)
	if _, err := m.device.ReadAt(data, offset); err != nil {
		panic(err)
	}
	return data
}

func (m *mounted) walk(dir string, inode uint32) {
	const file, directory = 1, 2
	for entries := m.content(inode); len(entries) > 0; entries = entries[max(le.Uint16(entries[4:]), 8):] {
		child, name := le.Uint32(entries), string(entries[8:8+int(entries[6])])
		switch {
		case entries[7] == file:
			m.files[path.Join(dir, name)] = m.content(child)
		case entries[7] == directory && name != "." && name != "..":
			m.walk(path.Join(dir, name), child)
		}
	}
}

func (m *mounted) content(number uint32) []byte {
	const descriptorSize = 32
	perGroup, inodeSize := le.Uint32(m.super[0x28:]), int64(le.Uint16(m.super[0x58:]))
	descriptor := m.read(blockSize+int64((number-1)/perGroup)*descriptorSize, descriptorSize)
	inode := m.read(int64(le.Uint32(descriptor[8:]))*blockSize+int64((number-1)%perGroup)*inodeSize, inodeSize)
	size := int64(le.Uint32(inode[0x6C:]))<<32 | int64(le.Uint32(inode[4:]))
	return m.extents(nil, inode[0x28:])[:size]
}

// extents appends the blocks under a node of an extent tree. Files have no holes.
func (m *mounted) extents(data, node []byte) []byte {
	const magic, entrySize = 0xF30A, 12
	if le.Uint16(node) != magic {
		panic("an extent tree is corrupt")
	}
	for i := range int(le.Uint16(node[2:])) {
		entry := node[(i+1)*entrySize:]
		if depth := le.Uint16(node[6:]); depth > 0 {
			data = m.extents(data, m.read(int64(le.Uint32(entry[4:]))*blockSize, blockSize))
		} else {
			data = append(data, m.read(int64(le.Uint32(entry[8:]))*blockSize, int64(le.Uint16(entry[4:]))*blockSize)...)
		}
	}
	return data
}
