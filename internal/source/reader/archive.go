package reader

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/vault"
)

// IdentityFile is a file with the private key of archives. It is read once, and only if an archive needs it.
type IdentityFile struct {
	Name string
	read func() (format.Identity, error)
}

// NewIdentityFile returns the file of that name, which may be a pipe.
func NewIdentityFile(name string) *IdentityFile {
	return &IdentityFile{name, sync.OnceValues(func() (format.Identity, error) { return format.ReadIdentity(name) })}
}

// EncryptionKeys returns the keys for what is encrypted at rest: those given, or else an archive's own, or else nil.
func (d Data) EncryptionKeys(given *encryption.Keys) *encryption.Keys {
	if given != nil || d.Archive == nil {
		return given
	}
	own, err := encryption.Parse(d.Archive.EncryptionConfig())
	if err != nil { // Each object that needed them then says so.
		return nil
	}
	return own
}

// findArchive returns the archive that ref names, and the key to open it with.
func (o Opener) findArchive(ctx context.Context, ref source.Source) (*vault.Archive, format.Identity, error) {
	if o.Identity == nil {
		o.Identity = NewIdentityFile("")
	}
	identity, err := o.Identity.read()
	if err != nil {
		return nil, identity, err
	}
	query := vault.Query{Name: ref.Name, Cluster: o.ClusterName, Before: ref.Before}
	if source.InLatest(ref.Name) && o.ClusterName != "" && o.Cluster != nil {
		query.Home, _ = o.Cluster() // An archive opens without its cluster too.
	}
	found, err := vault.Find(ctx, query, o.AWS, o.step())
	return found, identity, err
}

// openArchive reads the whole archive before it starts etcd on any part of it.
func (o Opener) openArchive(ctx context.Context, ref source.Source, etcd string) (Data, error) {
	found, identity, err := o.findArchive(ctx, ref)
	if err != nil {
		return Data{}, err
	}
	o.step().Say("reading etcd %s of %s", etcd, found.URL)
	var kept *disk.Copy
	contents, err := found.Read(ctx, identity, func(name string, snapshot io.Reader) (err error) {
		if name == etcd {
			kept, err = embedded.KeepFile(ctx, snapshot)
		}
		return err
	})
	switch {
	case err != nil && kept != nil:
		return Data{}, errors.Join(err, kept.Close())
	case err != nil:
		return Data{Name: found.URL}, err
	case !slices.Contains(contents.Header.EtcdNames(), etcd):
		return Data{}, failure.Refused("%s has no etcd cluster %q", found.URL, etcd).
			Next("Pass --etcd with one of: %s.", strings.Join(contents.Header.EtcdNames(), ", "))
	case contents.Header.Break:
		o.step().Warn("%s may hold the disaster: %s", found.URL, format.BreakMeaning)
	}
	opened, err := embedded.Open(ctx, kept)
	return Data{Etcd: opened, Name: found.URL, Time: contents.Header.Time, Archive: contents}, err
}
