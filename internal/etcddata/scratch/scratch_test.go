package scratch_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
)

func newDir(t *testing.T) *scratch.Dir {
	t.Helper()
	dir, err := scratch.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dir.Remove() })
	return dir
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func TestDirIsPrivateAndGoesAway(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	dir := newDir(t)
	if info, err := os.Stat(dir.Path()); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %v, %v", info, err)
	}
	if err := errors.Join(os.WriteFile(dir.Path("secret"), nil, 0o600), dir.Remove(), dir.Remove()); err != nil || exists(dir.Path()) {
		t.Errorf("not removed: %v", err)
	}
}

func TestNewSweepsOnlyWhatIsAbandoned(t *testing.T) {
	t.Chdir(t.TempDir())
	tmp, _ := filepath.Abs(".")
	t.Setenv("TMPDIR", tmp)
	inUse := newDir(t)
	if err := errors.Join(os.MkdirAll("lifeboat-scratch-1/db", 0o700), os.MkdirAll("other/file", 0o700), os.Symlink("other", "lifeboat-scratch-2")); err != nil {
		t.Fatal(err)
	}
	newDir(t)
	for path, want := range map[string]bool{inUse.Path(): true, "lifeboat-scratch-1": false, "lifeboat-scratch-2": true, "other/file": true} {
		if exists(path) != want {
			t.Errorf("%s exists: %v, want %v", path, !want, want)
		}
	}
}

func TestFillLeavesHoles(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	zeros := make([]byte, 32<<20)
	want := slices.Concat([]byte("head"), zeros, []byte("middle"), zeros)
	path, err := newDir(t).Fill(t.Context(), "file", bytes.NewReader(want))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the copy differs: %v", err)
	}
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil || stat.Blocks*512 > 33<<20 {
		t.Errorf("the copy takes %d blocks: %v", stat.Blocks, err)
	}
}

func TestRemoveAll(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	first, second := newDir(t), newDir(t)
	scratch.RemoveAll()
	if exists(first.Path()) || exists(second.Path()) {
		t.Error("a directory is left")
	}
}

func TestAFileHasNoNameThatAKillCouldLeave(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	dir := newDir(t)
	path, err := dir.Fill(t.Context(), "db", bytes.NewReader([]byte("a Secret")))
	if err != nil {
		t.Fatal(err)
	}
	if names, _ := os.ReadDir(dir.Path()); runtime.GOOS == "linux" && len(names) > 0 {
		t.Errorf("the directory holds %v", names)
	}
	if got, err := os.ReadFile(path); string(got) != "a Secret" {
		t.Errorf("got %q, %v", got, err)
	}
	if err := dir.Delete(path); err != nil || exists(path) {
		t.Errorf("it is still there: %v", err)
	}
}
