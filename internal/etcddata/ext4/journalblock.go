package ext4

const (
	tagEscaped  = 0x1
	tagSameUUID = 0x2
	tagLast     = 0x8
	uuidSize    = 16

	revokeHeader   = 16
	commitChecksum = 0x10
	commitSeconds  = 0x30
)

// tag describes one of the logged blocks that follow a descriptor.
type tag struct {
	home     int64 // the block of the filesystem that it replaces
	flags    uint16
	checksum uint32
}

// body returns a descriptor or revoke block without its checksum, and whether that holds.
func (j *journal) body(block []byte) ([]byte, bool) {
	if !j.checksummed() {
		return block, true
	}
	tail := len(block) - 4
	return block[:tail], j.sound(block, tail)
}

// sound checks a block that keeps its own checksum at off.
func (j *journal) sound(block []byte, off int) bool {
	return !j.checksummed() || crcWithout(j.seed, block, off, 4) == be.Uint32(block[off:])
}

// loggedSound checks a logged block against its tag. Version 2 keeps only half of the checksum.
func (j *journal) loggedSound(t tag, sequence uint32, block []byte) bool {
	if !j.checksummed() {
		return true
	}
	sum := crc(crc(j.seed, be.AppendUint32(nil, sequence)), block)
	if j.features&journalCsumV3 == 0 {
		sum &= 0xFFFF
	}
	return sum == t.checksum
}

func (j *journal) tagSize() int {
	if j.features&journalCsumV3 != 0 {
		return 16
	}
	size := 8
	if j.features&journal64Bit != 0 {
		size += 4
	}
	if j.features&journalCsumV2 != 0 {
		size += 2
	}
	return size
}

// tags decodes the body of a descriptor.
func (j *journal) tags(body []byte) []tag {
	var tags []tag
	for off, size := journalHeader, j.tagSize(); off+size <= len(body); off += size {
		b := body[off:]
		t := tag{home: int64(be.Uint32(b)), checksum: uint32(be.Uint16(b[4:])), flags: be.Uint16(b[6:])}
		if j.features&journal64Bit != 0 {
			t.home |= int64(be.Uint32(b[8:])) << 32
		}
		if j.features&journalCsumV3 != 0 {
			t.checksum = be.Uint32(b[12:])
		}
		tags = append(tags, t)
		if t.flags&tagLast != 0 {
			break
		}
		if t.flags&tagSameUUID == 0 {
			off += uuidSize
		}
	}
	return tags
}

// revoked decodes the body of a revoke block, or returns false if it overruns.
func (j *journal) revoked(body []byte) ([]int64, bool) {
	used := int64(be.Uint32(body[journalHeader:]))
	if used > int64(len(body)) {
		return nil, false
	}
	var blocks []int64
	for off := int64(revokeHeader); ; {
		switch wide := j.features&journal64Bit != 0; {
		case wide && off+8 <= used:
			blocks = append(blocks, int64(be.Uint64(body[off:])))
			off += 8
		case !wide && off+4 <= used:
			blocks = append(blocks, int64(be.Uint32(body[off:])))
			off += 4
		default:
			return blocks, true
		}
	}
}
