package reader_test

import (
	"encoding/base64"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/source/reader"
)

func TestAnArchiveBringsItsOwnEncryptionKeys(t *testing.T) {
	config := `{"kind": "EncryptionConfiguration", "resources": [{"providers": [{"aescbc": {"keys": [{"name": "k", "secret": "` +
		base64.StdEncoding.EncodeToString(make([]byte, 32)) + `"}]}}]}]}`
	secret := `{"Data": "` + base64.StdEncoding.EncodeToString([]byte(config)) + `"}`
	data := reader.Data{Archive: &archive.Contents{}}
	if data.EncryptionKeys(nil) != nil {
		t.Error("an archive with no encryption config has keys")
	}
	data.Archive.State = []archive.File{{Name: "secrets/encryptionconfig", Body: []byte(secret)}}
	if given := new(encryption.Keys); data.EncryptionKeys(nil) == nil || data.EncryptionKeys(given) != given {
		t.Error("its own keys must serve exactly when none are given")
	}
}
