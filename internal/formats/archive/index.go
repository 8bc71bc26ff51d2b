package archive

import (
	"errors"
	"fmt"
	"regexp"
)

// The endings of an archive's name and of its index's. The rest is the same.
const (
	Extension      = ".tar.zst.age"
	IndexExtension = ".index.json"
)

// MaxIndex is the size of the largest index that is read.
const MaxIndex = 256 << 10

// Index is the plain file beside an archive. It holds no secret, and is written last.
type Index struct {
	Header
	// Objects counts the objects in the etcd cluster main.
	Objects int `json:"objects"`
	// Size, SHA256 and ETag are those of the encrypted file. In a directory it has no ETag.
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	ETag   string `json:"etag,omitempty"`
	// Recipients are the public keys that the archive is encrypted to.
	Recipients []string `json:"recipients"`
}

var (
	digestPattern    = regexp.MustCompile(`^[0-9a-f]{64}$`)
	recipientPattern = regexp.MustCompile(`^age1[0-9a-z]+$`)
)

// ParseIndex reads an index. One of a newer format is ErrNewer.
func ParseIndex(data []byte) (*Index, error) {
	index := &Index{}
	if err := decode(data, index); err != nil {
		return nil, err
	}
	return index, nil
}

// Encode returns the index as its file holds it.
func (i *Index) Encode() ([]byte, error) { return encode(i) }

func (i *Index) validate() error {
	if i.Size <= 0 || !digestPattern.MatchString(i.SHA256) || !wordPattern.MatchString(i.ETag) {
		return errors.New("it gives no valid size and digest")
	}
	for _, recipient := range i.Recipients {
		if !recipientPattern.MatchString(recipient) {
			return fmt.Errorf("%.80q is not a public key", recipient)
		}
	}
	return i.Header.validate()
}
