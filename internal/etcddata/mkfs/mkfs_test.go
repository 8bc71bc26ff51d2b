package mkfs_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
	"github.com/lifeboat/lifeboat/internal/etcddata/mkfs"
)

const chunk = 512 << 10

// uploaded is an image of which only the chunks that it names can be read.
type uploaded struct {
	*mkfs.Image
	chunks []int64
}

func (u uploaded) ReadAt(p []byte, offset int64) (int, error) {
	for index := offset / chunk; index*chunk < offset+int64(len(p)); index++ {
		if _, named := slices.BinarySearch(u.chunks, index); !named {
			return 0, fmt.Errorf("chunk %d is not part of the image", index)
		}
	}
	return u.Image.ReadAt(p, offset)
}

func randomBytes(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

func TestAnyTreeReadsBackFromTheNamedChunksAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := fstest.MapFS{}
		for _, name := range rapid.SliceOfN(rapid.StringMatching(`([a-c]{1,9}/){0,3}[x-z]{1,20}`), 0, 8).Draw(t, "names") {
			tree[name] = &fstest.MapFile{Data: randomBytes(uint64(len(tree)), rapid.IntRange(0, 20_000).Draw(t, "size"))}
		}
		size := int64(rapid.IntRange(1, 200).Draw(t, "GiB")) << 30
		built, err := mkfs.Build(tree, size)
		if err != nil {
			t.Fatal(err)
		}
		volume, err := ext4.Open(uploaded{built, built.Chunks(chunk)}, size)
		if err != nil {
			t.Fatal(err)
		}
		for name, file := range tree {
			if got, err := fs.ReadFile(volume, name); err != nil || !bytes.Equal(got, file.Data) {
				t.Fatalf("%s reads back as %d bytes of %d: %v", name, len(got), len(file.Data), err)
			}
		}
	})
}

func TestAnImageIsSmallOnAnyDevice(t *testing.T) {
	for gib, most := range map[int64]int{1: 24 << 20, 20: 28 << 20, 1024: 48 << 20} {
		built, err := mkfs.Build(fstest.MapFS{}, gib<<30)
		if err != nil {
			t.Fatal(err)
		}
		if size := len(built.Chunks(chunk)) * chunk; size > most {
			t.Errorf("an empty image of %d GiB takes %d MiB", gib, size>>20)
		}
	}
}

func TestFilesThatDoNotFitAreRefused(t *testing.T) {
	_, err := mkfs.Build(fstest.MapFS{"db": {Data: make([]byte, 120<<20)}}, 128<<20)
	if !errors.Is(err, mkfs.ErrNoSpace) {
		t.Errorf("got %v", err)
	}
}
