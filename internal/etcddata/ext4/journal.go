package ext4

const (
	journalMagic = 0xC03B3998

	// The kinds of block in a jbd2 journal.
	kindDescriptor = 1
	kindCommit     = 2
	kindSuperV1    = 3
	kindSuperV2    = 4
	kindRevoke     = 5

	journalHeader        = 12 // magic, kind and sequence number
	journalSuperChecksum = 0xFC
)

// Replay describes the live part of a journal. It is zero for a filesystem that was unmounted cleanly.
type Replay struct {
	Transactions int
	Bytes        int64 // of the journal that those transactions fill
	Revoked      int   // logged blocks that a revoke record cancelled
	Escaped      int   // logged blocks that began with the journal's own magic number
	Wrapped      bool  // the live part runs past the journal's end
	Torn         bool  // a last transaction was begun, never committed, and so ignored
}

// journal is a jbd2 log: a ring of blocks from first up to end, of which the live part begins at start.
type journal struct {
	*content
	blockSize         int64
	first, end, start int64
	sequence          uint32 // of the transaction at start
	features          uint32
	seed              uint32
}

func (j *journal) checksummed() bool { return j.features&(journalCsumV2|journalCsumV3) != 0 }

// recovered returns the filesystem as it is once its journal has been replayed.
func (f *FS) recovered() (*FS, error) {
	j, err := f.openJournal()
	if err != nil {
		return nil, err
	}
	if j.start == 0 {
		return f, nil
	}
	if err := refuse(journalFeatures.unreadable(j.features)); err != nil {
		return nil, err
	}
	changes, replay, err := j.scan()
	if err != nil {
		return nil, err
	}
	// The superblock may be among the changes, so everything is read afresh.
	after, err := load(&volume{device: f.volume.device, size: f.volume.size, overlay: changes})
	if err != nil {
		return nil, err
	}
	if after.blockSize != f.blockSize {
		return nil, corrupt("the journal changes the block size")
	}
	after.replay = replay
	return after, nil
}

func (f *FS) openJournal() (*journal, error) {
	if f.compat&compatJournal == 0 {
		return nil, corrupt("the filesystem needs recovery but has no journal")
	}
	if f.journalInode == 0 {
		return nil, unsupported("a journal on another device")
	}
	in, err := f.inode(f.journalInode)
	if err != nil {
		return nil, err
	}
	if !in.mode.IsRegular() || in.size < superSize {
		return nil, corrupt("inode %d is not a journal", in.number)
	}
	c, err := f.contentOf(in)
	if err != nil {
		return nil, err
	}
	for _, e := range c.extents {
		if e.physical+e.length > f.volume.size {
			return nil, corrupt("the journal lies beyond the volume's %d bytes", f.volume.size)
		}
	}
	b := make([]byte, superSize)
	if _, err := c.ReadAt(b, 0); err != nil {
		return nil, err
	}
	j := &journal{content: c, blockSize: f.blockSize}
	return j, j.decode(b)
}

func (j *journal) decode(b []byte) error {
	kind := be.Uint32(b[4:])
	if be.Uint32(b) != journalMagic || kind != kindSuperV1 && kind != kindSuperV2 {
		return corrupt("the journal has no superblock")
	}
	j.end = int64(be.Uint32(b[0x10:]))
	j.first = int64(be.Uint32(b[0x14:]))
	j.sequence = be.Uint32(b[0x18:])
	j.start = int64(be.Uint32(b[0x1C:]))
	if kind == kindSuperV2 {
		j.features = be.Uint32(b[0x28:])
		j.seed = crc(crcStart, b[0x30:0x40])
	}
	switch {
	case j.checksummed() && crcWithout(crcStart, b, journalSuperChecksum, 4) != be.Uint32(b[journalSuperChecksum:]):
		return corrupt("the journal's superblock fails its checksum")
	case int64(be.Uint32(b[0xC:])) != j.blockSize || j.end > j.size/j.blockSize:
		return corrupt("the journal's superblock does not match its file")
	case j.first == 0 || j.first >= j.end || j.start != 0 && (j.start < j.first || j.start >= j.end):
		return corrupt("the journal starts at block %d of %d to %d", j.start, j.first, j.end)
	}
	return nil
}
