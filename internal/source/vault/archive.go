// Package vault writes archives to a bucket or a directory, and lists, checks
// and opens them there. Only opening needs a private key.
//
// Whoever can write to that place can put any file there, with any date in it.
// The one fact that they cannot choose is when S3 received the file.
package vault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Archive is one archive and what its index says.
type Archive struct {
	URL string `json:"url"`
	// Index is nil if there is none that can be read.
	*format.Index
	// Uploaded is by S3's clock. In a directory it is when the file was last changed.
	Uploaded time.Time `json:"uploaded"`
	// Lock is nil if the archive is not locked, or if its lock was not looked up.
	Lock *store.Lock `json:"lock,omitempty"`
	// Hidden says that the archive was overwritten or deleted, and that this is the version which the bucket kept.
	Hidden bool `json:"hidden,omitempty"`
	// Problem says why the archive is not to be used.
	Problem string `json:"problem,omitempty"`
	// WhyBreak explains the Break of an archive that Write has just made.
	WhyBreak string `json:"-"`

	dir *store.Store
	// The Key of file or of indexFile is empty if there is no such file.
	file, indexFile store.Original
}

// Connect returns credentials and some region. It is called only for a place in S3.
type Connect func() (aws.Config, error)

// ParseURL reads the s3:// or file:// URL of a place, or a path.
func ParseURL(url string) (store.Location, error) {
	if url = strings.TrimSpace(url); url == "" || strings.Contains(url, ":/") {
		return store.Parse(url)
	}
	absolute, err := filepath.Abs(url)
	return store.Location{Path: absolute}, err
}

// openDir returns the directory at url or, for a named cluster, that cluster's directory in it.
func openDir(url, cluster string, connect Connect) (*store.Store, error) {
	location, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	var cfg aws.Config
	if location.Bucket != "" {
		if cfg, err = connect(); err != nil {
			return nil, err
		}
	}
	if cluster == "" {
		return store.Open(location.String(), cfg)
	}
	return store.OpenNamed(location.String(), cluster, cfg)
}

// explainDir replaces the store's advice, which is about --state and --store.
func explainDir(dir *store.Store, err error) error {
	if errors.Is(err, store.ErrNoStore) {
		return failure.Refused("%s", cloud.Brief(err)).
			Next("Check the URL %s. lifeboat does not create the bucket or the directory.", dir.URL(""))
	}
	return err
}

// readIndex fills in Index and Problem. An error says nothing about the archive.
func (a *Archive) readIndex(ctx context.Context) error {
	if a.indexFile.Size > format.MaxIndex {
		a.Problem = "its index is larger than any that lifeboat writes"
		return nil
	}
	body, err := a.dir.StreamOriginal(ctx, a.indexFile)
	if err != nil {
		return err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, format.MaxIndex))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", a.dir.URL(a.indexFile.Key), err)
	}
	if a.Index, err = format.ParseIndex(data); err != nil {
		a.Problem = fmt.Sprintf("its index cannot be read: %.200s", err)
	} else {
		a.Problem = a.contradiction()
	}
	return nil
}

// contradiction returns how the index and the listing disagree, or "".
func (a *Archive) contradiction() string {
	switch {
	case a.file.Key == "":
		return "only its index is there"
	case a.file.Size != a.Size:
		return fmt.Sprintf("it has %d bytes, and its index says %d", a.file.Size, a.Size)
	case a.Time.After(a.Uploaded.Add(check.Skew)):
		return fmt.Sprintf("it is dated %s, which is after its upload at %s", text.Time(a.Time), text.Time(a.Uploaded))
	case !strings.HasPrefix(a.Name(), a.Set+"."):
		return "its index is that of set " + a.Set
	}
	return ""
}

// Name returns the name of the archive's file, without its directory.
func (a *Archive) Name() string { return path.Base(a.URL) }

// ReadLock fills in Lock.
func (a *Archive) ReadLock(ctx context.Context) error {
	lock, err := a.dir.LockOf(ctx, a.file)
	if err == nil && lock.Until.After(time.Now()) {
		a.Lock = &lock
	}
	return err
}
