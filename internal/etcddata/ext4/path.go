package ext4

import (
	"fmt"
	"io/fs"
	"strings"
)

const maxLinks = 40 // as in Linux

// errOutside is for a link to a place on whichever machine mounted the volume.
var errOutside = fmt.Errorf("a symbolic link leads out of the volume: %w", fs.ErrNotExist)

// resolve returns the inode that a path names. It follows a link in the last element only if told to.
func (f *FS) resolve(name string, follow bool) (*inode, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	root, err := f.inode(rootInode)
	if err != nil {
		return nil, err
	}
	if !root.mode.IsDir() {
		return nil, corrupt("the root is not a directory")
	}
	w := &walk{fs: f, trail: []*inode{root}, rest: strings.Split(name, "/"), follow: follow}
	for len(w.rest) > 0 {
		if err := w.step(); err != nil {
			return nil, err
		}
	}
	return w.here(), nil
}

// walk is a path being resolved.
type walk struct {
	fs     *FS
	trail  []*inode // from the root to here
	rest   []string
	follow bool
	links  int
}

func (w *walk) here() *inode { return w.trail[len(w.trail)-1] }

func (w *walk) step() error {
	name := w.rest[0]
	w.rest = w.rest[1:]
	switch {
	case !w.here().mode.IsDir():
		return fmt.Errorf("%w: %w", errNotDirectory, fs.ErrNotExist)
	case name == "" || name == ".":
		return nil
	case name == ".." && len(w.trail) == 1:
		return errOutside
	case name == "..":
		w.trail = w.trail[:len(w.trail)-1]
		return nil
	}
	in, err := w.fs.child(w.here(), name)
	if err != nil {
		return err
	}
	if in.mode.Type() == fs.ModeSymlink && (w.follow || len(w.rest) > 0) {
		return w.expand(in)
	}
	w.trail = append(w.trail, in)
	return nil
}

func (w *walk) expand(link *inode) error {
	if w.links++; w.links > maxLinks {
		return errLinkLoop
	}
	target, err := w.fs.target(link)
	if err != nil {
		return err
	}
	if strings.HasPrefix(target, "/") {
		return errOutside
	}
	w.rest = append(strings.Split(target, "/"), w.rest...)
	return nil
}

// target returns where a symbolic link leads. A short one is kept in the inode itself.
func (f *FS) target(link *inode) (string, error) {
	switch {
	case link.mode.Type() != fs.ModeSymlink:
		return "", fs.ErrInvalid
	case link.size == 0 || link.size > f.blockSize:
		return "", corrupt("symbolic link %d has %d bytes", link.number, link.size)
	case link.size < int64(len(link.root)):
		return string(link.root[:link.size]), nil
	}
	extents, err := f.extents(link)
	if err != nil {
		return "", err
	}
	if len(extents) == 0 {
		return "", corrupt("symbolic link %d has no block", link.number)
	}
	block, err := f.block(extents[0].physical / f.blockSize)
	if err != nil {
		return "", err
	}
	return string(block[:link.size]), nil
}
