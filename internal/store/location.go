package store

import (
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/lifeboat/lifeboat/internal/failure"
)

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{1,254}$`)

// Location is a directory in a bucket or, when Bucket is empty, on this machine.
type Location struct {
	Bucket string
	// Path has no slash at either end in a bucket, and is absolute on this machine.
	Path string
}

// Parse reads s3://BUCKET[/PREFIX] or file:///DIRECTORY. Spaces around it, the
// scheme's case and extra slashes do not matter.
func Parse(url string) (Location, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(url), "://")
	if !strings.ContainsFunc(rest, unicode.IsControl) {
		switch strings.ToLower(scheme) {
		case "s3":
			if bucket, prefix, _ := strings.Cut(rest, "/"); bucketName.MatchString(bucket) {
				return Location{Bucket: bucket}.join(prefix).tidy(), nil
			}
		case "file":
			if path.IsAbs(rest) {
				return Location{Path: "/"}.join(rest).tidy(), nil
			}
		}
	}
	return Location{}, failure.Usage("%q is not the URL of a store", url).
		Next("Write it as s3://BUCKET, s3://BUCKET/PREFIX or file:///ABSOLUTE/DIRECTORY.")
}

// String returns the URL that Parse reads back as l.
func (l Location) String() string {
	if l.Bucket == "" {
		return "file://" + l.Path
	}
	return strings.TrimSuffix("s3://"+l.Bucket+"/"+l.Path, "/")
}

// join returns the location of key below l. No key leads out of l.
func (l Location) join(key string) Location {
	l.Path = path.Join(l.Path, path.Clean("/" + key)[1:])
	return l
}

// tidy drops spaces that were typed before a trailing slash.
func (l Location) tidy() Location {
	for {
		trimmed := strings.TrimRightFunc(l.Path, unicode.IsSpace)
		if trimmed == l.Path {
			return l
		}
		l = l.root().join(trimmed)
	}
}

func (l Location) root() Location {
	if l.Bucket == "" {
		return Location{Path: "/"}
	}
	return Location{Bucket: l.Bucket}
}

// without returns l's parent if its last element is name, and otherwise l.
func (l Location) without(name string) Location {
	if path.Base(l.Path) == name {
		return l.root().join(path.Dir(l.Path))
	}
	return l
}

func (l Location) relative(full string) string {
	return strings.TrimPrefix(strings.TrimPrefix(full, l.Path), "/")
}
