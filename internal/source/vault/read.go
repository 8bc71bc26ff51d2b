package vault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// Read reads the whole archive as format.Read does, and refuses one that its index does not describe.
func (a *Archive) Read(ctx context.Context, identity format.Identity, use func(etcd string, snapshot io.Reader) error) (*format.Contents, error) {
	body, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	contents, err := format.Read(body, identity, use)
	switch {
	case errors.Is(err, format.ErrWrongIdentity) && a.Index != nil:
		return nil, fmt.Errorf("cannot open %s: %w; its index lists %.200s", a.URL, err, strings.Join(a.Recipients, ", "))
	case err != nil:
		return nil, fmt.Errorf("cannot open %s: %w", a.URL, err)
	case a.Index != nil && (contents.SHA256 != a.SHA256 || !contents.Header.Equal(&a.Header)):
		return nil, failure.Refused("%s is not the archive that its index describes: one of them was altered", a.URL).
			Next("Use another archive. If you trust this one, copy it without its index to a directory, and name the copy.")
	}
	return contents, nil
}

func (a *Archive) open(ctx context.Context) (io.ReadCloser, error) {
	body, err := a.dir.StreamOriginal(ctx, a.file)
	switch {
	case errors.Is(err, store.ErrConflict):
		return nil, failure.Refused("%s was replaced while this command ran", a.URL).Next("Find out who writes there, and run the command again.")
	case cloud.Denied(err):
		return nil, failure.New("%s", cloud.Brief(err)).
			Next("Use credentials that may read the bucket. Or download the archive with those of the bucket's account, and name the file.")
	case err != nil:
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{wait.Interrupt(ctx, body.Read), body}, nil
}
