package scratch

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// Advice is the next step when scratch space runs out.
const Advice = "Set TMPDIR to a directory with room for three times the database, plus 512 MiB."

// Explain names TMPDIR in the error of a write to scratch space that found no room. Other errors stay as they are.
func Explain(err error) error {
	if cause, full := lists.Find(noRoom, func(cause error) bool { return errors.Is(err, cause) }); full {
		return failure.New("TMPDIR, %s, is full: %w", os.TempDir(), cause).Next(Advice)
	}
	return err
}

var noRoom = []error{syscall.ENOSPC, syscall.EDQUOT}

// IsFull reports whether err is that of a write that found no room.
func IsFull(err error) bool {
	return slices.ContainsFunc(noRoom, func(cause error) bool { return errors.Is(err, cause) })
}
