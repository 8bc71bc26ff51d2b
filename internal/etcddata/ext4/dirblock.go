package ext4

import "bytes"

const (
	recordHeader = 8
	leafTail     = 12 // a false record that holds a leaf's checksum
	maxDirectory = 16 << 20

	// Where the table of hashes starts in the blocks of a hashed directory's index.
	indexRootTable = 32
	indexNodeTable = 8
	indexEntrySize = 8
)

// record is one name in a directory.
type record struct {
	name  []byte
	inode uint32
	kind  byte // 0 if not recorded
}

// scan calls visit for each record of a directory, "." and ".." first, until it returns false. The index
// of a hashed directory poses as unused records, so reading every block in turn suits both kinds.
func (f *FS) scan(dir *inode, visit func(record) bool) error {
	switch {
	case !dir.mode.IsDir():
		return errNotDirectory
	case dir.size == 0 || dir.size%f.blockSize != 0 || dir.size > f.volume.size:
		return corrupt("directory %d has a size of %d bytes", dir.number, dir.size)
	case dir.size > maxDirectory:
		return unsupported("directory %d is larger than %d MiB", dir.number, maxDirectory>>20)
	}
	extents, err := f.extents(dir)
	if err != nil {
		return err
	}
	if len(extents) == 0 || extents[0].offset != 0 {
		return corrupt("directory %d lacks its first block", dir.number)
	}
	for _, e := range extents {
		for off := int64(0); off < e.length; off += f.blockSize {
			block, err := f.block((e.physical + off) / f.blockSize)
			if err != nil {
				return err
			}
			if f.checksummed() && !directorySound(dir, block, e.offset+off == 0) {
				return corrupt("directory %d fails its checksum", dir.number)
			}
			if more, err := f.scanBlock(dir, block, visit); !more {
				return err
			}
		}
	}
	return nil
}

func (f *FS) scanBlock(dir *inode, block []byte, visit func(record) bool) (more bool, err error) {
	for len(block) >= recordHeader {
		length, end := int(le.Uint16(block[4:])), recordHeader+int(block[6])
		if length < end || length%4 != 0 || length > len(block) {
			break
		}
		r := record{inode: le.Uint32(block), name: block[recordHeader:end]}
		if f.incompat&incompatFiletype != 0 {
			r.kind = block[7]
		}
		if r.inode != 0 {
			if len(r.name) == 0 || bytes.ContainsAny(r.name, "/\x00") {
				break
			}
			if !visit(r) {
				return false, nil
			}
		}
		block = block[length:]
	}
	if len(block) > 0 {
		return false, corrupt("directory %d has a malformed entry", dir.number)
	}
	return true, nil
}

func directorySound(dir *inode, block []byte, first bool) bool {
	indexed := dir.flags&flagIndexed != 0
	switch {
	case indexed && first:
		return indexSound(dir.seed, block, indexRootTable)
	case indexed && int(le.Uint16(block[4:])) == len(block):
		return indexSound(dir.seed, block, indexNodeTable)
	default:
		return crc(dir.seed, block[:len(block)-leafTail]) == le.Uint32(block[len(block)-4:])
	}
}

func indexSound(seed uint32, block []byte, table int) bool {
	tail := table + indexEntrySize*int(le.Uint16(block[table:]))
	used := table + indexEntrySize*int(le.Uint16(block[table+2:]))
	if used > tail || tail+8 > len(block) {
		return false
	}
	return crcWithout(crc(seed, block[:used]), block[tail:tail+8], 4, 4) == le.Uint32(block[tail+4:])
}
