package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
	"github.com/lifeboat/lifeboat/internal/cloud"
)

func (d directory) create(ctx context.Context, name string, lockUntil time.Time, fill func(io.Writer) error) (string, error) {
	if !lockUntil.IsZero() {
		return "", ErrNoObjectLock
	}
	turn, err := d.takeTurn(ctx, name)
	if err != nil {
		return "", err
	}
	defer turn.Close()
	if _, err := os.Lstat(name); err == nil {
		return "", ErrConflict
	}
	return "", atomicfile.Fill(name, 0o640, fill)
}

// takeTurn makes name's directory and locks it until the result is closed.
// Writers take turns, which makes a comparison and a rename one step.
func (d directory) takeTurn(ctx context.Context, name string) (io.Closer, error) {
	if err := errors.Join(cloud.Admit(ctx), d.present()); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return nil, err
	}
	dir, err := os.Open(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// originals follows links, and does not enter directories that the prefix rules out.
func (d directory) originals(ctx context.Context, dir, prefix string) (files []Original, err error) {
	if err := d.present(); err != nil {
		return nil, err
	}
	children, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, child := range children {
		name := filepath.Join(dir, child.Name())
		info, err := os.Stat(name)
		switch {
		case err != nil || !strings.HasPrefix(child.Name(), prefix):
		case info.Mode().IsRegular():
			files = append(files, Original{Entry: Entry{name, info.Size(), info.ModTime()}})
		case child.IsDir():
			below, err := d.originals(ctx, name, "")
			if err != nil && !errors.Is(err, fs.ErrPermission) { // such as lost+found
				return nil, err
			}
			files = append(files, below...)
		}
	}
	return files, nil
}

func (d directory) openOriginal(_ context.Context, name string, _ Original) (io.ReadCloser, error) {
	return os.Open(name)
}

func (d directory) lockOf(context.Context, string, Original) (Lock, error) { return Lock{}, nil }
