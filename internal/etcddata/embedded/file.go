package embedded

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/lifeboat/lifeboat/internal/etcddata/bolt"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/text"
)

var (
	// ErrNotSnapshot is returned for input that is not an etcd snapshot file.
	ErrNotSnapshot = errors.New("not an etcd snapshot file")
	// ErrTooLarge is returned for input that is past a limit of size.
	ErrTooLarge = errors.New("too large")
	// ErrCutShort is returned for input that ends early, as a broken download does too.
	ErrCutShort = errors.New("the file is cut short")
	// ErrBadZip is returned for gzipped input that was changed.
	ErrBadZip = errors.New("it does not unzip")
)

// HashError is returned for a file whose pages are in order, but do not match the SHA-256 that follows them.
type HashError struct {
	// Size is the length of the database, without the hash.
	Size int64
}

func (*HashError) Error() string { return "the file does not match its SHA-256" }

const (
	gzipMagic       = "\x1f\x8b"
	boltMagic       = "\xed\xda\x0c\xed"
	boltMagicOffset = 16

	// maxDatabase is four times the largest database that etcd advises.
	maxDatabase = 32 << 30
	// maxUnused bounds what follows the last page. bbolt grows a file 16 MiB ahead of need.
	maxUnused = 256 << 20
)

// OpenFile opens an etcd snapshot file or a bare database, gzipped or not.
func OpenFile(ctx context.Context, file io.Reader) (*Etcd, error) {
	data, err := KeepFile(ctx, file)
	if err != nil {
		return nil, err
	}
	return Open(ctx, data)
}

// KeepFile copies and checks the database in a file that OpenFile takes. The caller must Close the copy.
func KeepFile(ctx context.Context, file io.Reader) (*disk.Copy, error) {
	data, err := keepFile(ctx, file)
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("%w: %w", ErrCutShort, err)
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return nil, fmt.Errorf("%w: %w", ErrBadZip, err)
	}
	return data, err
}

func keepFile(ctx context.Context, file io.Reader) (*disk.Copy, error) {
	in, err := unzip(file)
	if err != nil {
		return nil, err
	}
	head, err := in.Peek(bolt.HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !isDatabase(head) {
		return nil, ErrNotSnapshot
	}
	size, pageSize, err := bolt.Size(head)
	if err != nil {
		return disk.KeepDatabase(ctx, bytes.NewReader(head)) // Its report names the damage.
	}
	if size > maxDatabase {
		return nil, fmt.Errorf("%w: its database has %s, and the limit is %s", ErrTooLarge, text.Bytes(size), text.Bytes(maxDatabase))
	}
	sum := sha256.New()
	data, err := disk.KeepDatabase(ctx, io.TeeReader(io.LimitReader(in, size), sum))
	if err != nil || data.Database == "" {
		return data, err
	}
	if err := checkTrailer(in, sum, size, pageSize); err != nil {
		return nil, errors.Join(err, data.Close())
	}
	return data, nil
}

func isDatabase(head []byte) bool {
	return bytes.HasPrefix(head[min(boltMagicOffset, len(head)):], []byte(boltMagic))
}

// IsSnapshot reports whether a file of a size, which starts with head, is a database and a hash. A member's own database has no hash.
func IsSnapshot(head []byte, size int64) bool { return isDatabase(head) && size%512 == sha256.Size }

func unzip(file io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(file, 1<<20)
	if head, _ := in.Peek(len(gzipMagic)); string(head) != gzipMagic {
		return in, nil
	}
	unzipped, err := gzip.NewReader(in)
	if err != nil {
		return nil, fmt.Errorf("unzip: %w", err)
	}
	return bufio.NewReaderSize(unzipped, 1<<20), nil
}

// checkTrailer reads what follows the database: whole unused pages, and then nothing or the SHA-256 of all before it.
func checkTrailer(in *bufio.Reader, sum hash.Hash, size, pageSize int64) error {
	for unused := int64(0); unused <= maxUnused; unused += pageSize {
		rest, err := in.Peek(int(pageSize))
		if errors.Is(err, io.EOF) {
			if len(rest) > 0 && !bytes.HasPrefix(rest, sum.Sum(nil)) {
				return &HashError{size}
			}
			return nil
		}
		if err != nil {
			return err
		}
		sum.Write(rest)
		_, _ = in.Discard(len(rest)) // They are in the buffer.
	}
	return fmt.Errorf("%w: more than %s follow the end of its database", ErrTooLarge, text.Bytes(maxUnused))
}
