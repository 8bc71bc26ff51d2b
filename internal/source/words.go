package source

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/text"
)

// Flags returns the flag that names the moment, or nothing.
func (m Moment) Flags() []string {
	switch {
	case m.Revision != 0:
		return []string{"--revision", strconv.FormatInt(m.Revision, 10)}
	case !m.At.IsZero():
		return []string{"--at", m.At.UTC().Format(time.RFC3339)}
	}
	return nil
}

// String returns the flag that names the moment, or "".
func (m Moment) String() string { return strings.Join(m.Flags(), " ") }

// narrowed returns the name of s and the flags that narrow it.
func (s Source) narrowed() []string {
	words := []string{s.Name}
	if s.Kind == Backup {
		words[0] = backupPrefix + s.Name
	}
	if !s.Before.IsZero() {
		words = append(words, "--before", s.Before.UTC().Format(time.RFC3339))
	}
	return append(words, s.Flags()...)
}

// String returns s for a sentence.
func (s Source) String() string { return strings.Join(s.narrowed(), " ") }

// Args returns s as the arguments of a command. For an archive, FILE stands for the private key.
func (s Source) Args() []string {
	args := s.narrowed()
	if s.EtcdName() != mainEtcd {
		args = append(args, "--etcd", s.Etcd)
	}
	if s.Kind == Archive {
		args = append(args, "--identity", "FILE")
	}
	return args
}

// Words returns Args as a shell reads them. Snapshot tags and drill records hold a source in this form.
func (s Source) Words() string { return text.Line(s.Args()...) }

var lastFlag = regexp.MustCompile(` --(?:rebuild|(before|at|revision|etcd|identity) ([\w:.+-]+))$`)

// FromWords is the inverse of Words.
func FromWords(words string) Source {
	var flags Source
	for match := lastFlag.FindStringSubmatch(words); match != nil; match = lastFlag.FindStringSubmatch(words) {
		words = strings.TrimSuffix(words, match[0])
		flags.setFlag(match[1], match[2])
	}
	if quoted, isQuoted := strings.CutPrefix(words, "'"); isQuoted {
		words = strings.ReplaceAll(strings.TrimSuffix(quoted, "'"), `'\''`, "'")
	}
	s := Parse(words)
	s.Before, s.Moment = flags.Before, flags.Moment
	if flags.Kind == Archive {
		s.Kind = Archive
	}
	return s
}

// setFlag leaves out a value that cannot be read. Words writes none.
func (s *Source) setFlag(name, value string) {
	switch name {
	case "before":
		s.Before, _ = time.Parse(time.RFC3339, value)
	case "at":
		s.At, _ = time.Parse(time.RFC3339, value)
	case "revision":
		s.Revision, _ = strconv.ParseInt(value, 10, 64)
	case "etcd":
		s.Etcd = value
	case "identity":
		s.Kind = Archive
	}
}

// UnmarshalJSON reads a source as an object or, as journals of formats 1 and 2 have it, as words.
func (s *Source) UnmarshalJSON(data []byte) error {
	var words string
	if json.Unmarshal(data, &words) == nil {
		*s = FromWords(words)
		return nil
	}
	type fields Source
	return json.Unmarshal(data, (*fields)(s))
}
