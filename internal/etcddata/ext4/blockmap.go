package ext4

const (
	pointerSize    = 4
	directPointers = 12
	maxIndirection = 3
)

// blockMap walks the map that ext2 and ext3 use: twelve blocks of data, then a singly, a doubly and a
// triply indirect block.
func (m *mapper) blockMap() error {
	root := m.inode.root
	if err := m.pointers(root[:directPointers*pointerSize], 0, 1); err != nil {
		return err
	}
	logical, reach := int64(directPointers), int64(1)
	for level := range maxIndirection {
		reach *= m.fs.blockSize / pointerSize
		if err := m.pointers(root[(directPointers+level)*pointerSize:][:pointerSize], logical, reach); err != nil {
			return err
		}
		logical += reach
	}
	return nil
}

// pointers walks a list of pointers, each of which stands for reach blocks of the file.
func (m *mapper) pointers(list []byte, logical, reach int64) error {
	for ; len(list) > 0 && logical*m.fs.blockSize < m.inode.size; list, logical = list[pointerSize:], logical+reach {
		if block := int64(le.Uint32(list)); block != 0 {
			if err := m.pointer(block, logical, reach); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *mapper) pointer(block, logical, reach int64) error {
	if reach == 1 {
		return m.add(logical, block, 1, true)
	}
	list, err := m.visit(block)
	if err != nil {
		return err
	}
	return m.pointers(list, logical, reach/(m.fs.blockSize/pointerSize))
}
