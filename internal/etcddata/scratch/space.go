package scratch

import (
	"errors"
	"os"
	"syscall"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// Advice is the next step when scratch space runs out.
const Advice = "Set TMPDIR to a directory with room for three times the database, plus 512 MiB."

// Explain names TMPDIR in the error of a write to scratch space that found no room. Other errors stay as they are.
func Explain(err error) error {
	for _, cause := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT} {
		if errors.Is(err, cause) {
			return failure.New("TMPDIR, %s, is full: %w", os.TempDir(), cause).Next(Advice)
		}
	}
	return err
}
