package bolt

import "slices"

const elementSize = 16

// page is a page with its overflow, or the page inside a small bucket's value.
type page []byte

func (p page) flags() uint16 { return le.Uint16(p[8:]) }
func (p page) count() int    { return int(le.Uint16(p[10:])) }

// element is an entry of a branch (key, child) or of a leaf (key, value, bucket).
type element struct {
	key, value []byte
	child      uint64
	bucket     bool
}

// element returns entry i, and whether it lies inside the page.
func (p page) element(i int) (element, bool) {
	at := headerSize + i*elementSize
	if at+elementSize > len(p) {
		return element{}, false
	}
	var e element
	var position, keySize, valueSize uint64
	if raw := p[at:]; p.flags() == branchPage {
		position, keySize, e.child = uint64(le.Uint32(raw)), uint64(le.Uint32(raw[4:])), le.Uint64(raw[8:])
	} else {
		e.bucket = le.Uint32(raw)&1 != 0
		position, keySize, valueSize = uint64(le.Uint32(raw[4:])), uint64(le.Uint32(raw[8:])), uint64(le.Uint32(raw[12:]))
	}
	start := uint64(at) + position
	if keySize == 0 || start+keySize+valueSize > uint64(len(p)) {
		return element{}, false
	}
	e.key, e.value = p[start:start+keySize], p[start+keySize:start+keySize+valueSize]
	return e, true
}

// load reads a page into buf and marks it as used.
func (w *walker) load(id uint64, buf page) (page, error) {
	if err := w.claim(id); err != nil {
		return nil, err
	}
	buf = slices.Grow(buf[:0], int(w.pageSize))[:w.pageSize]
	if _, err := w.r.ReadAt(buf, int64(id*w.pageSize)); err != nil {
		return nil, err
	}
	if found := le.Uint64(buf); found != id {
		return nil, damaged("page %d says that it is page %d", id, found)
	}
	overflow := uint64(le.Uint32(buf[12:]))
	if overflow == 0 {
		return buf, nil
	}
	if overflow*w.pageSize > maxSpan {
		return nil, damaged("page %d claims to span %d pages", id, overflow+1)
	}
	for i := range overflow {
		if err := w.claim(id + 1 + i); err != nil {
			return nil, err
		}
	}
	buf = slices.Grow(buf, int(overflow*w.pageSize))[:(overflow+1)*w.pageSize]
	_, err := w.r.ReadAt(buf[w.pageSize:], int64((id+1)*w.pageSize))
	return buf, err
}

// claim marks a page as used. Refusing a second use is what ends every cycle.
func (w *walker) claim(id uint64) error {
	if id < 2 || id >= w.pages {
		return damaged("a reference to page %d, outside the file's %d pages", id, w.pages)
	}
	if w.used[id] {
		return damaged("page %d is in use twice", id)
	}
	w.used[id] = true
	return nil
}

// checkFreelist checks that exactly the unused pages are free. etcd usually
// stores no freelist, and rebuilds it when it starts.
func (w *walker) checkFreelist() error {
	if w.freelist == noFreelist {
		return nil
	}
	p, err := w.load(w.freelist, nil)
	if err != nil {
		return err
	}
	count, ids := uint64(p.count()), p[headerSize:]
	if count == 0xFFFF {
		count, ids = le.Uint64(ids), ids[8:]
	}
	if p.flags() != freelistPage || count > uint64(len(ids)/8) {
		return damaged("page %d is not a valid freelist", w.freelist)
	}
	for i := range count {
		if err := w.claim(le.Uint64(ids[8*i:])); err != nil {
			return err
		}
	}
	if lost := slices.Index(w.used[2:], false); lost >= 0 {
		return damaged("page %d is neither in use nor free", lost+2)
	}
	return nil
}
