// Package scratch makes private temporary directories for copies of etcd's
// data, which hold every Secret of a cluster.
//
// On Linux their files have no names, so not even a kill leaves data behind. A
// directory is locked for as long as its process lives. That is how a later
// run tells what a killed run left behind from what a running one still uses.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/lifeboat/lifeboat/internal/failure"
)

const prefix = "lifeboat-scratch-"

// held has the paths of this process's directories as its keys.
var held sync.Map

// Dir is a directory under $TMPDIR that only its owner can enter.
type Dir struct {
	path string
	lock *os.File
	// nameless says that its files are unlinked as they are made. files holds them open, by their paths.
	nameless bool
	files    sync.Map
}

// New makes a directory, after removing those that killed runs of the same
// user left behind. The caller must call Remove.
func New() (*Dir, error) {
	sweep()
	for {
		path, err := os.MkdirTemp("", prefix)
		if err != nil {
			return nil, failure.New("cannot make a scratch directory in TMPDIR: %w", err).Next("Set TMPDIR to a directory that you may write to, and that has room.")
		}
		dir, err := claim(path, syscall.LOCK_EX)
		if errors.Is(err, fs.ErrNotExist) {
			continue // Another run swept it before it was locked.
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("lock scratch directory %s: %w", path, err), os.Remove(path))
		}
		held.Store(path, nil)
		dir.nameless = dir.opensUnlinked()
		return dir, nil
	}
}

// RemoveAll deletes this process's directories, even while they are in use.
// It is for a process that is about to exit without unwinding.
func RemoveAll() {
	for path := range held.Range {
		// A writer may add a file between the emptying and the removal.
		for range 3 {
			if os.RemoveAll(path.(string)) == nil {
				break
			}
		}
	}
}

// Path returns the path of a name inside the directory.
func (d *Dir) Path(name ...string) string {
	return filepath.Join(d.path, filepath.Join(name...))
}

// Remove deletes the directory and all in it. Calling it again does nothing.
func (d *Dir) Remove() error {
	if d.lock == nil {
		return nil
	}
	for path := range d.files.Range {
		_ = d.Delete(path.(string)) // what it cannot remove, RemoveAll reports
	}
	err := errors.Join(os.RemoveAll(d.path), d.lock.Close())
	d.lock = nil
	held.Delete(d.path)
	if err != nil {
		return fmt.Errorf("remove %s, which holds the cluster's Secrets; delete it by hand: %w", d.path, err)
	}
	return nil
}

// claim locks the directory at path, which must be this user's and no symbolic link.
func claim(path string, how int) (dir *Dir, err error) {
	lock, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = lock.Close()
		}
	}()
	if err := syscall.Flock(int(lock.Fd()), how); err != nil {
		return nil, err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() {
		return nil, fs.ErrPermission
	}
	return &Dir{path: path, lock: lock}, nil
}

// sweep removes the directories that nobody holds. What it cannot remove is
// left for the next run: an old leftover must not stop a recovery.
func sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if dir, err := claim(filepath.Join(os.TempDir(), entry.Name()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = dir.Remove()
		}
	}
}
