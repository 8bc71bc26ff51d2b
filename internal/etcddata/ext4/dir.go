package ext4

import (
	"io/fs"
	"slices"
	"strings"
)

// recordTypes maps the type that a directory records beside a name.
var recordTypes = map[byte]fs.FileMode{
	1: 0, 2: fs.ModeDir, 3: fs.ModeDevice | fs.ModeCharDevice, 4: fs.ModeDevice,
	5: fs.ModeNamedPipe, 6: fs.ModeSocket, 7: fs.ModeSymlink,
}

// entry implements fs.DirEntry.
type entry struct {
	fs    *FS
	name  string
	inode uint32
	mode  fs.FileMode
}

func (e *entry) Name() string      { return e.name }
func (e *entry) IsDir() bool       { return e.mode.IsDir() }
func (e *entry) Type() fs.FileMode { return e.mode }

func (e *entry) Info() (fs.FileInfo, error) {
	in, err := e.fs.inode(e.inode)
	if err != nil {
		return nil, pathError("stat", e.name, err)
	}
	return info{e.name, in}, nil
}

// list returns a directory's entries, sorted by name.
func (f *FS) list(dir *inode) ([]fs.DirEntry, error) {
	var entries []fs.DirEntry
	var failure error
	err := f.scan(dir, func(r record) bool {
		if name := string(r.name); name != "." && name != ".." {
			e := &entry{fs: f, name: name, inode: r.inode}
			e.mode, failure = f.typeOf(r)
			entries = append(entries, e)
		}
		return failure == nil
	})
	if err != nil {
		return nil, err
	} else if failure != nil {
		return nil, failure
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, checkUnique(dir, entries)
}

// typeOf reads the inode only on a filesystem whose directories do not record types.
func (f *FS) typeOf(r record) (fs.FileMode, error) {
	if mode, ok := recordTypes[r.kind]; ok {
		return mode, nil
	}
	in, err := f.inode(r.inode)
	if err != nil {
		return 0, err
	}
	return in.mode.Type(), nil
}

// checkUnique refuses a repeated name or subdirectory. Together with checkParent it makes the directories
// a tree, so that any walk ends.
func checkUnique(dir *inode, sorted []fs.DirEntry) error {
	subdirectories := map[uint32]bool{}
	for i, e := range sorted {
		number := e.(*entry).inode
		if subdirectories[number] || i > 0 && sorted[i-1].Name() == e.Name() {
			return corrupt("directory %d lists %q twice", dir.number, e.Name())
		}
		if e.IsDir() {
			subdirectories[number] = true
		}
	}
	return nil
}

// checkParent refuses a directory that was reached from anywhere but its own "..".
func (f *FS) checkParent(dir, parent *inode) error {
	up, err := f.find(dir, "..")
	if err == nil && (up.inode != parent.number || dir.number == rootInode) {
		return corrupt("directory %d does not belong in directory %d", dir.number, parent.number)
	}
	return err
}

// find returns the record of a name in a directory. Its inode is 0 if there is none.
func (f *FS) find(dir *inode, name string) (record, error) {
	var found record
	err := f.scan(dir, func(r record) bool {
		if string(r.name) == name {
			found = r
		}
		return found.inode == 0
	})
	return found, err
}

// child returns the inode of a name in a directory.
func (f *FS) child(dir *inode, name string) (*inode, error) {
	r, err := f.find(dir, name)
	if err != nil {
		return nil, err
	}
	if r.inode == 0 {
		return nil, fs.ErrNotExist
	}
	in, err := f.inode(r.inode)
	if err != nil {
		return nil, err
	}
	if mode, recorded := recordTypes[r.kind]; recorded && mode != in.mode.Type() {
		return nil, corrupt("directory %d and inode %d disagree on the type of %q", dir.number, in.number, name)
	}
	if in.mode.IsDir() {
		err = f.checkParent(in, dir)
	}
	return in, err
}
