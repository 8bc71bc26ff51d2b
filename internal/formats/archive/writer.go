package archive

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

// Writer writes an archive as a stream. It never writes one that Read would refuse.
type Writer struct {
	header     Header
	recipients Recipients
	tally      *tally

	digest     *digest
	encrypted  io.WriteCloser
	compressed *zstd.Encoder
	files      *tar.Writer
}

// NewWriter writes the header and the cluster's files. Call Snapshot for each etcd cluster, and then Finish.
func NewWriter(w io.Writer, recipients Recipients, header Header, state []File) (*Writer, error) {
	header.Format = Format
	first, err := encode(&header)
	if err != nil {
		return nil, err
	}
	a := &Writer{header: header, recipients: recipients, tally: newTally(&header), digest: newDigest()}
	if a.encrypted, err = age.Encrypt(io.MultiWriter(w, a.digest), recipients.keys...); err != nil {
		return nil, err
	}
	// With one encoder nothing runs in the background, so a Writer that fails needs no closing.
	if a.compressed, err = zstd.NewWriter(a.encrypted, zstd.WithEncoderConcurrency(1)); err != nil {
		return nil, err
	}
	a.files = tar.NewWriter(a.compressed)
	if err := a.write(headerName, first); err != nil {
		return nil, err
	}
	for _, file := range state {
		if err := a.tally.add(statePrefix+file.Name, int64(len(file.Body))); err != nil {
			return nil, err
		}
		if err := a.write(statePrefix+file.Name, file.Body); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *Writer) begin(name string, size int64) error {
	return a.files.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: a.header.Time})
}

func (a *Writer) write(name string, body []byte) error {
	if err := a.begin(name, int64(len(body))); err != nil {
		return err
	}
	_, err := a.files.Write(body)
	return err
}

// Snapshot begins an etcd cluster's snapshot file, and returns where to write exactly size bytes.
func (a *Writer) Snapshot(etcd string, size int64) (io.Writer, error) {
	if err := a.tally.add(snapshotName(etcd), size); err != nil {
		return nil, err
	}
	return a.files, a.begin(snapshotName(etcd), size)
}

// Finish ends the archive, and returns its index but for Objects and ETag.
func (a *Writer) Finish() (*Index, error) {
	if err := a.tally.complete(); err != nil {
		return nil, err
	}
	for _, layer := range []io.Closer{a.files, a.compressed, a.encrypted} {
		if err := layer.Close(); err != nil {
			return nil, err
		}
	}
	return &Index{Header: a.header, Size: a.digest.size, SHA256: a.digest.String(), Recipients: a.recipients.names}, nil
}

// digest measures what is written to it.
type digest struct {
	hash hash.Hash
	size int64
}

func newDigest() *digest { return &digest{hash: sha256.New()} }

func (d *digest) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	return d.hash.Write(p)
}

func (d *digest) String() string { return hex.EncodeToString(d.hash.Sum(nil)) }

// Digest returns the SHA-256 of what r holds, as an index gives it.
func Digest(r io.Reader) (string, error) {
	d := newDigest()
	_, err := io.Copy(d, r)
	return d.String(), err
}
