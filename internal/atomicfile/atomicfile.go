// Package atomicfile replaces a file so that readers see the old content or
// the new, and never a part.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces name with body.
func Write(name string, mode fs.FileMode, body []byte) error {
	return Fill(name, mode, func(w io.Writer) error {
		_, err := w.Write(body)
		return err
	})
}

// Fill replaces name with what fill writes. If anything fails, name is as it was.
func Fill(name string, mode fs.FileMode, fill func(io.Writer) error) error {
	draft, err := newDraft(name)
	if err != nil {
		return err
	}
	defer os.Remove(draft.name)
	defer draft.Close() // Sync has reported what it could.
	if err := errors.Join(fill(draft), draft.Chmod(mode), draft.Sync()); err != nil {
		return err
	}
	if err := draft.link(); err != nil {
		return err
	}
	if err := os.Rename(draft.name, name); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
