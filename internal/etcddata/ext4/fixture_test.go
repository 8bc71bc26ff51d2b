package ext4_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
)

// fixtures are the images in testdata, each with what its journal must show. The recipes that made them
// are in recipes_e2e_test.go, and each NAME.sum is what e2fsck and debugfs found in NAME.img.gz.
var fixtures = map[string]func(ext4.Replay) bool{
	"current": replayed,
	"old":     replayed,
	"ext3":    replayed,
	"deep":    replayed,
	"grown":   replayed,
	"csum-v2": replayed,
	"wrapped": func(r ext4.Replay) bool { return r.Wrapped },
	"revoked": func(r ext4.Replay) bool { return r.Revoked > 0 },
	"escaped": func(r ext4.Replay) bool { return r.Escaped > 0 },
	"torn":    func(r ext4.Replay) bool { return r.Torn && replayed(r) },
}

func replayed(r ext4.Replay) bool { return r.Transactions > 0 && r.Bytes > 0 }

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	packed := must(os.ReadFile(filepath.Join("testdata", name+".img.gz")))(t)
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))(t)))(t)
}

func open(image []byte) (*ext4.FS, error) {
	return ext4.Open(bytes.NewReader(image), int64(len(image)))
}

// describe returns a line for everything in a tree: its path, mode, and contents or target.
func describe(fsys fs.FS) ([]string, error) {
	var lines []string
	err := fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var detail string
		if entry.Type() == fs.ModeSymlink {
			detail, err = fs.ReadLink(fsys, path)
		} else if entry.Type().IsRegular() {
			detail, err = hashFile(fsys, path)
		}
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s", path, info.Mode(), detail))
		return err
	})
	return lines, err
}

func hashFile(fsys fs.FS, path string) (string, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	n, err := io.Copy(sum, f)
	return fmt.Sprintf("%d %x", n, sum.Sum(nil)), err
}

// summarize condenses a description to one hash for each entry of the root.
func summarize(lines []string) string {
	groups := map[string][]string{}
	for _, line := range lines {
		top := line[:strings.IndexAny(line, "/\t")]
		groups[top] = append(groups[top], line)
	}
	var out strings.Builder
	for _, top := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(&out, "%x %4d %s\n", sha256.Sum256([]byte(strings.Join(groups[top], "\n"))), len(groups[top]), top)
	}
	return out.String()
}

// checkImage holds an image against what e2fsprogs found in it, and shows that its journal matters.
func checkImage(t *testing.T, image []byte, property func(ext4.Replay) bool, want string) {
	t.Helper()
	fsys := must(open(image))(t)
	if !property(fsys.Replay()) {
		t.Errorf("the journal lacks what this image is for: %+v", fsys.Replay())
	}
	if diff := cmp.Diff(want, summarize(must(describe(fsys))(t))); diff != "" {
		t.Errorf("files differ (-e2fsprogs +ours):\n%s", diff)
	}
	stale, err := describe(must(ext4.OpenWithoutReplay(bytes.NewReader(image), int64(len(image))))(t))
	if err == nil && summarize(stale) == want {
		t.Error("the image reads the same without its journal")
	}
}

func TestFixturesReadAsInE2fsprogs(t *testing.T) {
	for name, property := range fixtures {
		t.Run(name, func(t *testing.T) {
			checkImage(t, fixture(t, name), property, string(must(os.ReadFile(filepath.Join("testdata", name+".sum")))(t)))
		})
	}
}
