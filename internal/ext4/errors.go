package ext4

import (
	"errors"
	"fmt"
	"io"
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

// deviceError wraps a failed read. A device that ends early must not look like the end of a file.
func deviceError(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // io.EOF is returned bare, and a wrapped one has a cause worth keeping.
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("read the volume: %w", err)
}
