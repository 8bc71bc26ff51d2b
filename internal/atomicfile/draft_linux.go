package atomicfile

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// newDraft returns a file that has no name until it is whole, so a run that is killed leaves nothing.
func newDraft(target string) (*draft, error) {
	fd, err := unix.Open(filepath.Dir(target), unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err != nil { // Not every filesystem has such files.
		return newNamedDraft(target)
	}
	file, path := os.NewFile(uintptr(fd), target), fmt.Sprintf("/proc/self/fd/%d", fd)
	if _, err := os.Stat(path); err != nil {
		_ = file.Close()
		return newNamedDraft(target)
	}
	// Only a rename replaces a file, so the draft has a name for a moment.
	name := filepath.Join(filepath.Dir(target), draftPrefix(target)+rand.Text()[:10])
	link := func() error {
		return os.NewSyscallError("linkat", unix.Linkat(unix.AT_FDCWD, path, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW))
	}
	return &draft{File: file, name: name, link: link}, nil
}
