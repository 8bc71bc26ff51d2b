package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	hashAttempts = 3
	hashPause    = 200 * time.Millisecond
)

type digest struct {
	member string
	hash   uint32
	span   etcd.Span
	err    error
}

// hashes compares the members' data at a revision that all of them have
// reached. A compaction changes what a hash covers and reaches members at
// different moments, so hashes of unequal spans are taken again.
func (q *quorum) hashes(ctx context.Context) check.Result {
	healthy := q.healthy()
	if len(healthy) < 2 {
		return check.Skip(check.EtcdHashes, "%s has no two serving members to compare", q.etcd)
	}
	revision := slices.MinFunc(healthy, func(a, b *memberStatus) int { return int(a.second - b.second) }).second
	for range hashAttempts {
		digests := wait.Gather(healthy, func(v *memberStatus) digest {
			hash, span, err := v.Hash(ctx, revision)
			return digest{v.name.Name, hash, span, err}
		})
		switch i := slices.IndexFunc(digests, func(d digest) bool { return d.err != nil || d.span != digests[0].span }); {
		case i < 0:
			return q.compare(digests)
		case errors.Is(digests[i].err, etcd.ErrCompacted):
			revision = 0
		case digests[i].err != nil:
			return check.Skip(check.EtcdHashes, "member %s gives no hash: %v", healthy[i].name, digests[i].err)
		}
		if wait.Sleep(ctx, hashPause) != nil {
			break
		}
	}
	return check.Skip(check.EtcdHashes, "the members of %s were never at the same compaction", q.etcd)
}

func (q *quorum) compare(digests []digest) check.Result {
	revision := digests[0].span.Revision
	if !slices.ContainsFunc(digests, func(d digest) bool { return d.hash != digests[0].hash }) {
		return check.Passed(check.EtcdHashes, "%d members of %s hold the same data at revision %d", len(digests), q.etcd, revision)
	}
	hashes := lists.Map(digests, func(d digest) string { return fmt.Sprintf("%s has %08x", d.member, d.hash) })
	return check.Failed(check.EtcdHashes, "the members of %s hold different data at revision %d: %s", q.etcd, revision, strings.Join(hashes, ", ")).
		WithFix("Replace a member that differs from the majority with `lifeboat repair member ETCD/MEMBER`. If no two agree, restore a set with `lifeboat restore latest`.")
}
