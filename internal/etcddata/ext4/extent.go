package ext4

const (
	extentMagic  = 0xF30A
	extentSize   = 12 // of a node's header and of each entry
	maxDepth     = 5
	maxWritten   = 1 << 15 // a greater length marks an unwritten extent
	maxFragments = 1 << 20 // extents and map blocks of one file; bounds memory and time
)

// extent is a written stretch of a file, in bytes. Whatever no extent covers reads as zeros.
type extent struct {
	offset   int64 // in the file
	length   int64
	physical int64 // on the volume
}

func (e extent) end() int64 { return e.offset + e.length }

// mapper collects a file's extents, from either kind of map.
type mapper struct {
	fs      *FS
	inode   *inode
	extents []extent
	next    int64 // the first logical block that may still be mapped
	mapped  int64
	visited map[int64]bool
}

// extents returns where a file's bytes are, in order and up to its size.
func (f *FS) extents(in *inode) ([]extent, error) {
	m := &mapper{fs: f, inode: in, visited: map[int64]bool{}}
	var err error
	if in.flags&flagExtents != 0 {
		err = m.tree(in.root, min(le.Uint16(in.root[6:]), maxDepth))
	} else {
		err = m.blockMap()
	}
	return m.extents, err
}

// tree walks one node of an extent tree, which must be at the given height.
func (m *mapper) tree(node []byte, depth uint16) error {
	count, capacity := int(le.Uint16(node[2:])), int(le.Uint16(node[4:]))
	if le.Uint16(node) != extentMagic || le.Uint16(node[6:]) != depth || count > capacity || extentSize*(1+capacity) > len(node) {
		return corrupt("inode %d has a malformed extent tree", m.inode.number)
	}
	for i := range count {
		entry := node[extentSize*(1+i):][:extentSize]
		var err error
		if depth == 0 {
			err = m.leaf(entry)
		} else {
			err = m.branch(entry, depth-1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mapper) leaf(entry []byte) error {
	start := int64(le.Uint16(entry[6:]))<<32 | int64(le.Uint32(entry[8:]))
	count := int64(le.Uint16(entry[4:]))
	written := count <= maxWritten
	if !written {
		count -= maxWritten
	}
	return m.add(int64(le.Uint32(entry)), start, count, written)
}

func (m *mapper) branch(entry []byte, depth uint16) error {
	node, err := m.visit(int64(le.Uint16(entry[8:]))<<32 | int64(le.Uint32(entry[4:])))
	if err != nil {
		return err
	}
	if m.fs.checksummed() {
		tail := extentSize * (1 + int(le.Uint16(node[4:])))
		if tail+4 > len(node) || crc(m.inode.seed, node[:tail]) != le.Uint32(node[tail:]) {
			return corrupt("the extent tree of inode %d fails its checksum", m.inode.number)
		}
	}
	return m.tree(node, depth)
}

// visit reads a block of the map. None may be reached twice, which rules out cycles.
func (m *mapper) visit(block int64) ([]byte, error) {
	if m.visited[block] || !m.fs.contains(block, 1) {
		return nil, corrupt("the map of inode %d repeats block %d or leaves the filesystem", m.inode.number, block)
	}
	m.visited[block] = true
	if err := m.checkLimit(); err != nil {
		return nil, err
	}
	return m.fs.block(block)
}

// add maps count blocks of the file, from logical on, to the blocks from start on.
func (m *mapper) add(logical, start, count int64, written bool) error {
	m.mapped += count
	if count == 0 || logical < m.next || !m.fs.contains(start, count) || m.mapped > m.fs.blocks {
		return corrupt("inode %d maps its block %d out of order or outside the filesystem", m.inode.number, logical)
	}
	m.next = logical + count
	size := m.fs.blockSize
	e := extent{offset: logical * size, length: min(count*size, m.inode.size-logical*size), physical: start * size}
	if !written || e.length <= 0 {
		return nil
	}
	if n := len(m.extents); n > 0 {
		if last := &m.extents[n-1]; last.end() == e.offset && last.physical+last.length == e.physical {
			last.length += e.length
			return nil
		}
	}
	m.extents = append(m.extents, e)
	return m.checkLimit()
}

func (m *mapper) checkLimit() error {
	if len(m.extents)+len(m.visited) > maxFragments {
		return unsupported("inode %d has more than %d fragments", m.inode.number, maxFragments)
	}
	return nil
}
