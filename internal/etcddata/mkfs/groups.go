package mkfs

import (
	"bytes"

	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
)

// A group begins with a copy of the superblock and the descriptors, if it has one.
// Then come its block bitmap, its inode bitmap, its inode table and its data.

// hasSuperblock is true of groups 0 and 1, and of the powers of 3, 5 and 7.
func hasSuperblock(group uint32) bool {
	for _, base := range []uint32{3, 5, 7} {
		power := uint32(1)
		for power < group {
			power *= base
		}
		if power == group {
			return true
		}
	}
	return group == 0
}

func (b *builder) descriptorBlocks() uint32 {
	return (b.groups*descriptorSize + blockSize - 1) / blockSize
}

func (b *builder) blockBitmap(group uint32) uint32 {
	if hasSuperblock(group) {
		return group*blocksPerGroup + 1 + b.descriptorBlocks() + reservedBlocks
	}
	return group * blocksPerGroup
}

func (b *builder) firstDataBlock(group uint32) uint32 { return b.blockBitmap(group) + 2 + tableBlocks }

// writeGroups writes everything that says what is in use. Nothing is allocated after it.
func (b *builder) writeGroups() {
	var table []byte
	var freeBlocks uint32
	for group := range b.groups {
		d := b.writeGroup(group)
		d.Checksum = ext4.DescriptorChecksum(b.uuid[:], group, encode(nil, d))
		table = encode(table, d)
		freeBlocks += uint32(d.FreeBlocks)
	}
	super := b.superblock(freeBlocks)
	b.put(0, 1, encode(make([]byte, superblockOffset), super))
	b.put(1, b.descriptorBlocks(), table)
	for group := uint32(1); group < b.groups; group++ {
		if hasSuperblock(group) {
			super.Group = uint16(min(group, 0xFFFF))
			b.put(group*blocksPerGroup, 1, encode(nil, super))
			b.put(group*blocksPerGroup+1, b.descriptorBlocks(), table)
		}
	}
}

// writeGroup writes those of a group's bitmaps and inodes that are needed, and returns its descriptor.
func (b *builder) writeGroup(group uint32) descriptor {
	start, bitmap := group*blocksPerGroup, b.blockBitmap(group)
	used := min(max(b.next, b.firstDataBlock(group))-start, blocksPerGroup)
	d := descriptor{
		BlockBitmap: bitmap, InodeBitmap: bitmap + 1, InodeTable: bitmap + 2,
		FreeBlocks: uint16(blocksPerGroup - used), FreeInodes: inodesPerGroup, Flags: inodesNotInitialised,
	}
	if b.next > start || group == b.groups-1 { // e2fsck wants the last group's bitmap
		b.put(d.BlockBitmap, 1, firstBits(used))
	} else {
		d.Flags |= blocksNotInitialised
	}
	if group == 0 {
		inodes := bytes.Repeat([]byte{0xFF}, blockSize) // bits past the last inode are set
		clear(inodes[:inodesPerGroup/8])
		copy(inodes, firstBits(uint32(len(b.inodes))))
		b.put(d.InodeBitmap, 1, inodes)
		b.put(d.InodeTable, tableBlocks, encode(nil, b.inodes))
		d.FreeInodes -= uint16(len(b.inodes))
		d.Directories, d.Flags = b.directories, tableZeroed
	}
	d.UnusedInodes = d.FreeInodes
	return d
}

// firstBits returns a bitmap with the first n bits set.
func firstBits(n uint32) []byte {
	bitmap := bytes.Repeat([]byte{0xFF}, int(n/8))
	if n%8 != 0 {
		bitmap = append(bitmap, 1<<(n%8)-1)
	}
	return bitmap
}

func (b *builder) superblock(freeBlocks uint32) superblock {
	const (
		clean, carryOn, dynamic = 1, 1, 1
		halfMD4, signedHash     = 1, 1
		backupOfInode           = 1
	)
	journal := b.inodes[journalInode-1]
	return superblock{
		Magic: superblockMagic, Revision: dynamic, State: clean, OnError: carryOn, MaxMounts: -1, UUID: b.uuid,
		Compatible: compatibleFeatures, Incompatible: incompatibleFeatures, ReadOnly: readOnlyFeatures,
		Created: b.now, Written: b.now, Checked: b.now,

		Blocks: b.groups * blocksPerGroup, FreeBlocks: freeBlocks, ReservedDescriptorBlocks: reservedBlocks,
		LogBlockSize: 2, LogClusterSize: 2, BlocksPerGroup: blocksPerGroup, ClustersPerGroup: blocksPerGroup,

		Inodes: b.groups * inodesPerGroup, FreeInodes: b.groups*inodesPerGroup - uint32(len(b.inodes)),
		InodesPerGroup: inodesPerGroup, FirstInode: lostAndFoundInode,
		InodeSize: inodeSize, MinExtraInodeSize: extraInodeSize, WantedExtraInodeSize: extraInodeSize,

		HashSeed: b.uuid, HashVersion: halfMD4, Flags: signedHash,
		JournalInode: journalInode, JournalBackupType: backupOfInode, JournalMap: journal.Map, JournalSize: journal.Size,
	}
}
