package timeline

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// prefetched is the database of a base, fetched before the log was read back to it.
type prefetched struct {
	base *base
	// member is that of a set's first member.
	member *disk.Copy
	backup *embedded.Etcd
	err    error
}

// discard removes the database, so that scratch space never holds two.
func (p *prefetched) discard() (err error) {
	if p.backup != nil {
		p.backup.Close()
	}
	if p.member != nil {
		err = p.member.Close()
	}
	*p = prefetched{}
	return err
}

// expects reports whether a base will be needed, and will be reached by the rest of the target's own log.
func (j *joiner) expects(b *base) bool {
	log, target := j.logs[j.target][0], j.catalog.Sets[j.target]
	from := log.Report.LogFrom
	switch {
	case j.prefetched.base != nil, b.rejectedAt != 0, len(j.Compactions()) == 0: // With no compaction, the target's own database may do.
		return false
	case from.IsZero(), int64(log.Segments())*segmentSize > j.maxSize:
		return false
	case b.set >= 0 && target.replaces(j.catalog.Sets[b.set]):
		return false
	}
	return !b.time.Before(from.Add(-startSlack)) && b.time.Before(j.start)
}

// extendTo is extend, while it fetches a base.
func (j *joiner) extendTo(ctx context.Context, b *base) (more bool, err error) {
	j.prefetched.base = b
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	wait.Together(func() {
		more, err = j.extend(ctx)
		if err != nil {
			cancel()
		} else if b.set >= 0 {
			// Only the first log is fetched. An error comes again when the base is opened.
			j.members(ctx, b.set)(func(*disk.LogCopy, error) bool { return false })
		}
	}, func() {
		if b.set >= 0 {
			j.prefetched.member, j.prefetched.err = j.catalog.Sets[b.set].Members[0].KeepDatabase(ctx)
		} else {
			j.prefetched.backup, j.prefetched.err = b.backup(ctx)
		}
	})
	return more, err
}

// fetchBackup opens a backup, unless that was done ahead.
func (j *joiner) fetchBackup(ctx context.Context, b *base) (*embedded.Etcd, error) {
	if p := j.prefetched; p.base == b {
		j.prefetched = prefetched{}
		return p.backup, p.err
	}
	if err := j.prefetched.discard(); err != nil {
		return nil, err
	}
	return b.backup(ctx)
}

// fetchMember copies a member's database, unless that was done ahead.
func (j *joiner) fetchMember(ctx context.Context, b *base, log *disk.LogCopy) (*disk.Copy, error) {
	if p := j.prefetched; p.base == b && log == j.logs[b.set][0] {
		j.prefetched = prefetched{}
		return p.member, p.err
	}
	if err := j.prefetched.discard(); err != nil {
		return nil, err
	}
	return log.Source.KeepDatabase(ctx)
}
