package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"filippo.io/age"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lifeboat/lifeboat/internal/failure"
)

const (
	secretPrefix = "AGE-SECRET-KEY-"
	// maxKeyFile and maxRecipients keep an index within MaxIndex, even with post-quantum keys.
	maxKeyFile    = 1 << 20
	maxRecipients = 64
	makeKeys      = "`age-keygen -o FILE` makes a private key and prints its public key, which starts with age1."
)

// ErrKeyFile marks a file of public keys that is missing, unreadable or holds no valid keys.
var ErrKeyFile = errors.New("the file of public keys cannot be used")

// Recipients are the public keys that an archive is encrypted to. Any one's private key opens it.
type Recipients struct {
	keys  []age.Recipient
	names []string
}

// Names returns the keys as age writes them.
func (r Recipients) Names() []string { return r.names }

// ParseRecipients reads public keys. Each argument is a key, or a file with one on each line.
// No error quotes a key, since it may be a private one.
func ParseRecipients(arguments []string) (r Recipients, err error) {
	for _, argument := range arguments {
		keys, err := recipientsIn(strings.TrimSpace(argument))
		if err != nil {
			return r, err
		}
		for _, key := range keys {
			if name := fmt.Sprint(key); !slices.Contains(r.names, name) {
				r.keys = append(r.keys, key)
				r.names = append(r.names, name)
			}
		}
	}
	if n := len(r.keys); n == 0 || n > maxRecipients {
		return r, failure.Usage("an archive is encrypted to between 1 and %d public keys, and --recipient gives %d", maxRecipients, n).
			Next("Pass --recipient with a public key. " + makeKeys)
	}
	if _, err := age.Encrypt(io.Discard, r.keys...); err != nil {
		return r, failure.Usage("these recipients cannot go together: %w", err).Next("Give only post-quantum keys (age1pq1), or none.")
	}
	return r, nil
}

func recipientsIn(argument string) ([]age.Recipient, error) {
	_, missing := os.Stat(argument)
	upper := strings.ToUpper(argument)
	if missing != nil && (upper == "" || strings.HasPrefix(upper, "AGE1") || strings.HasPrefix(upper, "SSH-") || strings.Contains(upper, secretPrefix)) {
		return parseRecipients(argument)
	}
	text, err := readKeyFile(argument)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // The name may be a mistyped private key.
	}
	if err != nil {
		return nil, failure.Usage("--recipient is no age public key, and %w: %w", ErrKeyFile, err).Next("Pass --recipient with a public key, or a file of them. " + makeKeys)
	}
	keys, err := parseRecipients(text)
	if err != nil && !strings.Contains(strings.ToUpper(text), secretPrefix) {
		return nil, fmt.Errorf("%w: %w", ErrKeyFile, err)
	}
	return keys, err
}

func parseRecipients(text string) ([]age.Recipient, error) {
	if strings.Contains(strings.ToUpper(text), secretPrefix) {
		return nil, failure.Usage("--recipient was given a private key, which must not be where archives are written").
			Next("Pass its public key; `age-keygen -y FILE` shows it.")
	}
	keys, err := age.ParseRecipients(strings.NewReader(text))
	if err != nil {
		return nil, failure.Usage("--recipient is neither a valid age public key nor a file of them").Next("Check it for typing mistakes. " + makeKeys)
	}
	return keys, nil
}

// Identity is the private keys that may open an archive.
type Identity struct{ keys []age.Identity }

// ReadIdentity reads a file that age-keygen wrote. It may be a pipe.
func ReadIdentity(file string) (Identity, error) {
	const next = "Pass --identity with the file that age-keygen wrote."
	file = strings.TrimSpace(file)
	switch {
	case file == "":
		return Identity{}, failure.Usage("an archive opens only with its private key").Next(next)
	case strings.Contains(strings.ToUpper(file), secretPrefix):
		return Identity{}, failure.Usage("--identity takes the name of a file, since others can see a key on a command line").Next(next)
	}
	text, err := readKeyFile(file)
	if err != nil {
		return Identity{}, failure.Refused("cannot read --identity: %w", err).Next(next)
	}
	if strings.HasPrefix(text, ageMagic) || strings.HasPrefix(text, "-----BEGIN AGE") {
		return Identity{}, failure.Refused("%s is itself encrypted", file).Next("Decrypt it on the way: `--identity <(age --decrypt FILE)`.")
	}
	keys, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil {
		return Identity{}, failure.Refused("%s is not an age private key: it must have a valid line that starts with %s", file, secretPrefix).Next(next)
	}
	return Identity{keys}, nil
}

// readKeyFile drops the spaces around each line, which copying from a password manager adds.
// It takes the byte-order marks and the UTF-16 that Windows writes.
func readKeyFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxKeyFile+1))
	if len(data) > maxKeyFile {
		return "", fmt.Errorf("%s is too large for a file of keys", name)
	}
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n"), err
}
