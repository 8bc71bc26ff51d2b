package ext4

// maxKept bounds the logged blocks that stay in memory after the scan, in bytes. A busy journal rewrites
// the same few blocks, and they are the ones that will be read. Any others are fetched again on demand.
const maxKept = 2 << 20

// logged is the journal's copy of one block of the filesystem.
type logged struct {
	home    int64
	offset  int64 // in the journal
	escaped bool  // its first four bytes are the journal's magic number, and were logged as zeros
	data    []byte
}

// overlay is the newest committed copy of each block in a journal. A nil overlay changes nothing.
type overlay struct {
	journal *journal
	blocks  map[int64]logged
	kept    int
	spare   [][]byte
}

// keep returns a copy of a block, or nil if there is no room.
func (o *overlay) keep(block []byte) []byte {
	var data []byte
	if n := len(o.spare); n > 0 {
		data, o.spare = o.spare[n-1], o.spare[:n-1]
	} else if o.kept += len(block); o.kept > maxKept {
		return nil
	}
	return append(data[:0], block...)
}

// remove forgets a block's copy, and reports whether there was one.
func (o *overlay) remove(home int64) bool {
	old, ok := o.blocks[home]
	if old.data != nil {
		o.spare = append(o.spare, old.data)
	}
	delete(o.blocks, home)
	return ok
}

// covers reports whether the journal replaces the whole of a range, which then need not be read.
func (o *overlay) covers(off, length int64) bool {
	if o == nil {
		return false
	}
	size := o.journal.blockSize
	for home := off / size; home*size < off+length; home++ {
		if _, ok := o.blocks[home]; !ok {
			return false
		}
	}
	return true
}

// patch replaces the parts of p, which was read from off, that the journal has newer copies of.
func (o *overlay) patch(p []byte, off int64) error {
	if o == nil {
		return nil
	}
	size := o.journal.blockSize
	for home := off / size; home*size < off+int64(len(p)); home++ {
		l, ok := o.blocks[home]
		if !ok {
			continue
		}
		data := make([]byte, size)
		if l.data != nil {
			copy(data, l.data)
		} else if _, err := o.journal.ReadAt(data, l.offset); err != nil {
			return err
		}
		if l.escaped {
			be.PutUint32(data, journalMagic)
		}
		copy(p[max(0, home*size-off):], data[max(0, off-home*size):])
	}
	return nil
}
