package ext4

import (
	"io"
	"io/fs"
	"sort"
)

// maxOversize is how far a sparse file may exceed its whole filesystem. Beyond it the size is taken for
// damage, since a copy would produce zeros for hours.
const maxOversize = 128 << 20

// content is the bytes of one inode.
type content struct {
	volume  *volume
	size    int64
	extents []extent
}

// contentOf returns the bytes of a regular file.
func (f *FS) contentOf(in *inode) (*content, error) {
	if !in.mode.IsRegular() {
		return nil, errNotRegular
	}
	if in.size-maxOversize > f.volume.size {
		return nil, corrupt("inode %d has %d bytes, more than the volume", in.number, in.size)
	}
	extents, err := f.extents(in)
	return &content{volume: f.volume, size: in.size, extents: extents}, err
}

// from returns the extents that end after off.
func (c *content) from(off int64) []extent {
	return c.extents[sort.Search(len(c.extents), func(i int) bool { return c.extents[i].end() > off }):]
}

// readSome reads from one extent, through fetch, or from one hole.
func (c *content) readSome(p []byte, off int64, fetch func(p []byte, physical int64) error) (int, error) {
	if off >= c.size {
		return 0, io.EOF
	}
	next := extent{offset: c.size}
	if rest := c.from(off); len(rest) > 0 {
		next = rest[0]
	}
	if off < next.offset {
		p = p[:min(int64(len(p)), next.offset-off)]
		clear(p)
		return len(p), nil
	}
	p = p[:min(int64(len(p)), next.end()-off)]
	if err := fetch(p, next.physical+off-next.offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *content) ReadAt(p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	total := 0
	for total < len(p) {
		n, err := c.readSome(p[total:], off+int64(total), c.volume.read)
		if err != nil {
			return total, err
		}
		total += n
	}
	return total, nil
}

// reader reads content in order, and tells a device that can use it which ranges come next.
type reader struct {
	*content
	toEnd  bool
	offset int64
	stream io.ReadCloser // of the extents from offset on; opened by the first read that needs one
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.readSome(p, r.offset, r.fetch)
	r.offset += int64(n)
	if err != nil {
		r.stop()
	}
	return n, err
}

func (r *reader) fetch(p []byte, physical int64) error {
	device, ok := r.volume.device.(streamer)
	if !ok {
		return r.volume.read(p, physical)
	}
	if r.stream == nil {
		r.stream = device.Stream(r.remaining(), r.toEnd)
	}
	if _, err := io.ReadFull(r.stream, p); err != nil {
		return readFailed(err)
	}
	return r.volume.overlay.patch(p, physical)
}

func (r *reader) remaining() []deviceRange {
	extents := r.from(r.offset)
	ranges := make([]deviceRange, len(extents))
	for i, e := range extents {
		skip := max(0, r.offset-e.offset)
		ranges[i] = deviceRange{e.physical + skip, e.length - skip}
	}
	return ranges
}

func (r *reader) seek(off int64) {
	if off != r.offset {
		r.stop()
		r.offset = off
	}
}

// stop ends the read-ahead. A later Read starts it again.
func (r *reader) stop() {
	if r.stream != nil {
		r.stream.Close()
		r.stream = nil
	}
}
