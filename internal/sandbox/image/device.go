package image

import "bytes"

const pageSize = 64 << 10

var zeros [pageSize]byte

// device is a sparse disk: it keeps only the pages that have held something other than zeros.
type device struct {
	pages map[int64][]byte
}

func (d *device) ReadAt(p []byte, offset int64) (int, error) {
	d.eachPage(p, offset, func(part []byte, index, within int64) {
		page := d.pages[index]
		if page == nil {
			page = zeros[:]
		}
		copy(part, page[within:])
	})
	return len(p), nil
}

func (d *device) WriteAt(p []byte, offset int64) (int, error) {
	d.eachPage(p, offset, func(part []byte, index, within int64) {
		if d.pages[index] == nil {
			if bytes.Equal(part, zeros[:len(part)]) {
				return
			}
			d.pages[index] = make([]byte, pageSize)
		}
		copy(d.pages[index][within:], part)
	})
	return len(p), nil
}

// eachPage splits p, which lies at offset, at page boundaries.
func (*device) eachPage(p []byte, offset int64, visit func(part []byte, index, within int64)) {
	for len(p) > 0 {
		within := offset % pageSize
		n := min(int64(len(p)), pageSize-within)
		visit(p[:n], offset/pageSize, within)
		p, offset = p[n:], offset+n
	}
}
