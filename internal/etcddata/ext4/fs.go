// Package ext4 reads an ext2, ext3 or ext4 filesystem as the kernel would show it after a crash.
//
// A snapshot of a mounted volume holds its latest metadata only in the journal, so Open replays the
// journal, in memory. Nothing is ever written. Every length and checksum that is read is checked, and
// only the blocks that a file needs are read, in order, through the device's read-ahead if it has one.
package ext4

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// maxReadFile keeps a damaged size from exhausting memory.
const maxReadFile = 128 << 20

// FS is a read-only filesystem. It is safe for concurrent use.
type FS struct {
	*superblock
	volume *volume
	replay Replay
}

var _ interface {
	fs.ReadDirFS
	fs.ReadFileFS
	fs.ReadLinkFS
	fs.StatFS
} = (*FS)(nil)

// Open reads the filesystem on a device of the given size. Its errors, and those of the FS, match
// ErrNoFilesystem, ErrUnsupported or ErrCorrupt, or else wrap the device's own.
func Open(r io.ReaderAt, size int64) (*FS, error) {
	f, err := load(&volume{device: r, size: size})
	if err != nil {
		return nil, err
	}
	if f.incompat&incompatRecover != 0 {
		if f, err = f.recovered(); err != nil {
			return nil, err
		}
	}
	// Until the replay a filesystem that was being grown may state either size.
	if f.blocks > size/f.blockSize {
		return nil, corrupt("the filesystem has %d blocks of %d bytes, on a volume of %d bytes", f.blocks, f.blockSize, size)
	}
	return f, nil
}

func load(v *volume) (*FS, error) {
	super, err := readSuperblock(v)
	if err != nil {
		return nil, err
	}
	return &FS{superblock: super, volume: v}, nil
}

// Replay describes what Open found in the journal.
func (f *FS) Replay() Replay { return f.replay }

// Open implements fs.FS. A regular file is also an io.ReaderAt and an io.Seeker. Its Read fetches
// ahead, while its ReadAt fetches only what is asked for.
func (f *FS) Open(name string) (fs.File, error) {
	return at(f, "open", name, true, func(in *inode) (fs.File, error) {
		if in.mode.IsDir() {
			entries, err := f.list(in)
			return &directory{path: name, inode: in, entries: entries}, err
		}
		return f.openFile(name, in)
	})
}

// Stat implements fs.StatFS.
func (f *FS) Stat(name string) (fs.FileInfo, error) { return f.stat("stat", name, true) }

// Lstat implements fs.ReadLinkFS.
func (f *FS) Lstat(name string) (fs.FileInfo, error) { return f.stat("lstat", name, false) }

func (f *FS) stat(op, name string, follow bool) (fs.FileInfo, error) {
	return at(f, op, name, follow, func(in *inode) (fs.FileInfo, error) { return info{name, in}, nil })
}

// ReadDir implements fs.ReadDirFS.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) { return at(f, "readdir", name, true, f.list) }

// ReadLink implements fs.ReadLinkFS.
func (f *FS) ReadLink(name string) (string, error) { return at(f, "readlink", name, false, f.target) }

// ReadFile implements fs.ReadFileFS. It refuses a file of more than 128 MiB.
func (f *FS) ReadFile(name string) ([]byte, error) {
	return at(f, "read", name, true, func(in *inode) ([]byte, error) {
		c, err := f.contentOf(in)
		if err != nil {
			return nil, err
		}
		if in.size > maxReadFile {
			return nil, fmt.Errorf("its %d bytes are too many to hold in memory", in.size)
		}
		r := &reader{content: c, toEnd: true}
		defer r.stop()
		data := make([]byte, in.size)
		_, err = io.ReadFull(r, data)
		return data, err
	})
}

// at resolves a name and calls do on its inode. Any error comes back as an *fs.PathError.
func at[T any](f *FS, op, name string, follow bool, do func(*inode) (T, error)) (T, error) {
	in, err := f.resolve(name, follow)
	if err == nil {
		var result T
		if result, err = do(in); err == nil {
			return result, nil
		}
	}
	var none T
	return none, pathError(op, name, err)
}

// pathError leaves nil and io.EOF as they are, since callers compare with them.
func pathError(op, name string, err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
