package embedded_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
)

// endless yields zeros for ever.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func keepFile(t *testing.T, in io.Reader) error {
	data, err := embedded.KeepFile(t.Context(), in)
	if err == nil {
		must(t, data.Close())
		if data.Database == "" {
			t.Fatalf("the database is corrupt: %v", data.Report.Problems)
		}
	}
	return err
}

// claimingPages returns the file with meta pages that are valid and give another number of pages.
func claimingPages(file []byte, pages uint64) []byte {
	file = slices.Clone(file)
	for _, offset := range []uint32{0, binary.LittleEndian.Uint32(file[24:])} {
		meta := file[offset+16:]
		binary.LittleEndian.PutUint64(meta[40:], pages)
		sum := fnv.New64a()
		sum.Write(meta[:56])
		binary.LittleEndian.PutUint64(meta[56:], sum.Sum64())
	}
	return file
}

func TestWhatFollowsTheDatabase(t *testing.T) {
	file := exported(t, openMembers(t, fixture(t, "3.6")))
	bare := file[:len(file)-sha256.Size]
	changed := bytes.ReplaceAll(file, []byte("load/1-1"), []byte("load/1-x"))

	for _, appended := range []string{"", "\n", "\r\n", string(make([]byte, 480))} {
		must(t, keepFile(t, bytes.NewReader(slices.Concat(file, []byte(appended)))))
		err := keepFile(t, bytes.NewReader(slices.Concat(changed, []byte(appended))))
		if wrong, ok := errors.AsType[*embedded.HashError](err); !ok || wrong.Size != int64(len(bare)) {
			t.Errorf("a changed file with %d bytes appended: got %v", len(appended), err)
		}
	}
	must(t, keepFile(t, bytes.NewReader(slices.Concat(bare, make([]byte, 1<<20)))))

	for name, start := range map[string][]byte{
		"zeros after the last page": bare,
		"too many pages":            claimingPages(bare, 1<<30),
		"a size that overflows":     claimingPages(bare, 1<<63),
	} {
		if err := keepFile(t, io.MultiReader(bytes.NewReader(start), endless{})); !errors.Is(err, embedded.ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
