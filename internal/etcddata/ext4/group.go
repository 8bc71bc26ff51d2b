package ext4

const descChecksum = 0x1E

// inodeTable returns the first block of a group's inodes.
func (f *FS) inodeTable(group int64) (int64, error) {
	perBlock := f.blockSize / f.descSize
	block, err := f.block(f.descriptorBlock(group/perBlock, perBlock))
	if err != nil {
		return 0, err
	}
	desc := block[group%perBlock*f.descSize:][:f.descSize]
	if !f.descriptorSound(group, desc) {
		return 0, corrupt("the descriptor of group %d fails its checksum", group)
	}
	table := int64(le.Uint32(desc[0x8:]))
	if f.descSize > oldDescSize {
		table |= int64(le.Uint32(desc[0x28:])) << 32
	}
	if !f.contains(table, 1) {
		return 0, corrupt("group %d has its inodes at block %d, outside the filesystem", group, table)
	}
	return table, nil
}

// descriptorBlock locates the nth block of descriptors. They follow the superblock, except that under
// meta_bg, which a filesystem gains when it outgrows that space, each lies in the first group it describes.
func (s *superblock) descriptorBlock(n, perBlock int64) int64 {
	if s.incompat&incompatMetaBG == 0 || n < s.firstMetaGroup {
		return s.firstBlock + 1 + n
	}
	group := n * perBlock
	start := s.firstBlock + group*s.blocksPerGroup
	if s.hasSuperblock(group) {
		start++
	}
	return start
}

// hasSuperblock reports whether a group begins with the superblock or a backup of it.
func (s *superblock) hasSuperblock(group int64) bool {
	switch {
	case group == 0:
		return true
	case s.compat&compatSparseSuper2 != 0:
		return group == s.backupGroups[0] || group == s.backupGroups[1]
	case s.ro&roSparseSuper == 0:
		return true
	default:
		return powerOf(group, 3) || powerOf(group, 5) || powerOf(group, 7)
	}
}

func powerOf(n, base int64) bool {
	for n%base == 0 {
		n /= base
	}
	return n == 1
}

func (s *superblock) descriptorSound(group int64, desc []byte) bool {
	number, want := le.AppendUint32(nil, uint32(group)), le.Uint16(desc[descChecksum:])
	switch {
	case s.checksummed():
		return want == uint16(crcWithout(crc(s.seed, number), desc, descChecksum, 2))
	case s.ro&roGDTCsum != 0:
		return want == DescriptorChecksum(s.uuid, uint32(group), desc)
	default:
		return true
	}
}

// DescriptorChecksum returns the checksum of a group descriptor under the feature uninit_bg.
func DescriptorChecksum(uuid []byte, group uint32, desc []byte) uint16 {
	sum := crc16(crc16(0xFFFF, uuid), le.AppendUint32(nil, group))
	return crc16(crc16(sum, desc[:descChecksum]), desc[descChecksum+2:])
}
