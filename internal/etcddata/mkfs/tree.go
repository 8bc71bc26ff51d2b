package mkfs

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
)

// entry is a name in a directory.
type entry struct {
	name  string
	inode uint32
	kind  uint8
}

// addDirectory adds a directory of tree, and all below it, as the inode self.
func (b *builder) addDirectory(tree fs.FS, dir string, self, parent uint32) error {
	children, err := fs.ReadDir(tree, dir)
	if err != nil {
		return err
	}
	var entries []entry
	if self == rootInode {
		entries = []entry{{"lost+found", lostAndFoundInode, typeDirectory}}
	}
	for _, child := range children {
		if len(b.inodes) == inodesPerGroup {
			return fmt.Errorf("a tree of more than %d files is not supported", inodesPerGroup-lostAndFoundInode)
		}
		b.inodes = append(b.inodes, inode{})
		name, number := path.Join(dir, child.Name()), uint32(len(b.inodes))
		if child.IsDir() {
			entries = append(entries, entry{child.Name(), number, typeDirectory})
			err = b.addDirectory(tree, name, number, self)
		} else {
			entries = append(entries, entry{child.Name(), number, typeFile})
			err = b.addFile(tree, name, number)
		}
		if err != nil {
			return err
		}
	}
	return b.storeDirectory(self, parent, entries)
}

// storeDirectory writes a directory of one block.
func (b *builder) storeDirectory(self, parent uint32, entries []entry) error {
	entries = slices.Insert(entries, 0, entry{".", self, typeDirectory}, entry{"..", parent, typeDirectory})
	var block []byte
	var links uint16
	for i, e := range entries {
		length := 8 + (len(e.name)+3)&^3
		if len(e.name) > 255 || len(block)+length > blockSize {
			return fmt.Errorf("the directory of %q has too many or too long names", e.name)
		}
		if i == len(entries)-1 {
			length = blockSize - len(block)
		}
		block = encode(block, entryHeader{e.inode, uint16(length), uint8(len(e.name)), e.kind})
		block = append(block, e.name...)
		block = append(block, make([]byte, length-8-len(e.name))...)
		if e.kind == typeDirectory {
			links++
		}
	}
	b.directories++
	if self == rootInode {
		return b.store(self, modeRoot, links, blockSize, section(block))
	}
	return b.store(self, modeDirectory, links, blockSize, section(block))
}

func (b *builder) addFile(tree fs.FS, name string, number uint32) error {
	file, err := tree.Open(name)
	if err != nil {
		return err
	}
	b.image.files = append(b.image.files, file)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content, seekable := file.(io.ReaderAt)
	if !seekable || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	return b.store(number, modeFile, 1, info.Size(), io.NewSectionReader(content, 0, info.Size()))
}

// store gives an inode size bytes: content, and then zeros.
func (b *builder) store(number uint32, mode, links uint16, size int64, content *io.SectionReader) error {
	runs, err := b.allocate((size + blockSize - 1) / blockSize)
	if err != nil {
		return err
	}
	var extents []extent
	var blocks uint32
	for _, r := range runs {
		from := min(int64(blocks)*blockSize, content.Size())
		b.place(r, io.NewSectionReader(content, from, min(int64(r.count)*blockSize, content.Size()-from)))
		extents = append(extents, extent{FileBlock: blocks, Count: uint16(r.count), Start: r.start})
		blocks += r.count
	}
	root, leaves, err := b.extentTree(extents)
	if err != nil {
		return err
	}
	node := b.newInode(mode, links, size, blocks+leaves)
	node.Flags = usesExtents
	copy(node.Map[:], root)
	b.inodes[number-1] = node
	return nil
}

// extentTree returns the root that goes into an inode, and the number of leaf blocks that it wrote.
func (b *builder) extentTree(extents []extent) (root []byte, leaves uint32, err error) {
	if len(extents) <= extentsInInode {
		return extentNode(extents, extentsInInode, 0), 0, nil
	}
	var indexes []extentIndex
	for part := range slices.Chunk(extents, extentsInBlock) {
		leaf, err := b.allocate(1)
		if err != nil || len(indexes) == extentsInInode {
			return nil, 0, ErrNoSpace
		}
		b.put(leaf[0].start, 1, extentNode(part, extentsInBlock, 0))
		indexes = append(indexes, extentIndex{FileBlock: part[0].FileBlock, Leaf: leaf[0].start})
	}
	return extentNode(indexes, extentsInInode, 1), uint32(len(indexes)), nil
}

func extentNode[T extent | extentIndex](entries []T, room, depth uint16) []byte {
	header := extentHeader{Magic: extentMagic, Entries: uint16(len(entries)), Room: room, Depth: depth}
	return encode(encode(nil, header), entries)
}

func (b *builder) newInode(mode, links uint16, size int64, blocks uint32) inode {
	return inode{
		Mode: mode, Links: links, Size: uint32(size), SizeHigh: uint32(size >> 32), Sectors: blocks * (blockSize / 512),
		Accessed: b.now, Changed: b.now, Modified: b.now, ExtraSize: extraInodeSize,
	}
}
