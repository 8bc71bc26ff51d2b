package ext4_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
)

// subject is an image to be damaged.
type subject struct {
	t     testing.TB
	image []byte
	fs    *ext4.FS // the image before the damage
}

func newSubject(t testing.TB, name string) subject {
	image := fixture(t, name)
	return subject{t, slices.Clone(image), must(open(image))(t)}
}

func (s subject) place(name string) ext4.Place { return must(s.fs.Locate(name))(s.t) }

// edit changes bytes of a 1 KiB block, wherever its newest copy is: at home or in the journal.
func (s subject) edit(off int64, values ...byte) {
	newest := s.fs.Block(off / 1024)
	for at := 0; at < len(s.image); at += 1024 {
		if block := s.image[at : at+1024]; bytes.Equal(block, newest) {
			copy(block[off%1024:], values)
		}
	}
}

func le32(v uint32) []byte { return binary.LittleEndian.AppendUint32(nil, v) }

// record returns where a directory's first block lists a name.
func (s subject) record(dir, name string) int64 {
	block := s.place(dir).Extents[0].Offset
	return block + int64(bytes.Index(s.fs.Block(block/1024), []byte(name))) - 8
}

// extentRoot is the offset of the extent tree in an inode.
const extentRoot = 0x28

// journalBlocks returns the journal's blocks of one kind, oldest first, if it has not wrapped.
func (s subject) journalBlocks(kind byte) (blocks [][]byte) {
	for _, e := range s.place("").Extents {
		for block := range slices.Chunk(s.image[e.Offset:][:e.Length], 1024) {
			if bytes.HasPrefix(block, []byte{0xc0, 0x3b, 0x39, 0x98, 0, 0, 0, kind}) {
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

const descriptorBlock, commitBlock, journalSuperblock, revokeBlock = 1, 2, 4, 5

func readEverything(r io.ReaderAt, size int64) error {
	fsys, err := ext4.Open(r, size)
	if err == nil {
		_, err = describe(fsys)
	}
	return err
}

func TestNamesEachKindOfDamage(t *testing.T) {
	// The image "old" has no checksums to catch damage first.
	for _, c := range []struct {
		fixture, message string
		want             error
		damage           func(s subject)
	}{
		{"old", "blank", ext4.ErrNoFilesystem, func(s subject) { clear(s.image) }},
		{"old", "no ext4 superblock", ext4.ErrNoFilesystem, func(s subject) { s.image[1024+0x38]++ }},
		{"old", "XFS", ext4.ErrUnsupported, func(s subject) { clear(s.image); copy(s.image, "XFSB") }},
		{"old", "inline_data", ext4.ErrUnsupported, func(s subject) { s.image[1024+0x61] |= 0x80 }},
		{"old", "bigalloc", ext4.ErrUnsupported, func(s subject) { s.image[1024+0x65] |= 0x02 }},
		{"old", "FEATURE_I31", ext4.ErrUnsupported, func(s subject) { s.image[1024+0x63] |= 0x80 }},
		{"old", "another device", ext4.ErrUnsupported, func(s subject) { s.image[1024+0xE0] = 0 }},
		{"old", "fast_commit", ext4.ErrUnsupported, func(s subject) { s.journalBlocks(journalSuperblock)[0][0x2B] |= 0x20 }},
		{"old", "block size", ext4.ErrCorrupt, func(s subject) { s.image[1024+0x18] = 60 }},
		{"old", "groups of 0 blocks", ext4.ErrCorrupt, func(s subject) { clear(s.image[1024+0x20:][:4]) }},
		{"old", "descriptor of group 0", ext4.ErrCorrupt, func(s subject) { s.image[2048+8]++ }},
		{"old", "journal starts at", ext4.ErrCorrupt, func(s subject) { s.journalBlocks(journalSuperblock)[0][0x1C] = 1 }},
		{"old", "more than the volume", ext4.ErrCorrupt, func(s subject) { s.edit(s.place("state").Inode+0x6C, 1) }},
		{"old", "not in use", ext4.ErrCorrupt, func(s subject) { s.edit(s.place("state").Inode+0x1A, 0, 0) }},
		{"old", "outside the filesystem", ext4.ErrCorrupt, func(s subject) { s.edit(s.place("state").Inode+extentRoot+18, 1) }},
		{"old", "malformed extent tree", ext4.ErrCorrupt, func(s subject) { s.edit(s.place("fragments").Inode+extentRoot+6, 2) }},
		{"old", "repeats block", ext4.ErrCorrupt, func(s subject) {
			root := s.place("fragments").Inode + extentRoot
			node := slices.Clone(s.fs.Block(root / 1024)[root%1024:][:24])
			node[2] = 2
			s.edit(root, append(node, node[12:]...)...)
		}},
		{"old", "malformed entry", ext4.ErrCorrupt, func(s subject) { s.edit(s.record("data", "hard")+4, 0, 0) }},
		{"old", "does not belong", ext4.ErrCorrupt, func(s subject) { s.edit(s.record("data/member", "snap"), le32(s.place("data").Number)...) }},
		{"old", "disagree on the type", ext4.ErrCorrupt, func(s subject) { s.edit(s.record("data", "hard")+7, 2) }},
		{"old", "twice", ext4.ErrCorrupt, func(s subject) { s.edit(s.record(".", "load"), le32(s.place("data").Number)...) }},
		{"grown", "superblock fails", ext4.ErrCorrupt, func(s subject) { s.image[1024+0x78]++ }},
		{"deep", "journal's superblock fails", ext4.ErrCorrupt, func(s subject) { s.journalBlocks(journalSuperblock)[0][0x1B]++ }},
		{"deep", "commit of journal transaction", ext4.ErrCorrupt, func(s subject) { s.journalBlocks(commitBlock)[0][100]++ }},
		{"deep", "committed but damaged", ext4.ErrCorrupt, func(s subject) { s.journalBlocks(descriptorBlock)[1][1000]++ }},
		{"revoked", "committed but damaged", ext4.ErrCorrupt, func(s subject) { s.journalBlocks(revokeBlock)[0][1000]++ }},
		{"csum-v2", "committed but damaged", ext4.ErrCorrupt, func(s subject) { s.edit(s.record("data", "added")+8, 'A') }},
	} {
		t.Run(c.message, func(t *testing.T) {
			s := newSubject(t, c.fixture)
			c.damage(s)
			if err := readEverything(bytes.NewReader(s.image), int64(len(s.image))); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.message) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestRefusesAVolumeCutShort(t *testing.T) {
	image := fixture(t, "current")
	for size, want := range map[int]error{0: ext4.ErrNoFilesystem, 2048: ext4.ErrCorrupt, 1 << 20: ext4.ErrCorrupt, len(image) - 1: ext4.ErrCorrupt} {
		if _, err := open(image[:size]); !errors.Is(err, want) {
			t.Errorf("%d bytes: got %v, want %v", size, err, want)
		}
	}
}

func TestHalfWrittenLastCommitIsTorn(t *testing.T) {
	s := newSubject(t, "csum-v2")
	s.journalBlocks(commitBlock)[0][700]++
	fsys := must(open(s.image))(t)
	if _, err := fsys.Stat("data"); !errors.Is(err, fs.ErrNotExist) || !fsys.Replay().Torn {
		t.Errorf("got %v and %+v, want the transaction ignored", err, fsys.Replay())
	}
}

func TestLinksCannotLoopOrLeave(t *testing.T) {
	for target, message := range map[string]string{"short/././.": "too many levels", "../data/abc": "out of the volume", "/etc/passwd": "out of the volume"} {
		s := newSubject(t, "old")
		s.edit(s.place("short").Inode+extentRoot, []byte(target)...)
		if _, err := must(open(s.image))(t).Open("short"); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("link to %s: %v", target, err)
		}
	}
}

// failingDevice fails every read after the first few.
type failingDevice struct {
	io.ReaderAt
	left int
	err  error
}

func (d *failingDevice) ReadAt(p []byte, off int64) (int, error) {
	if d.left--; d.left < 0 {
		return 0, d.err
	}
	return d.ReaderAt.ReadAt(p, off)
}

func TestDeviceErrorsAreNeverDamage(t *testing.T) {
	image, broken := fixture(t, "torn"), errors.New("unreachable")
	misleading := []error{ext4.ErrCorrupt, ext4.ErrNoFilesystem, fs.ErrNotExist, io.EOF}
	for cause, want := range map[error]error{errors.Join(broken, io.EOF, fs.ErrNotExist): broken, io.EOF: io.ErrUnexpectedEOF} {
		for reads := 0; ; reads++ {
			device := &failingDevice{bytes.NewReader(image), reads, cause}
			err := readEverything(device, int64(len(image)))
			if device.left >= 0 {
				check(t, err)
				break
			}
			if !errors.Is(err, want) || slices.ContainsFunc(misleading, func(e error) bool { return errors.Is(err, e) }) {
				t.Fatalf("after %d reads: got %v, want %v", reads, err, want)
			}
		}
	}
}
