package ext4_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
)

// skim visits everything in an image, reads the start of each file, and returns what it saw of the metadata.
func skim(r io.ReaderAt, size int64, contents bool) (string, error) {
	fsys, err := ext4.Open(r, size)
	if err != nil {
		return "", err
	}
	var seen strings.Builder
	err = fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || strings.HasPrefix(path, "crowd/") {
			return err
		}
		info, err := fsys.Lstat(path)
		if err != nil {
			return err
		}
		fmt.Fprintln(&seen, path, entry.Type(), info.Mode(), info.Size(), info.ModTime())
		if info.Mode().Type() == fs.ModeSymlink {
			_, err = fsys.ReadLink(path)
		} else if info.Mode().IsRegular() {
			err = readStart(fsys, path, contents)
		}
		return err
	})
	return seen.String(), err
}

func readStart(fsys fs.FS, path string, contents bool) error {
	f, err := fsys.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if contents {
		_, err = io.Copy(io.Discard, io.LimitReader(f, 64<<10))
	}
	return err
}

// survive fails unless an image is read, or refused with a proper error, in little memory.
func survive(t *testing.T, image []byte) (string, error) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	before := allocated[0].Value.Uint64()
	seen, err := skim(bytes.NewReader(image), int64(len(image)), true)
	// A damaged name or type leads nowhere.
	proper := []error{nil, ext4.ErrCorrupt, ext4.ErrUnsupported, ext4.ErrNoFilesystem, fs.ErrNotExist, fs.ErrInvalid}
	if !slices.ContainsFunc(proper, func(want error) bool { return errors.Is(err, want) }) {
		t.Fatalf("unclassified error: %v", err)
	}
	if metrics.Read(allocated); allocated[0].Value.Uint64()-before > 64<<20 {
		t.Fatalf("allocated %d MiB", (allocated[0].Value.Uint64()-before)>>20)
	}
	return seen, err
}

// target is an image, and the stretches of it that hold metadata. Damage anywhere else would test nothing.
type target struct {
	image    []byte
	metadata [][]byte
}

func (g *target) ReadAt(p []byte, off int64) (int, error) {
	g.metadata = append(g.metadata, g.image[off:][:len(p)])
	return copy(p, g.image[off:]), nil
}

func newTarget(t testing.TB, name string, replay bool) *target {
	g := &target{image: fixture(t, name)}
	if !replay {
		g.image = must(open(g.image))(t).Checkpoint()
	}
	must(skim(g, int64(len(g.image)), false))(t)
	return g
}

const editSize = 5 // two bytes choose the stretch, two the place in it, and one the bits to flip

// flip applies edits. Applying them again undoes them.
func (g *target) flip(edits []byte) {
	for ; len(edits) >= editSize; edits = edits[editSize:] {
		stretch := g.metadata[int(binary.LittleEndian.Uint16(edits))%len(g.metadata)]
		stretch[int(binary.LittleEndian.Uint16(edits[2:]))%len(stretch)] ^= edits[4]
	}
}

func FuzzFilesystem(f *testing.F) {
	targets := []*target{newTarget(f, "old", false), newTarget(f, "ext3", false), newTarget(f, "torn", false)}
	for i := range targets {
		f.Add(uint8(i), []byte{0, 0, 0x18, 4, 1})
		f.Add(uint8(i), []byte{3, 0, 4, 0, 0xFF, 2, 0, 0x28, 1, 0x80})
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		g := targets[int(which)%len(targets)]
		g.flip(edits)
		defer g.flip(edits)
		_, _ = survive(t, g.image)
	})
}

// FuzzJournal replaces the start of a journal without checksums, from its superblock on.
func FuzzJournal(f *testing.F) {
	s := newSubject(f, "old")
	first := s.place("").Extents[0]
	journal := s.image[first.Offset:][:first.Length]
	original := slices.Clone(journal)
	f.Add(original[:2<<10])
	f.Add(slices.Concat(original[:1<<10+7], []byte{revokeBlock}, original[1<<10+8:][:4], []byte{0, 0, 0, 24, 0, 0, 0, 2}))
	f.Fuzz(func(t *testing.T, data []byte) {
		n := copy(journal, data)
		defer copy(journal, original[:n])
		_, _ = survive(t, s.image)
	})
}

func TestRandomDamageIsSurvived(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, name := range []string{"old", "ext3"} {
		for _, replay := range []bool{false, true} {
			g := newTarget(t, name, replay)
			for range 500 {
				edits := make([]byte, 12*editSize)
				must(random.Read(edits))(t)
				g.flip(edits)
				_, _ = survive(t, g.image)
				g.flip(edits)
			}
		}
	}
}

func TestChecksumsLetNoDamageThrough(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, name := range []string{"current", "deep"} {
		g := newTarget(t, name, false)
		want := must(survive(t, g.image))(t)
		caught := map[string]bool{}
		for range 600 {
			edit := make([]byte, editSize)
			must(random.Read(edit))(t)
			g.flip(edit)
			got, err := survive(t, g.image)
			g.flip(edit)
			if err == nil && got != want || errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("%s: edit %x went unnoticed: %v", name, edit, err)
			}
			for _, part := range []string{"inode", "directory"} {
				caught[part] = caught[part] || strings.Contains(fmt.Sprint(err), "corrupt filesystem: "+part)
			}
		}
		if !caught["inode"] || !caught["directory"] {
			t.Errorf("%s: the damage reached only %v", name, caught)
		}
	}
}
