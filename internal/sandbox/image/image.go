// Package image builds ext4 images in memory.
package image

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/diskfs/go-diskfs/backend"
	"github.com/diskfs/go-diskfs/filesystem/ext4"
)

const (
	blockSize = 4096
	groupSize = 8 * blockSize * blockSize // what one bitmap block covers
)

// Build returns an ext4 filesystem that holds files, which are keyed by slash-separated relative paths.
func Build(files map[string][]byte) (*io.SectionReader, error) {
	size := int64(2 * groupSize)
	for _, body := range files {
		size += 2 * int64(len(body))
	}
	size -= size % groupSize
	device := &device{pages: map[int64][]byte{}}
	filesystem, err := ext4.Create(storage{device: device}, size, 0, 512, &ext4.Params{
		SectorsPerBlock: blockSize / 512,
		InodeCount:      uint32(size / groupSize * 1024),
		Features:        []ext4.FeatureOpt{ext4.WithFeatureReservedGDTBlocksForExpansion(false)},
	})
	if err != nil {
		return nil, fmt.Errorf("formatting an image: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := write(filesystem, name, files[name]); err != nil {
			return nil, fmt.Errorf("writing %s to an image: %w", name, err)
		}
	}
	return io.NewSectionReader(device, 0, size), nil
}

func write(filesystem *ext4.FileSystem, name string, body []byte) error {
	if dir := path.Dir(name); dir != "." {
		if err := filesystem.Mkdir(dir); err != nil {
			return err
		}
	}
	file, err := filesystem.OpenFile(name, os.O_CREATE|os.O_RDWR)
	if err != nil {
		return err
	}
	if len(body) > 0 {
		_, err = file.Write(body)
	}
	return errors.Join(err, file.Close())
}

// storage presents a device to go-diskfs, which makes a filesystem with ReadAt and WriteAt alone.
type storage struct {
	*device
}

func (s storage) Writable() (backend.WritableFile, error) { return s, nil }
func (storage) Sys() (*os.File, error)                    { return nil, backend.ErrNotSuitable }
func (storage) Stat() (fs.FileInfo, error)                { return nil, backend.ErrNotSuitable }
func (storage) Read([]byte) (int, error)                  { return 0, backend.ErrNotSuitable }
func (storage) Seek(int64, int) (int64, error)            { return 0, backend.ErrNotSuitable }
func (storage) Path() string                              { return "" }
func (storage) Close() error                              { return nil }
