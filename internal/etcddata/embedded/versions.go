package embedded

import (
	"context"
	"fmt"
	"math"
	"slices"

	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"

	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// A page of versions ends at whichever of these limits it reaches first.
const (
	versionsPerPage = 512
	bytesPerPage    = 1 << 20
)

// The numbers of the fields of a stored version.
const (
	keyField     = 1
	versionField = 4
	valueField   = 5
)

// Version is what one revision did to one key.
type Version struct {
	Revision int64
	Key      string
	// Value is nil if the key was deleted. Its memory is used again once the visit returns.
	Value            []byte
	Created, Deleted bool
}

// Versions calls visit for every version after a revision, oldest first, until it fails.
func (e *Etcd) Versions(ctx context.Context, after int64, visit func(Version) error) error {
	page := versionPage{next: mvcc.Revision{Main: after + 1}}
	for {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := e.engine.guard.run(func() error { return page.turn(e.engine) }); err != nil {
			return fmt.Errorf("read the copy's history: %w", err)
		}
		if len(page.versions) == 0 {
			return nil
		}
		for _, version := range page.versions {
			if err := visit(version); err != nil {
				return err
			}
		}
	}
}

// versionPage is some consecutive versions. Their values are in one buffer, so a scan leaves little garbage.
type versionPage struct {
	versions []Version
	values   []byte
	next     mvcc.Revision
}

// turn replaces the page with the next one, which is empty at the end.
func (p *versionPage) turn(e *engine) error {
	tx := e.backend.ConcurrentReadTx()
	tx.RLock()
	defer tx.RUnlock()
	p.versions, p.values = p.versions[:0], p.values[:0]
	keys, stored := tx.UnsafeRange(schema.Key, revisionKey(p.next), endOfRevisions(), versionsPerPage)
	for i := 0; i < len(keys) && len(p.values) < bytesPerPage; i++ {
		p.next = mvcc.BytesToRev(keys[i])
		version := Version{Revision: p.next.Main, Deleted: mvcc.IsTombstone(keys[i])}
		err := wire.Each(stored[i], func(f wire.Field) {
			switch f.Number {
			case keyField:
				version.Key = string(f.Bytes)
			case versionField:
				version.Created = f.Int == 1
			case valueField:
				p.values = append(p.values, f.Bytes...)
				version.Value = slices.Clip(p.values[len(p.values)-len(f.Bytes):])
			}
		})
		if err != nil {
			return err
		}
		p.versions = append(p.versions, version)
		p.next.Sub++
	}
	return nil
}

func revisionKey(revision mvcc.Revision) []byte { return mvcc.RevToBytes(revision, mvcc.NewRevBytes()) }

func endOfRevisions() []byte { return revisionKey(mvcc.Revision{Main: math.MaxInt64}) }
