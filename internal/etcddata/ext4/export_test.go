package ext4

import (
	"io"
	"io/fs"
)

// OpenWithoutReplay reads a filesystem as a reader that ignores the journal would.
func OpenWithoutReplay(r io.ReaderAt, size int64) (*FS, error) {
	return load(&volume{device: r, size: size})
}

// Place is where a file lies on the volume, in bytes, for tests that damage or watch it.
type Place struct {
	Number  uint32
	Inode   int64
	Extents []struct{ Offset, Length int64 }
}

// Locate finds a file, or with an empty name the journal.
func (f *FS) Locate(name string) (Place, error) {
	in, err := f.resolve(name, false)
	if name == "" {
		in, err = f.inode(f.journalInode)
	}
	if err != nil {
		return Place{}, err
	}
	table, err := f.inodeTable(int64((in.number - 1) / f.inodesPerGroup))
	if err != nil {
		return Place{}, err
	}
	var extents []extent
	if in.mode.Type() != fs.ModeSymlink {
		extents, err = f.extents(in)
	}
	return Place{
		Number:  in.number,
		Inode:   table*f.blockSize + int64((in.number-1)%f.inodesPerGroup)*f.inodeSize,
		Extents: (&reader{content: &content{extents: extents}}).remaining(),
	}, err
}

// Block returns the newest copy of a block.
func (f *FS) Block(n int64) []byte {
	data, _ := f.block(n)
	return data
}

// Checkpoint returns the image with its journal written back and emptied.
func (f *FS) Checkpoint() []byte {
	image := make([]byte, f.volume.size)
	if err := f.volume.read(image, 0); err != nil {
		panic(err)
	}
	super := image[superOffset:][:superSize]
	super[0x60] &^= incompatRecover
	le.PutUint32(super[0x3FC:], crc(crcStart, super[:0x3FC]))
	return image
}
