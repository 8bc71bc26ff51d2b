package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
	"github.com/lifeboat/lifeboat/internal/cloud"
)

// directory is a store on this machine. Its root must exist: a share that is
// not mounted must not pass for a store with no journal in it.
type directory struct{ root string }

func (d directory) present() error {
	if info, err := os.Stat(d.root); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return fmt.Errorf("directory %s %w", d.root, ErrNoStore)
	}
	return nil
}

func (d directory) open(_ context.Context, name string) (io.ReadCloser, Version, error) {
	if err := d.present(); err != nil {
		return nil, Absent, err
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Absent, ErrNotFound
	} else if err != nil {
		return nil, Absent, err
	}
	head, err := io.ReadAll(io.NewSectionReader(file, 0, MaxSize))
	if err != nil {
		file.Close()
		return nil, Absent, err
	}
	return file, versionOf(head), nil
}

func versionOf(body []byte) Version {
	sum := sha256.Sum256(body)
	return Version(hex.EncodeToString(sum[:]))
}

func (d directory) write(ctx context.Context, name string, body []byte, over Version) (Version, error) {
	turn, err := d.takeTurn(ctx, name)
	if err != nil {
		return Absent, err
	}
	defer turn.Close()
	if over != anyVersion {
		file, current, err := d.open(ctx, name)
		if err == nil {
			file.Close()
		} else if !errors.Is(err, ErrNotFound) {
			return Absent, err
		}
		if current != over {
			return Absent, ErrConflict
		}
	}
	return versionOf(body), atomicfile.Write(name, 0o640, body)
}

func (d directory) list(_ context.Context, dir string) ([]Entry, error) {
	if err := d.present(); err != nil {
		return nil, err
	}
	var entries []Entry
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err == nil && !info.IsDir() && !strings.HasPrefix(info.Name(), "."):
			entries = append(entries, Entry{name, info.Size(), info.ModTime()})
		}
		return err
	})
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries, err
}

func (d directory) remove(ctx context.Context, name string) error {
	if err := errors.Join(cloud.Admit(ctx), d.present()); err != nil {
		return err
	}
	if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
