package ext4

import (
	"io"
	"io/fs"
)

// file is an open regular file.
type file struct {
	path   string
	inode  *inode
	reader reader
	closed bool
}

func (f *FS) openFile(path string, in *inode) (fs.File, error) {
	c, err := f.contentOf(in)
	if err != nil {
		return nil, err
	}
	return &file{path: path, inode: in, reader: reader{content: c, toEnd: true}}, nil
}

func (f *file) Stat() (fs.FileInfo, error) { return info{f.path, f.inode}, nil }

func (f *file) Read(p []byte) (int, error) {
	if f.closed {
		return 0, pathError("read", f.path, fs.ErrClosed)
	}
	n, err := f.reader.Read(p)
	return n, pathError("read", f.path, err)
}

func (f *file) ReadAt(p []byte, off int64) (int, error) {
	if f.closed {
		return 0, pathError("read", f.path, fs.ErrClosed)
	}
	n, err := f.reader.ReadAt(p, off)
	return n, pathError("read", f.path, err)
}

func (f *file) Seek(off int64, whence int) (int64, error) {
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		off += f.reader.offset
	case io.SeekEnd:
		off += f.inode.size
	default:
		off = -1
	}
	if off < 0 {
		return 0, pathError("seek", f.path, fs.ErrInvalid)
	}
	f.reader.seek(off)
	return off, nil
}

func (f *file) Close() error {
	f.reader.stop()
	f.closed = true
	return nil
}

// directory is an open directory.
type directory struct {
	path    string
	inode   *inode
	entries []fs.DirEntry // not yet returned
}

func (d *directory) Stat() (fs.FileInfo, error) { return info{d.path, d.inode}, nil }
func (d *directory) Read([]byte) (int, error)   { return 0, pathError("read", d.path, errNotRegular) }
func (d *directory) Close() error               { return nil }

func (d *directory) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.entries) {
		n = len(d.entries)
	}
	batch := d.entries[:n:n]
	d.entries = d.entries[n:]
	return batch, nil
}
