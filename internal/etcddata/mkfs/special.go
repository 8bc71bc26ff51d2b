package mkfs

import "encoding/binary"

// addJournal adds an empty journal.
func (b *builder) addJournal() error {
	header, err := binary.Append(nil, binary.BigEndian, journalSuperblock{
		Magic: journalMagic, Type: journalVersion2, UUID: b.uuid, Users: 1,
		BlockSize: blockSize, Blocks: journalBlocks, First: 1, Sequence: 1,
	})
	if err != nil {
		return err
	}
	return b.store(journalInode, modeFile, 1, journalBlocks*blockSize, section(header))
}

// addResizeInode adds the file that owns the reserved descriptor blocks. Its doubly
// indirect block lists those of group 0, and each of those lists its own copies.
func (b *builder) addResizeInode() error {
	const (
		directBlocks   = 12
		doublyIndirect = 13
		perBlock       = blockSize / 4
	)
	runs, err := b.allocate(1)
	if err != nil {
		return err
	}
	blocks := uint32(1)
	reserved := make([]uint32, perBlock)
	for i := range uint32(reservedBlocks) {
		block := 1 + b.descriptorBlocks() + i
		reserved[(block-1)%perBlock] = block
		copies := b.copiesOf(block)
		b.put(block, 1, encode(nil, copies))
		blocks += 1 + uint32(len(copies))
	}
	b.put(runs[0].start, 1, encode(nil, reserved))
	node := b.newInode(modeFile, 1, (directBlocks+perBlock+perBlock*perBlock)*blockSize, blocks)
	binary.LittleEndian.PutUint32(node.Map[4*doublyIndirect:], runs[0].start)
	b.inodes[resizeInode-1] = node
	return nil
}

// copiesOf returns the places where later groups repeat a block of group 0.
func (b *builder) copiesOf(block uint32) []uint32 {
	var copies []uint32
	for group := uint32(1); group < b.groups; group++ {
		if hasSuperblock(group) {
			copies = append(copies, group*blocksPerGroup+block)
		}
	}
	return copies
}
