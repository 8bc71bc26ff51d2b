package ext4_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/diskfs/go-diskfs/backend/file"
	diskfs "github.com/diskfs/go-diskfs/filesystem/ext4"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
)

func TestMeetsTheContractOfFS(t *testing.T) {
	// fstest reads a byte at a time, so it gets the small files.
	for _, name := range []string{"current", "ext3"} {
		fsys := must(open(fixture(t, name)))(t)
		check(t, fstest.TestFS(must(fs.Sub(fsys, "load"))(t), "log", "0"))
	}
	check(t, fstest.TestFS(must(open(fixture(t, "csum-v2")))(t), "data/added", "lost+found"))
}

func TestFollowsLinks(t *testing.T) {
	fsys := must(open(fixture(t, "current")))(t)
	for link, target := range map[string]string{"short/snap/db": "data/member/snap/db", "data/long": "state", "data/hard": "state"} {
		if !bytes.Equal(must(fsys.ReadFile(link))(t), must(fsys.ReadFile(target))(t)) {
			t.Errorf("%s does not read as %s", link, target)
		}
	}
	if !must(fsys.Stat("short"))(t).IsDir() || must(fsys.Lstat("short"))(t).Mode().Type() != fs.ModeSymlink {
		t.Error("Stat must follow a link, and Lstat must not")
	}
}

func TestNamesThatLeadNowhere(t *testing.T) {
	fsys := must(open(fixture(t, "current")))(t)
	for name, want := range map[string]error{
		"missing": fs.ErrNotExist, "orphan": fs.ErrNotExist, "state/x": fs.ErrNotExist, "short/x": fs.ErrNotExist,
		"/state": fs.ErrInvalid, "data/../state": fs.ErrInvalid, "data/": fs.ErrInvalid, "": fs.ErrInvalid,
	} {
		_, err := fsys.Open(name)
		if pathErr, ok := errors.AsType[*fs.PathError](err); !ok || pathErr.Path != name || !errors.Is(err, want) {
			t.Errorf("Open(%q) = %v, want %v", name, err, want)
		}
	}
}

// streamingDevice offers read-ahead as a remote device does, and records what is announced to it.
type streamingDevice struct {
	*bytes.Reader
	announced []struct{ Offset, Length int64 }
	streams   int // still open
}

func (d *streamingDevice) Stream(ranges []struct{ Offset, Length int64 }, _ bool) io.ReadCloser {
	d.announced = append(d.announced, ranges...)
	d.streams++
	var parts []io.Reader
	for _, r := range ranges {
		parts = append(parts, io.NewSectionReader(d, r.Offset, r.Length))
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(parts...), d}
}

func (d *streamingDevice) Close() error { d.streams--; return nil }

func TestAnnouncesOnlyWrittenExtents(t *testing.T) {
	device := &streamingDevice{Reader: bytes.NewReader(fixture(t, "current"))}
	fsys := must(ext4.Open(device, device.Size()))(t)
	if len(device.announced) == 0 {
		t.Error("the journal was read without read-ahead")
	}
	device.announced = nil
	if size := len(must(fsys.ReadFile("wal"))(t)); size != 2<<20 {
		t.Fatalf("wal has %d bytes", size)
	}
	if a := device.announced; len(a) != 2 || a[0].Length != 12<<10 || a[1].Length != 4<<10 {
		t.Errorf("announced %v, want the three blocks at the start and the one in the middle", a)
	}
	if device.streams != 0 {
		t.Errorf("%d streams were left open", device.streams)
	}
}

func TestSeekReadAndReadAtAgree(t *testing.T) {
	for image, name := range map[string]string{"deep": "fragments", "escaped": "magic", "current": "wal", "ext3": "data/member/snap/db"} {
		data := fixture(t, image)
		want := must(must(open(data))(t).ReadFile(name))(t)
		device := &streamingDevice{Reader: bytes.NewReader(data)}
		f := must(must(ext4.Open(device, device.Size()))(t).Open(name))(t)
		rapid.Check(t, func(t *rapid.T) {
			off := rapid.IntRange(0, len(want)).Draw(t, "offset")
			got := make([]byte, rapid.IntRange(1, 40<<10).Draw(t, "length"))
			part := want[off:min(off+len(got), len(want))]
			if n, err := f.(io.ReaderAt).ReadAt(got, int64(off)); !bytes.Equal(got[:n], part) || (err == nil) != (n == len(got)) {
				t.Fatalf("ReadAt = %d, %v", n, err)
			}
			if _, err := f.(io.Seeker).Seek(int64(off-len(want)), io.SeekEnd); err != nil {
				t.Fatal(err)
			}
			if n, _ := io.ReadFull(f, got); !bytes.Equal(got[:n], part) {
				t.Fatalf("Read gave %d bytes that differ", n)
			}
		})
		check(t, f.Close())
		if _, err := f.Read(make([]byte, 1)); !errors.Is(err, fs.ErrClosed) || device.streams != 0 {
			t.Errorf("after Close: %v, and %d open streams", err, device.streams)
		}
	}
}

func TestReadsWhatGoDiskfsWrites(t *testing.T) {
	const size = 64 << 20
	files := map[string][]byte{"state": []byte("state"), "data/member/db": bytes.Repeat([]byte("0123456789a"), 300<<10)}
	for _, params := range []*diskfs.Params{{}, {Checksum: true}} {
		image := must(os.Create(filepath.Join(t.TempDir(), "image")))(t)
		defer image.Close()
		check(t, image.Truncate(size))
		written := must(diskfs.Create(file.New(image, false), size, 0, 512, params))(t)
		check(t, written.Mkdir("data/member"))
		for name, data := range files {
			must(must(written.OpenFile(name, os.O_CREATE|os.O_RDWR))(t).Write(data))(t)
		}
		fsys := must(ext4.Open(image, size))(t)
		must(describe(fsys))(t)
		for name, data := range files {
			if !bytes.Equal(must(fsys.ReadFile(name))(t), data) {
				t.Errorf("%s differs", name)
			}
		}
	}
}
