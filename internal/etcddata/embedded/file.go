package embedded

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
)

// ErrNotSnapshot is returned for input that is not an etcd snapshot file.
var ErrNotSnapshot = errors.New("not an etcd snapshot file")

const (
	gzipMagic       = "\x1f\x8b"
	boltMagic       = "\xed\xda\x0c\xed"
	boltMagicOffset = 16
)

// OpenFile opens an etcd snapshot file or a bare database, gzipped or not.
func OpenFile(ctx context.Context, file io.Reader) (*Etcd, error) {
	in := bufio.NewReaderSize(file, 1<<20)
	if head, _ := in.Peek(len(gzipMagic)); string(head) == gzipMagic {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, fmt.Errorf("unzip: %w", err)
		}
		in = bufio.NewReaderSize(unzipped, 1<<20)
	}
	head, err := in.Peek(boltMagicOffset + len(boltMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err != nil || string(head[boltMagicOffset:]) != boltMagic {
		return nil, ErrNotSnapshot
	}
	data, err := disk.KeepDatabase(ctx, in)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the file is cut short: %w", err)
	}
	if err != nil {
		return nil, err
	}
	if data.Database != "" {
		if err := removeChecksum(data.Database); err != nil {
			return nil, errors.Join(err, data.Close())
		}
	}
	return Open(ctx, data)
}

// removeChecksum verifies and cuts off the SHA-256 that follows the pages, if one does.
func removeChecksum(path string) error {
	const sector = 512
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size()%sector != sha256.Size {
		return err
	}
	size, sum := info.Size()-sha256.Size, sha256.New()
	if _, err := io.CopyN(sum, f, size); err != nil {
		return err
	}
	stored, err := io.ReadAll(f)
	if err != nil {
		return err
	}
	if !bytes.Equal(stored, sum.Sum(nil)) {
		return &UnsoundError{Reports: []*disk.Report{{Problems: []disk.Problem{{Kind: disk.BadDatabase, Detail: "the file does not match its SHA-256"}}}}}
	}
	return os.Truncate(path, size)
}
