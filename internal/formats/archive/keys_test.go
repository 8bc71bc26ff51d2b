package archive_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/archive"
)

func fileWith(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "keys")
	must(0, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func TestKeysAreReadAsPeopleCopyThem(t *testing.T) {
	other := must(age.GenerateX25519Identity())
	second := other.Recipient().String()
	recipients := must(archive.ParseRecipients([]string{" " + publicKey + "\r", fileWith(t, "# on call\r\n "+second+" \r\n"+publicKey)}))
	if !slices.Equal(recipients.Names(), []string{publicKey, second}) {
		t.Errorf("the recipients are %q", recipients.Names())
	}
	wrong := must(archive.ReadIdentity(fileWith(t, "# created today\r\n  "+other.String()+" \r\n")))
	_, err := archive.Read(bytes.NewReader(seal(pack(valid()))), wrong, nil)
	wantRefusal(t, err, archive.ErrWrongIdentity, "identity")
}

func TestABadKeyIsRefusedAndNeverQuoted(t *testing.T) {
	secret := must(age.GenerateX25519Identity()).String()
	hybrid := must(age.GenerateHybridIdentity()).Recipient().String()
	recipients := func(arguments ...string) error {
		_, err := archive.ParseRecipients(arguments)
		return err
	}
	identity := func(file string) error {
		_, err := archive.ReadIdentity(file)
		return err
	}
	for _, c := range []struct {
		err    error
		saying string
	}{
		{recipients(), "--recipient gives 0"},
		{recipients(secret), "a private key"},
		{recipients(strings.ToLower(secret)), "a private key"},
		{recipients(fileWith(t, secret)), "a private key"},
		{recipients(publicKey[:40]), "neither"},
		{recipients("ssh-ed25519 AAAA"), "neither"},
		{recipients(publicKey, hybrid), "cannot go together"},
		{identity(""), "private key"},
		{identity(secret), "name of a file"},
		{identity("testdata/none"), "no such file"},
		{identity(fileWith(t, publicKey)), "not an age private key"},
		{identity(fileWith(t, secret[:70])), "not an age private key"},
		{identity("testdata/v1.tar.zst.age"), "itself encrypted"},
		{identity(fileWith(t, strings.Repeat("#\n", 1<<20))), "too large"},
	} {
		if failure.Kind(c.err) == nil || !strings.Contains(c.err.Error(), c.saying) || strings.Contains(strings.ToUpper(c.err.Error()), secret[20:40]) {
			t.Errorf("got %v, want %q", c.err, c.saying)
		}
	}
}

func TestKeyFilesFromWindowsAreRead(t *testing.T) {
	key := must(age.GenerateX25519Identity())
	for _, code := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		file := func(line string) string { return fileWith(t, must(code.NewEncoder().String(line+"\r\n"))) }
		if _, err := archive.ReadIdentity(file(key.String())); err != nil {
			t.Errorf("%v: %v", code, err)
		}
		if got, err := archive.ParseRecipients([]string{file(publicKey)}); err != nil || !slices.Equal(got.Names(), []string{publicKey}) {
			t.Errorf("%v: %v, %v", code, got.Names(), err)
		}
	}
}
