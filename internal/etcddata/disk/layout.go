package disk

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/lifeboat/lifeboat/internal/lists"
)

// ErrUnsupported is wrapped by the error for a volume that may well be sound,
// but is of a kind that cannot be read. A check of it is skipped.
var ErrUnsupported = errors.New("this kind of volume cannot be read")

const (
	stateFile = "state"
	// maxSmallFile is far above the size of any state or key file.
	maxSmallFile = 1 << 20
)

// keyFiles are those that stop etcd-manager if they exist and do not parse.
// It makes missing ones anew, and always rewrites ca.crt.
var keyFiles = []string{"peers/me.key", "peers/me.crt", "clients/server.key", "clients/server.crt"}

func readState(volume fs.FS) (state, error) {
	data, err := readSmall(volume, stateFile, BadState)
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, explainNoState(volume)
	}
	if err != nil {
		return state{}, err
	}
	s, err := parseState(data)
	if strings.HasPrefix(s.etcdVersion, "2.") {
		return state{}, fmt.Errorf("%w: it holds etcd %s", ErrUnsupported, s.etcdVersion)
	}
	return s, err
}

func explainNoState(volume fs.FS) error {
	for _, sign := range []struct {
		dir   string
		cause error
	}{
		{"data", problem(BadState, "the volume has etcd data but no state file, so etcd-manager would not start etcd")},
		{"var/etcd", fmt.Errorf("%w: it has protokube's layout, not etcd-manager's", ErrUnsupported)},
	} {
		if names, err := list(volume, sign.dir); err != nil {
			return err
		} else if len(names) > 0 {
			return sign.cause
		}
	}
	return problem(BlankVolume, "the volume is blank: it holds no etcd data")
}

// list returns the names in a directory; there are none if it is absent or is no directory.
func list(volume fs.FS, dir string) ([]string, error) {
	info, err := fs.Stat(volume, dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(volume, dir)
	return lists.Map(entries, fs.DirEntry.Name), err
}

// open opens a regular file. Anything else, or one over the limit, is damage of the given kind.
func open(volume fs.FS, name string, limit int64, kind Kind) (fs.File, error) {
	file, err := volume.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = problem(kind, "%q is not a regular file", name)
	case info.Size() > limit:
		err = problem(kind, "%q has an impossible size, %d bytes", name, info.Size())
	default:
		return file, nil
	}
	_ = file.Close()
	return nil, err
}

func readSmall(volume fs.FS, name string, kind Kind) ([]byte, error) {
	file, err := open(volume, name, maxSmallFile, kind)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func checkKeyFile(volume fs.FS, name string) error {
	data, err := readSmall(volume, name, BadKeyFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(data) == 0:
		return problem(BadKeyFile, "key file %s is empty, so etcd-manager would not start etcd", name)
	case !parses(data, path.Ext(name) == ".crt"):
		return problem(BadKeyFile, "key file %s does not parse, so etcd-manager would not start etcd", name)
	}
	return nil
}

func parses(data []byte, certificate bool) bool {
	block, _ := pem.Decode(data)
	var err error
	switch {
	case block == nil:
		return false
	case certificate:
		_, err = x509.ParseCertificate(block.Bytes)
	case block.Type == "RSA PRIVATE KEY":
		_, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		_, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		_, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	return err == nil
}
