package disk

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// Limits far above what etcd writes, so that a damaged size cannot keep a copy going for hours.
const (
	maxDatabase = 64 << 30
	maxSegment  = 2 << 30
	maxSnapFile = 32 << 20
)

// dataDir is etcd's own directory on a volume, and the place where its files are copied to.
type dataDir struct {
	volume  fs.FS
	path    string
	scratch *scratch.Dir
}

func newDataDir(volume fs.FS, s state, to *scratch.Dir) (dataDir, error) {
	d := dataDir{volume: volume, path: path.Join("data", s.token, "member"), scratch: to}
	names, err := list(volume, d.path)
	if err == nil && len(names) == 0 {
		err = problem(MissingData, "the data directory data/%s, which the state file names, is missing or empty", s.token)
	}
	return d, err
}

// fetch copies a file to scratch and returns the copy's path.
func (d dataDir) fetch(ctx context.Context, name string, limit int64, kind Kind) (string, error) {
	file, err := open(d.volume, path.Join(d.path, name), limit, kind)
	if errors.Is(err, fs.ErrNotExist) {
		return "", problem(MissingData, "etcd's file member/%s is missing", name)
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	local, err := d.scratch.Fill(ctx, path.Base(name), file)
	if err != nil {
		return "", fmt.Errorf("copy member/%s: %w", name, err)
	}
	return local, nil
}

func (d dataDir) readLog(ctx context.Context) (*wal.Log, error) {
	names, err := list(d.volume, path.Join(d.path, "wal"))
	if err != nil {
		return nil, err
	}
	return wal.Read(names, func(name string) (string, error) {
		return d.fetch(ctx, "wal/"+name, maxSegment, BadWAL)
	})
}

// logStart dates the oldest WAL file by its first part. etcd does not need
// that file to start, so one that cannot be read is no problem, and has no time.
func (d dataDir) logStart(ctx context.Context) time.Time {
	const headSize = 1 << 20
	names, _ := list(d.volume, path.Join(d.path, "wal"))
	segments := wal.Segments(names)
	if len(segments) == 0 {
		return time.Time{}
	}
	file, err := open(d.volume, path.Join(d.path, "wal", segments[0]), maxSegment, BadWAL)
	if err != nil {
		return time.Time{}
	}
	defer file.Close()
	head := io.LimitReader(file, headSize)
	if at, ok := file.(io.ReaderAt); ok {
		head = io.NewSectionReader(at, 0, headSize) // It fetches nothing ahead.
	}
	local, err := d.scratch.Fill(ctx, "head", head)
	if err != nil {
		return time.Time{}
	}
	log, err := wal.Head(segments[0], local)
	if err != nil {
		return time.Time{}
	}
	return clock.StartOf(log)
}

// checkSnapFiles checks that etcd before 3.7 finds a place to start: a valid
// .snap file, or else a WAL that still begins at the first index.
func (d dataDir) checkSnapFiles(etcdVersion string) error {
	var major, minor int
	if _, err := fmt.Sscanf(strings.TrimPrefix(etcdVersion, "v"), "%d.%d", &major, &minor); err != nil || major > 3 || minor >= 7 {
		return err
	}
	segments, err := list(d.volume, path.Join(d.path, "wal"))
	if err != nil || slices.Contains(segments, "0000000000000000-0000000000000000.wal") {
		return err
	}
	names, err := list(d.volume, path.Join(d.path, "snap"))
	if err != nil {
		return err
	}
	for _, name := range slices.Backward(names) {
		if path.Ext(name) != ".snap" {
			continue
		}
		if valid, err := d.validSnapFile(name); valid || err != nil {
			return err
		}
	}
	return problem(BadWAL, "no .snap file is valid, and etcd %s cannot read its WAL without one", etcdVersion)
}

func (d dataDir) validSnapFile(name string) (bool, error) {
	file, err := open(d.volume, path.Join(d.path, "snap", name), maxSnapFile, BadWAL)
	if err != nil {
		return false, err
	}
	defer file.Close()
	raw, err := io.ReadAll(file)
	if err != nil {
		return false, err
	}
	var sum uint64
	var data []byte
	parsed := wire.Each(raw, func(f wire.Field) {
		if f.Number == 1 {
			sum = f.Int
		} else {
			data = f.Bytes
		}
	}) == nil
	return parsed && len(data) > 0 && sum == uint64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))), nil
}
