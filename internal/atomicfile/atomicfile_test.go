package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAKillWhileWritingWouldLeaveNothing(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, "main.db")
	for _, body := range []string{"first", "second"} {
		before, _ := os.ReadDir(dir)
		err := Fill(name, 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, body)
			if during, _ := os.ReadDir(dir); runtime.GOOS == "linux" && len(during) != len(before) {
				t.Errorf("the directory holds %v", during)
			}
			return err
		})
		if got, _ := os.ReadFile(name); err != nil || string(got) != body {
			t.Errorf("got %q, %v", got, err)
		}
	}
	err := Fill(name, 0o600, func(io.Writer) error { return io.ErrShortWrite })
	after, _ := os.ReadDir(dir)
	if got, _ := os.ReadFile(name); !errors.Is(err, io.ErrShortWrite) || string(got) != "second" || len(after) != 1 {
		t.Errorf("a failure gave %v, and left %q in %v", err, got, after)
	}
}

func TestANamedDraftRemovesOnlyAbandonedOnes(t *testing.T) {
	name := filepath.Join(t.TempDir(), "main.db")
	write := func() *draft {
		d, err := newNamedDraft(name)
		if err == nil {
			_, err = d.WriteString("a Secret")
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = d.Close() })
		return d
	}
	inUse, abandoned := write(), write()
	_ = abandoned.Close()
	write()
	_, kept := os.Stat(inUse.name)
	if _, removed := os.Stat(abandoned.name); kept != nil || removed == nil {
		t.Errorf("the one in use: %v; the abandoned one: %v", kept, removed)
	}
}
