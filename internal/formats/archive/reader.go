package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// Why an archive is refused.
var (
	ErrNotArchive    = errors.New("it is not an archive")
	ErrWrongIdentity = errors.New("it is not encrypted to this identity")
	ErrCorrupt       = errors.New("it is truncated or was altered")
	ErrLayout        = errors.New("it was not written by lifeboat")
	ErrNewer         = errors.New("it was written by a newer lifeboat")
)

const (
	ageMagic = "age-encryption.org/"
	// maxBetween bounds what is unpacked outside files: tar's own headers, in all, and its padding at the end.
	maxBetween = 16 << 20
)

// Contents is an archive without its snapshots.
type Contents struct {
	Header Header
	State  []File
	// Size and SHA256 are those of the encrypted file.
	Size   int64
	SHA256 string
}

// EncryptionConfig returns the API server's EncryptionConfiguration, or nil if the cluster has none.
func (c *Contents) EncryptionConfig() []byte {
	var secret struct{ Data []byte }
	if i := slices.IndexFunc(c.State, func(f File) bool { return f.Name == Secrets+"/encryptionconfig" }); i >= 0 {
		_ = json.Unmarshal(c.State[i].Body, &secret) // What is no secret of kops's holds no keys.
	}
	return secret.Data
}

// Read reads an archive to its end. It calls use, if that is not nil, with each etcd
// cluster's snapshot file. What use got is valid only if Read then succeeds.
// A failure of src or of use comes back as it is, and any other is a refusal.
func Read(src io.Reader, identity Identity, use func(etcd string, snapshot io.Reader) error) (*Contents, error) {
	sum := newDigest()
	source := &watched{Reader: io.TeeReader(src, sum)}
	contents, err := decrypt(bufio.NewReader(source), identity, use)
	if source.err != nil {
		return nil, source.err
	}
	if err != nil {
		return nil, err
	}
	contents.Size, contents.SHA256 = sum.size, sum.String()
	return contents, nil
}

// watched remembers a reader's failure, which the layers above it reword.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF && w.err == nil { // age wraps io.EOF for a file that ends too soon.
		w.err = err
	}
	return n, err
}

func decrypt(src *bufio.Reader, identity Identity, use func(string, io.Reader) error) (*Contents, error) {
	if head, _ := src.Peek(len(ageMagic)); !bytes.HasPrefix([]byte(ageMagic), head) {
		return nil, failure.Refused("%w: it is not encrypted with age", ErrNotArchive).Next("Name a file that `lifeboat archive` wrote.")
	}
	opened, err := age.Decrypt(src, identity.keys...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, failure.Refused("%w", ErrWrongIdentity).
			Next("Pass --identity with the private key of a --recipient that the archive was written for. `age-keygen -y FILE` shows a file's public key.")
	} else if err != nil {
		return nil, corrupt(err)
	}
	decrypted := &watched{Reader: opened}
	contents, err := decompress(decrypted, use)
	if decrypted.err != nil {
		return nil, corrupt(decrypted.err)
	}
	return contents, err
}

func corrupt(cause error) error {
	return failure.Refused("%w (%.200s)", ErrCorrupt, strings.ToValidUTF8(cause.Error(), "?")).
		Next("Copy the file again if this is a copy. Or use another archive; `lifeboat list --archive URL` shows them.")
}

func foreign(cause error) error {
	return failure.Refused("%w: %w", ErrLayout, cause).
		Next("Do not trust this archive: whoever can write to its bucket may have put it there. Use an earlier one; `lifeboat list --archive URL` shows them.")
}

func decompress(src io.Reader, use func(string, io.Reader) error) (*Contents, error) {
	decoder, err := zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	budget := &io.LimitedReader{R: decoder, N: maxBetween}
	u := &unpacker{budget: budget, files: tar.NewReader(budget), use: use}
	err = u.unpack()
	switch {
	case err == nil:
		return &u.contents, nil
	case errors.Is(err, ErrNewer) || u.useFailed:
		return nil, err
	case budget.N == 0:
		return nil, foreign(errors.New("it unpacks to far more than its files"))
	}
	return nil, foreign(err)
}

// unpacker reads the tar inside an archive.
type unpacker struct {
	// budget is what may still be unpacked. Each file that is accepted adds its size.
	budget    *io.LimitedReader
	files     *tar.Reader
	use       func(string, io.Reader) error
	useFailed bool
	contents  Contents
}

func (u *unpacker) unpack() error {
	if err := u.readHeader(); err != nil {
		return err
	}
	seen := newTally(&u.contents.Header)
	for {
		entry, err := u.nextFile()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a damaged archive, not its end.
			break
		}
		if err == nil {
			err = u.readFile(seen, entry)
		}
		if err != nil {
			return err
		}
	}
	if err := seen.complete(); err != nil {
		return err
	}
	return u.readPadding()
}

// nextFile returns the next entry, which must be an ordinary file.
func (u *unpacker) nextFile() (*tar.Header, error) {
	entry, err := u.files.Next()
	if err != nil {
		return nil, err
	}
	sparse := slices.ContainsFunc(slices.Collect(maps.Keys(entry.PAXRecords)), func(key string) bool { return strings.HasPrefix(key, "GNU.sparse.") })
	if entry.Typeflag != tar.TypeReg || sparse {
		return nil, fmt.Errorf("%w: it is not an ordinary file", outsideLayout(entry.Name))
	}
	return entry, nil
}

func (u *unpacker) readHeader() error {
	entry, err := u.nextFile()
	if err != nil {
		return fmt.Errorf("it does not start with %s: %w", headerName, err)
	}
	if entry.Name != headerName || entry.Size > MaxIndex {
		return fmt.Errorf("it starts with %.200q, and not with a %s of the usual size", entry.Name, headerName)
	}
	data, err := io.ReadAll(u.files)
	if err != nil {
		return err
	}
	return decode(data, &u.contents.Header)
}

func (u *unpacker) readFile(seen *tally, entry *tar.Header) error {
	if err := seen.add(entry.Name, entry.Size); err != nil {
		return err
	}
	u.budget.N += entry.Size
	etcd := seen.etcdOf(entry.Name)
	if etcd == "" {
		body, err := io.ReadAll(u.files)
		u.contents.State = append(u.contents.State, File{strings.TrimPrefix(entry.Name, statePrefix), body})
		return err
	}
	if u.use == nil {
		return nil
	}
	snapshot := &watched{Reader: u.files}
	err := u.use(etcd, snapshot)
	if snapshot.err != nil {
		return snapshot.err
	}
	u.useFailed = err != nil
	return err
}

// readPadding reads on to the end, where age finds out whether the file is whole.
func (u *unpacker) readPadding() error {
	rest, err := io.ReadAll(u.budget)
	if err == nil && (u.budget.N == 0 || len(bytes.Trim(rest, "\x00")) > 0) {
		return errors.New("data follows its last file")
	}
	return err
}
