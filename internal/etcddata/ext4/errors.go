package ext4

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
)

var (
	// ErrNoFilesystem means that the volume was never formatted, or has lost its superblock.
	ErrNoFilesystem = errors.New("no filesystem")

	// ErrUnsupported means that the filesystem may well be sound, but uses something that this package
	// does not read. The error names it.
	ErrUnsupported = errors.New("unsupported filesystem feature")

	// ErrCorrupt means that what the device returned is not a sound filesystem. A failure of the device
	// itself never matches it.
	ErrCorrupt = errors.New("corrupt filesystem")
)

var (
	errNotDirectory = errors.New("not a directory")
	errNotRegular   = errors.New("not a regular file")
	errLinkLoop     = errors.New("too many levels of symbolic links")
)

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// deviceError is a failed read of the device. It matches whatever its cause does, except for two errors that
// callers would take as facts about the filesystem: a dropped connection is not the end of a file, and a
// missing credentials file is not a missing file.
type deviceError struct{ cause error }

func readFailed(cause error) error {
	if cause == nil || cause == io.EOF { //nolint:errorlint // A wrapped io.EOF has a story worth keeping.
		cause = io.ErrUnexpectedEOF
	}
	return deviceError{cause}
}

func (e deviceError) Error() string      { return "read the volume: " + e.cause.Error() }
func (e deviceError) As(target any) bool { return errors.As(e.cause, target) }

func (e deviceError) Is(target error) bool {
	return target != io.EOF && target != fs.ErrNotExist && errors.Is(e.cause, target)
}
