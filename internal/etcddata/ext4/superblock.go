package ext4

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

const (
	superOffset = 1024
	superSize   = 1024
	superMagic  = 0xEF53

	maxBlockShift = 5 // 32 KiB; beyond it directory entries are encoded differently
	oldInodeSize  = 128
	oldDescSize   = 32
)

type superblock struct {
	compat, incompat, ro uint32

	blockSize      int64
	blocks         int64
	firstBlock     int64
	blocksPerGroup int64
	inodes         uint32
	inodesPerGroup uint32
	inodeSize      int64
	descSize       int64
	firstMetaGroup int64
	backupGroups   [2]int64 // under sparse_super2
	journalInode   uint32

	uuid []byte
	seed uint32 // of every metadata checksum
}

func (s *superblock) checksummed() bool { return s.ro&roMetadataCsum != 0 }

func readSuperblock(v *volume) (*superblock, error) {
	if v.size < superOffset+superSize {
		return nil, fmt.Errorf("%w: the volume has only %d bytes", ErrNoFilesystem, v.size)
	}
	head := make([]byte, superOffset+superSize)
	if err := v.read(head, 0); err != nil {
		return nil, err
	}
	b := head[superOffset:]
	if le.Uint16(b[0x38:]) != superMagic {
		return nil, foreign(head)
	}
	s := &superblock{compat: le.Uint32(b[0x5C:]), incompat: le.Uint32(b[0x60:]), ro: le.Uint32(b[0x64:])}
	if s.checksummed() && crc(crcStart, b[:0x3FC]) != le.Uint32(b[0x3FC:]) {
		return nil, corrupt("the superblock fails its checksum")
	}
	err := refuse(slices.Concat(
		compatFeatures.unreadable(s.compat), incompatFeatures.unreadable(s.incompat), roFeatures.unreadable(s.ro)))
	if err != nil {
		return nil, err
	}
	switch shift := le.Uint32(b[0x18:]); {
	case shift == maxBlockShift+1:
		return nil, unsupported("blocks of 64 KiB")
	case shift > maxBlockShift:
		return nil, corrupt("the superblock gives an impossible block size")
	default:
		s.blockSize = 1024 << shift
	}
	s.decode(b)
	return s, s.validate()
}

// foreign explains a volume that begins with something other than an ext4 superblock.
func foreign(head []byte) error {
	switch {
	case bytes.HasPrefix(head, []byte("XFSB")):
		return unsupported("the volume holds XFS, not ext4")
	case bytes.HasPrefix(head, []byte("LUKS\xba\xbe")):
		return unsupported("the volume is encrypted with LUKS")
	case bytes.Count(head, []byte{0}) == len(head):
		return fmt.Errorf("%w: the volume is blank", ErrNoFilesystem)
	default:
		return fmt.Errorf("%w: the volume has no ext4 superblock", ErrNoFilesystem)
	}
}

func (s *superblock) decode(b []byte) {
	s.inodes = le.Uint32(b[0x0:])
	s.blocks = int64(le.Uint32(b[0x4:]))
	s.firstBlock = int64(le.Uint32(b[0x14:]))
	s.blocksPerGroup = int64(le.Uint32(b[0x20:]))
	s.inodesPerGroup = le.Uint32(b[0x28:])
	s.uuid = b[0x68:0x78]
	s.journalInode = le.Uint32(b[0xE0:])
	s.firstMetaGroup = int64(le.Uint32(b[0x104:]))
	s.backupGroups = [2]int64{int64(le.Uint32(b[0x24C:])), int64(le.Uint32(b[0x250:]))}

	s.inodeSize, s.descSize, s.seed = oldInodeSize, oldDescSize, crc(crcStart, s.uuid)
	if revision := le.Uint32(b[0x4C:]); revision > 0 {
		s.inodeSize = int64(le.Uint16(b[0x58:]))
	}
	if s.incompat&incompat64Bit != 0 {
		s.blocks |= int64(le.Uint32(b[0x150:])) << 32
		s.descSize = int64(le.Uint16(b[0xFE:]))
	}
	if s.incompat&incompatCsumSeed != 0 {
		s.seed = le.Uint32(b[0x270:])
	}
}

func (s *superblock) validate() error {
	bitmap := 8 * s.blockSize
	switch {
	case s.firstBlock != superOffset/s.blockSize || s.blocks <= s.firstBlock || s.blocks > math.MaxInt64/2/s.blockSize:
		return corrupt("the superblock numbers the blocks from %d to %d", s.firstBlock, s.blocks)
	case s.blocksPerGroup == 0 || s.blocksPerGroup > bitmap || s.inodesPerGroup == 0 || int64(s.inodesPerGroup) > bitmap:
		return corrupt("the superblock gives groups of %d blocks and %d inodes", s.blocksPerGroup, s.inodesPerGroup)
	case s.inodeSize < oldInodeSize || s.blockSize%s.inodeSize != 0:
		return corrupt("the superblock gives inodes of %d bytes", s.inodeSize)
	case s.descSize < oldDescSize || s.blockSize%s.descSize != 0:
		return corrupt("the superblock gives group descriptors of %d bytes", s.descSize)
	}
	groups := (s.blocks - s.firstBlock + s.blocksPerGroup - 1) / s.blocksPerGroup
	if s.inodes < rootInode || int64((s.inodes-1)/s.inodesPerGroup) >= groups {
		return corrupt("the superblock gives %d inodes for %d groups", s.inodes, groups)
	}
	return nil
}

// contains reports whether count blocks from start lie inside the filesystem, after its superblock.
func (s *superblock) contains(start, count int64) bool {
	return start > s.firstBlock && start <= s.blocks-count
}
