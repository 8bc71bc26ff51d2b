// Package source names a copy of etcd's data: which data, at which moment. A
// Source is a value. It is stored in journals as one, and becomes text only to be printed.
package source

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// Kind is a kind of source. The names are stored, so they do not change.
type Kind string

// The kinds of source.
const (
	// Set is a set's id, its label or "latest". It is the zero Kind.
	Set Kind = ""
	// Backup is the name of one of etcd-manager's backups, or "latest".
	Backup Kind = "etcd-manager"
	// File is the path or URL of an etcd snapshot file.
	File Kind = "file"
	// Archive is the path or URL of an archive, or that of its directory and "/latest".
	Archive Kind = "archive"
	// RecycleBin is the members' own deleted volumes. That is also its name.
	RecycleBin Kind = "recycle-bin"
)

// Latest names the newest source of its kind.
const Latest = "latest"

const (
	backupPrefix = string(Backup) + ":"
	mainEtcd     = "main"
)

// Source is a copy of etcd's data, as the operator named it.
type Source struct {
	Kind Kind `json:"kind,omitempty"`
	// Name is without the prefix that gave the kind.
	Name string `json:"name"`
	// Before narrows "latest" to what was taken before that time.
	Before time.Time `json:"before,omitzero"`
	Moment
	// Relative holds the times that were typed relative to now, such as "--at 20m ago".
	// They give other times whenever the command is repeated.
	Relative string `json:"relative,omitempty"`
}

// Moment narrows a source to a time or to a revision.
type Moment struct {
	At       time.Time `json:"at,omitzero"`
	Revision int64     `json:"revision,omitempty"`
	// Etcd is the etcd cluster that a file holds, or that the moment is meant for. It is "" for main.
	Etcd string `json:"etcd,omitempty"`
}

// Parse tells the kind of a source from its name.
func Parse(name string) Source {
	name = strings.TrimSpace(name)
	s := Source{Name: name}
	switch backup, isBackup := strings.CutPrefix(name, backupPrefix); {
	case isBackup:
		s = Source{Kind: Backup, Name: strings.Trim(backup, "/ ")}
	case strings.EqualFold(name, string(RecycleBin)):
		s = Source{Kind: RecycleBin, Name: string(RecycleBin)}
	case isArchive(name):
		s.Kind = Archive
	case strings.Contains(name, "://") || isPath(name):
		s.Kind = File
	}
	if strings.EqualFold(s.Name, Latest) {
		s.Name = Latest
	}
	return s
}

// isArchive reports whether name is written as an archive's is: a path or URL that ends in .age or in /latest.
func isArchive(name string) bool {
	name = strings.TrimRight(name, "/ ")
	isPlace := strings.Contains(name, "://") || strings.IndexAny(name, "./") == 0
	return strings.HasSuffix(name, ".age") || strings.HasSuffix(name, ".index.json") || isPlace && InLatest(name)
}

// InLatest reports whether name ends in /latest, and so stands for the newest archive in a place.
func InLatest(name string) bool {
	return strings.HasSuffix(strings.ToLower(strings.TrimRight(name, "/ ")), "/"+Latest)
}

// isPath tells a file from a set's id or label. A plain word is never a file, so
// that one called "latest" cannot stand in for the set. A label may hold dots and
// slashes, so such a name is a file only if the file exists.
func isPath(name string) bool {
	if extension := filepath.Ext(name); extension == ".db" || extension == ".gz" || strings.IndexAny(name, "./~") == 0 {
		return true
	}
	_, err := os.Stat(name)
	return err == nil && strings.ContainsAny(name, "./")
}

// IsZero reports whether s names nothing.
func (s Source) IsZero() bool { return s.Name == "" }

// IsLatest reports whether s names the newest of its kind.
func (s Source) IsLatest() bool {
	return strings.EqualFold(s.Name, Latest) || s.Kind == Archive && InLatest(s.Name)
}

// IsMoment reports whether s is narrowed to a moment.
func (s Source) IsMoment() bool { return !s.At.IsZero() || s.Revision != 0 }

// IsWholeSet reports whether s is a set as it was taken. Only that can be restored without a rebuild.
func (s Source) IsWholeSet() bool {
	return s.Kind == Set && !s.IsMoment() && s.EtcdName() == mainEtcd
}

// EtcdName returns the etcd cluster that the moment or the file is for.
func (m Moment) EtcdName() string {
	if m.Etcd == "" {
		return mainEtcd
	}
	return m.Etcd
}

// TypedAlike reports whether the operator typed the same for s and other. A
// relative time counts by its words, and not by the time that they gave.
func (s Source) TypedAlike(other Source) bool {
	sameTimes := s.Relative != "" || s.Before.Equal(other.Before) && s.At.Equal(other.At)
	sameMoment := s.Relative == other.Relative && sameTimes && s.Revision == other.Revision
	return s.Kind == other.Kind && s.Name == other.Name && s.EtcdName() == other.EtcdName() && sameMoment
}

// Now names a set that the command takes at once.
const Now = "now"

// IsNow reports whether s is a set that has yet to be taken.
func (s Source) IsNow() bool { return s.Kind == Set && strings.EqualFold(s.Name, Now) }

// Unreadable returns the refusal for a source that only a restore can use, or nil.
func (s Source) Unreadable() error {
	if s.Kind != RecycleBin {
		return nil
	}
	return failure.Refused("%s can only be restored, and as a whole: a volume cannot be read while it is in the Recycle Bin", s.Name).
		Next("`lifeboat restore %s` shows the plan. That restore takes a set of the volumes, which you can then name here: see `lifeboat list`.", s.Name)
}
