// Package mkfs lays out an ext4 filesystem that holds a directory tree, without
// writing it anywhere: an Image is a list of pieces, and file contents stay in their files.
//
// An Image relies on nothing outside its pieces, so the rest of the device may
// hold noise, as the unwritten blocks of an encrypted EBS snapshot do. Unused
// block groups are marked as not initialised, which keeps an image about 20 MiB
// larger than its files at any size. The features are old ones that every
// kernel and resize2fs knows, and include resize_inode for growing while mounted.
package mkfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sort"
)

// Image is a filesystem on a device of a fixed size. It is safe for concurrent use. The caller must Close it.
type Image struct {
	// pieces are in order and do not overlap.
	pieces []piece
	files  []fs.File
}

// piece is a stretch of the device that the filesystem relies on.
type piece struct {
	offset, length int64
	// content is followed by zeros up to length.
	content *io.SectionReader
}

// Chunks returns, in order, the index of every chunk of size bytes that the filesystem relies on.
func (m *Image) Chunks(size int64) []int64 {
	touched := map[int64]bool{}
	for _, p := range m.pieces {
		for index := p.offset / size; index*size < p.offset+p.length; index++ {
			touched[index] = true
		}
	}
	return slices.Sorted(maps.Keys(touched))
}

// ReadAt implements io.ReaderAt. What lies between the pieces reads as zeros.
func (m *Image) ReadAt(buffer []byte, offset int64) (int, error) {
	clear(buffer)
	first := sort.Search(len(m.pieces), func(i int) bool { return m.pieces[i].offset+m.pieces[i].length > offset })
	for _, p := range m.pieces[first:] {
		if p.offset >= offset+int64(len(buffer)) {
			break
		}
		from := max(offset, p.offset)
		to := min(offset+int64(len(buffer)), p.offset+p.content.Size())
		if from >= to {
			continue
		}
		if n, err := p.content.ReadAt(buffer[from-offset:to-offset], from-p.offset); int64(n) < to-from {
			return 0, fmt.Errorf("a file changed while its image was read: %w", err)
		}
	}
	return len(buffer), nil
}

// Close closes the files of the tree.
func (m *Image) Close() (err error) {
	for _, file := range m.files {
		err = errors.Join(err, file.Close())
	}
	m.files = nil
	return err
}
