package ext4

import (
	"io/fs"
	"path"
	"time"
)

const (
	rootInode = 2

	flagIndexed = 0x1000
	flagExtents = 0x80000

	inodeChecksumLow  = 0x7C
	inodeChecksumHigh = 0x82
)

// inodeTypes maps the top four bits of an inode's mode.
var inodeTypes = map[uint16]fs.FileMode{
	0x1: fs.ModeNamedPipe, 0x2: fs.ModeDevice | fs.ModeCharDevice, 0x4: fs.ModeDir,
	0x6: fs.ModeDevice, 0x8: 0, 0xA: fs.ModeSymlink, 0xC: fs.ModeSocket,
}

var specialModes = map[uint16]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky}

type inode struct {
	number   uint32
	mode     fs.FileMode
	size     int64
	modified time.Time
	flags    uint32
	root     []byte // the top of the extent tree or block map, or a short link's target
	seed     uint32 // of the checksums of the inode and its blocks
}

func (f *FS) inode(number uint32) (*inode, error) {
	if number == 0 || number > f.inodes {
		return nil, corrupt("there is no inode %d", number)
	}
	table, err := f.inodeTable(int64((number - 1) / f.inodesPerGroup))
	if err != nil {
		return nil, err
	}
	off := int64((number-1)%f.inodesPerGroup) * f.inodeSize
	block, err := f.block(table + off/f.blockSize)
	if err != nil {
		return nil, err
	}
	return f.decodeInode(number, block[off%f.blockSize:][:f.inodeSize])
}

func (s *superblock) decodeInode(number uint32, b []byte) (*inode, error) {
	used := oldInodeSize
	if len(b) > used {
		used += int(le.Uint16(b[0x80:]))
	}
	generation := b[0x64:0x68]
	in := &inode{
		number: number,
		size:   int64(le.Uint32(b[0x4:])) | int64(le.Uint32(b[0x6C:]))<<32,
		flags:  le.Uint32(b[0x20:]),
		root:   b[0x28:0x64],
		seed:   crc(crc(s.seed, le.AppendUint32(nil, number)), generation),
	}
	mode, links := le.Uint16(b), le.Uint16(b[0x1A:])
	kind, known := inodeTypes[mode>>12]
	switch {
	case used > len(b):
		return nil, corrupt("inode %d overruns its slot", number)
	case s.checksummed() && !inodeSound(in.seed, b, used):
		return nil, corrupt("inode %d fails its checksum", number)
	case !known || links == 0:
		return nil, corrupt("inode %d is referred to but not in use", number)
	case in.size < 0:
		return nil, corrupt("inode %d has a negative size", number)
	}
	in.mode = kind | fs.FileMode(mode).Perm()
	for bit, special := range specialModes {
		if mode&bit != 0 {
			in.mode |= special
		}
	}
	in.modified = modified(b[:used])
	return in, nil
}

// inodeSound checks an inode's checksum, whose upper half exists only in inodes large enough for it.
func inodeSound(seed uint32, b []byte, used int) bool {
	sum := crcWithout(seed, b[:oldInodeSize], inodeChecksumLow, 2)
	low, extra := le.Uint16(b[inodeChecksumLow:]), b[oldInodeSize:]
	if used < inodeChecksumHigh+2 {
		return low == uint16(crc(sum, extra))
	}
	want := uint32(low) | uint32(le.Uint16(b[inodeChecksumHigh:]))<<16
	return want == crcWithout(sum, extra, inodeChecksumHigh-oldInodeSize, 2)
}

// modified decodes the time. A large inode adds two bits of seconds, then nanoseconds.
func modified(b []byte) time.Time {
	var extra int64
	if len(b) >= 0x8C {
		extra = int64(le.Uint32(b[0x88:]))
	}
	return time.Unix(int64(int32(le.Uint32(b[0x10:])))+extra&3<<32, extra>>2).UTC()
}

// info implements fs.FileInfo.
type info struct {
	path  string
	inode *inode
}

func (i info) Name() string       { return path.Base(i.path) }
func (i info) Size() int64        { return i.inode.size }
func (i info) Mode() fs.FileMode  { return i.inode.mode }
func (i info) ModTime() time.Time { return i.inode.modified }
func (i info) IsDir() bool        { return i.inode.mode.IsDir() }
func (i info) Sys() any           { return nil }
