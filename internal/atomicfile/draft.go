package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// draft is a file that is being written.
type draft struct {
	*os.File
	// name is its path once link has been called.
	name string
	link func() error
}

func draftPrefix(target string) string { return "." + filepath.Base(target) + ".draft-" }

// newNamedDraft returns a hidden file beside the target, and removes those that killed runs left there.
// A draft is locked while its process lives.
func newNamedDraft(target string) (*draft, error) {
	dir, prefix := filepath.Dir(target), draftPrefix(target)
	entries, _ := os.ReadDir(dir) // An old leftover must not stop the writing.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && entry.Type().IsRegular() {
			removeAbandoned(filepath.Join(dir, entry.Name()))
		}
	}
	file, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return nil, err
	}
	_ = lock(file) // Where there are no locks, nothing is taken for abandoned.
	return &draft{File: file, name: file.Name(), link: func() error { return nil }}, nil
}

// removeAbandoned spares an empty draft, which may be about to be locked.
func removeAbandoned(name string) {
	file, err := os.Open(name)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > 0 && lock(file) == nil {
		_ = os.Remove(name)
	}
}

func lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }
