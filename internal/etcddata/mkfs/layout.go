package mkfs

import "encoding/binary"

// The structures below are ext4's own, field for field. Fields that stay zero have no name.

const (
	rootInode         = 2
	resizeInode       = 7
	journalInode      = 8
	lostAndFoundInode = 11
)

type superblock struct {
	Inodes, Blocks                          uint32
	_                                       uint32
	FreeBlocks, FreeInodes                  uint32
	_                                       uint32
	LogBlockSize, LogClusterSize            uint32
	BlocksPerGroup, ClustersPerGroup        uint32
	InodesPerGroup                          uint32
	_                                       uint32
	Written                                 uint32
	_                                       uint16
	MaxMounts                               int16
	Magic, State, OnError                   uint16
	_                                       uint16
	Checked                                 uint32
	_                                       [2]uint32
	Revision                                uint32
	_                                       uint32
	FirstInode                              uint32
	InodeSize, Group                        uint16
	Compatible, Incompatible, ReadOnly      uint32
	UUID                                    [16]byte
	_                                       [86]byte
	ReservedDescriptorBlocks                uint16
	_                                       [16]byte
	JournalInode                            uint32
	_                                       [2]uint32
	HashSeed                                [16]byte
	HashVersion, JournalBackupType          uint8
	_                                       [10]byte
	Created                                 uint32
	JournalMap                              [60]byte
	JournalSizeHigh, JournalSize            uint32
	_                                       [3]uint32
	MinExtraInodeSize, WantedExtraInodeSize uint16
	Flags                                   uint32
}

const (
	superblockOffset = 1024
	superblockMagic  = 0xEF53

	// has_journal, ext_attr, resize_inode, dir_index
	compatibleFeatures = 0x4 | 0x8 | 0x10 | 0x20
	// filetype, extent
	incompatibleFeatures = 0x2 | 0x40
	// sparse_super, large_file, huge_file, uninit_bg, dir_nlink, extra_isize
	readOnlyFeatures = 0x1 | 0x2 | 0x8 | 0x10 | 0x20 | 0x40
)

type descriptor struct {
	BlockBitmap, InodeBitmap, InodeTable       uint32
	FreeBlocks, FreeInodes, Directories, Flags uint16
	_                                          [8]byte
	UnusedInodes, Checksum                     uint16
}

// The flags of a descriptor.
const (
	inodesNotInitialised = 0x1
	blocksNotInitialised = 0x2
	tableZeroed          = 0x4
)

type inode struct {
	Mode                        uint16
	_                           uint16
	Size                        uint32
	Accessed, Changed, Modified uint32
	_                           [6]byte
	Links                       uint16
	Sectors, Flags              uint32
	_                           uint32
	Map                         [60]byte
	_                           [2]uint32
	SizeHigh                    uint32
	_                           [16]byte
	ExtraSize                   uint16
	_                           [126]byte
}

const (
	modeFile       = 0o100600
	modeDirectory  = 0o040700
	modeRoot       = 0o040755
	usesExtents    = 0x80000
	extraInodeSize = 32
)

type extentHeader struct {
	Magic, Entries, Room, Depth uint16
	_                           uint32
}

type extent struct {
	FileBlock uint32
	Count     uint16
	_         uint16
	Start     uint32
}

type extentIndex struct {
	FileBlock, Leaf uint32
	_               uint32
}

const (
	extentMagic    = 0xF30A
	extentsInInode = 4
	extentsInBlock = 340
)

type entryHeader struct {
	Inode            uint32
	Length           uint16
	NameLength, Type uint8
}

// The types of directory entry.
const (
	typeFile      = 1
	typeDirectory = 2
)

// journalSuperblock alone is big-endian.
type journalSuperblock struct {
	Magic, Type                        uint32
	_                                  uint32
	BlockSize, Blocks, First, Sequence uint32
	_                                  [5]uint32
	UUID                               [16]byte
	Users                              uint32
}

const (
	journalMagic    = 0xC03B3998
	journalVersion2 = 4
)

// encode appends one of the structures above, or a slice of them.
func encode[T any](to []byte, value T) []byte {
	to, _ = binary.Append(to, binary.LittleEndian, value) // fails only for a type of no fixed size
	return to
}
