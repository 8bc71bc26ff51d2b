package fakeaws

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// BlockSize is the size of the blocks that EBS direct serves.
const BlockSize = 512 << 10

// Disks keeps what is written on volumes, which is opaque to the account. Its
// methods are called without the account's lock, possibly concurrently.
type Disks interface {
	// Create gives a volume made by CreateVolume the content of its snapshot,
	// or a blank if from is nil. An error puts the volume in the error state.
	// It is not called for volumes added through the table.
	Create(volume Volume, from Content) error
	// Capture returns what a volume holds now. It runs before CreateSnapshot
	// replies. An error puts the snapshot in the error state.
	Capture(volume Volume) (Content, error)
	// Drop is told that a volume is gone.
	Drop(volume Volume)
}

// Content is the unchanging data of a snapshot, which its copies share. Its
// methods are called without the account's lock and only for EBS direct, so it
// may be built on first use. Bytes past its end read as zeros. If it is an
// io.Closer, it is closed when the last snapshot that holds it is deleted. An
// *Error from either method is sent as the reply.
type Content interface {
	io.ReaderAt
	// Blocks returns the indexes of the written blocks, ascending.
	Blocks() ([]int32, error)
}

// NewContent returns the first size bytes of image as content in which every
// block that is not all zeros counts as written. The caller keeps image open.
func NewContent(image io.ReaderAt, size int64) Content {
	return newScanned(image, size)
}

// FileContent is NewContent for an image file, which may be sparse. The file
// is opened for each read and must outlive the snapshot.
func FileContent(path string) (Content, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("disk image: %w", err)
	}
	return newScanned(imageFile(path), info.Size()), nil
}

type imageFile string

func (path imageFile) ReadAt(p []byte, offset int64) (int, error) {
	f, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(p, offset)
}

// scanned finds its written blocks by reading them all, once.
type scanned struct {
	*io.SectionReader
	blocks func() ([]int32, error)
}

func newScanned(image io.ReaderAt, size int64) *scanned {
	s := &scanned{SectionReader: io.NewSectionReader(image, 0, size)}
	s.blocks = sync.OnceValues(s.scan)
	return s
}

func (s *scanned) Blocks() ([]int32, error) { return s.blocks() }

func (s *scanned) scan() ([]int32, error) {
	var written []int32
	block, zeros := make([]byte, BlockSize), make([]byte, BlockSize)
	for index := int32(0); int64(index)*BlockSize < s.Size(); index++ {
		n, err := s.ReadAt(block, int64(index)*BlockSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("read block %d: %w", index, err)
		}
		if !bytes.Equal(block[:n], zeros[:n]) {
			written = append(written, index)
		}
	}
	return written, nil
}
