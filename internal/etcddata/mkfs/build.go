package mkfs

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"
)

// ErrNoSpace means that the files do not fit the device.
var ErrNoSpace = errors.New("the files do not fit")

// MaxSize is the size of the largest device. Block numbers have 32 bits.
const MaxSize = 1<<32*blockSize - 1<<30

const (
	blockSize      = 4096
	blocksPerGroup = 8 * blockSize
	groupSize      = blocksPerGroup * blockSize
	inodeSize      = 256
	inodesPerGroup = 512
	tableBlocks    = inodesPerGroup * inodeSize / blockSize
	descriptorSize = 32
	// reservedBlocks of descriptors let the filesystem grow by 4 TiB.
	reservedBlocks = 256
	journalBlocks  = 4096
)

// builder hands out blocks from the start of the device, so every group is used from its beginning.
type builder struct {
	image  *Image
	groups uint32
	uuid   [16]byte
	now    uint32
	// next is the first free block.
	next uint32
	// inodes holds the first group's table, from inode 1 to the last one in use.
	inodes      []inode
	directories uint16
}

// Build returns a filesystem of size bytes, a multiple of 128 MiB, that holds
// tree. Everything in it belongs to root, and only root can read it.
func Build(tree fs.FS, size int64) (*Image, error) {
	if size <= 0 || size > MaxSize || size%groupSize != 0 {
		return nil, fmt.Errorf("cannot make a filesystem of %d bytes", size)
	}
	b := &builder{
		image:  &Image{},
		groups: uint32(size / groupSize),
		now:    uint32(time.Now().Unix()),
		inodes: make([]inode, lostAndFoundInode),
	}
	_, _ = rand.Read(b.uuid[:]) // it never fails
	if err := b.addAll(tree); err != nil {
		return nil, errors.Join(err, b.image.Close())
	}
	b.writeGroups()
	slices.SortFunc(b.image.pieces, func(a, b piece) int { return cmp.Compare(a.offset, b.offset) })
	return b.image, nil
}

func (b *builder) addAll(tree fs.FS) error {
	if err := b.addResizeInode(); err != nil {
		return err
	}
	if err := b.addJournal(); err != nil {
		return err
	}
	if err := b.storeDirectory(lostAndFoundInode, rootInode, nil); err != nil {
		return err
	}
	return b.addDirectory(tree, ".", rootInode, rootInode)
}

// run is a stretch of blocks.
type run struct{ start, count uint32 }

// allocate returns count free blocks, in one run for each group that they lie in.
func (b *builder) allocate(count int64) ([]run, error) {
	var runs []run
	for count > 0 {
		group := b.next / blocksPerGroup
		if group >= b.groups {
			return nil, ErrNoSpace
		}
		start := max(b.next, b.firstDataBlock(group))
		length := uint32(min(count, int64((group+1)*blocksPerGroup-start)))
		runs = append(runs, run{start, length})
		b.next = start + length
		count -= int64(length)
	}
	return runs, nil
}

// put places data at a block, padded with zeros to count blocks.
func (b *builder) put(block, count uint32, data []byte) {
	b.place(run{block, count}, section(data))
}

func (b *builder) place(at run, content *io.SectionReader) {
	b.image.pieces = append(b.image.pieces, piece{int64(at.start) * blockSize, int64(at.count) * blockSize, content})
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}
