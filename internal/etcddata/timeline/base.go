package timeline

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
)

// base is a database that a timeline may start from.
type base struct {
	name string
	time time.Time
	// set is the index of a set in the Copies, or -1 for a backup.
	set    int
	backup func(context.Context) (*embedded.Etcd, error)

	// etcd is set once the base is open, and has been found to join.
	etcd *embedded.Etcd
	// rejectedAt is the first index of the chain that it did not join. It may join a longer one, unless it is foreign.
	rejectedAt uint64
	foreign    bool
}

func (j *joiner) listBases() (bases []*base) {
	for index, set := range j.copies.Sets {
		if index > j.target {
			bases = append(bases, &base{name: set.Name, time: set.Time, set: index})
		}
	}
	if j.copies.Backups != nil {
		for _, backup := range j.copies.Backups() {
			if !backup.Time.After(j.copies.Sets[j.target].Time) {
				bases = append(bases, &base{name: backup.Name, time: backup.Time, set: -1, backup: backup.Open})
			}
		}
	}
	slices.SortStableFunc(bases, func(a, b *base) int { return a.time.Compare(b.time) })
	return bases
}

// open sets the base's etcd if it joins the chain.
func (j *joiner) open(ctx context.Context, b *base) error {
	if b.set >= 0 {
		return j.openSet(ctx, b)
	}
	etcd, err := b.backup(ctx)
	if ctx.Err() == nil && err != nil {
		j.copies.Step.Warn("%s is passed over, as it cannot be read: %s", b.name, err)
		b.foreign = true
		return nil
	}
	if err != nil {
		return err
	}
	joins, err := j.wrote(ctx, etcd)
	if joins {
		b.etcd = etcd
		return nil
	}
	etcd.Close()
	if etcd.Origin.Applied < j.First() {
		j.start = b.time // No older one need be tried.
	} else {
		b.foreign = true
		j.copies.Step.Say("%s is passed over, as the log does not continue it", b.name)
	}
	return err
}

// openSet takes the database of the first member whose own log shows it to be of the chain's history.
// A suspect member is taken last, and its doubt stays in the report.
func (j *joiner) openSet(ctx context.Context, b *base) error {
	var suspects []*disk.LogCopy
	for log, err := range j.members(ctx, b.set) {
		if err != nil {
			return err
		}
		if shared := j.Shared(log.Log); log != j.logs[j.target][0] && (shared == 0 || shared < log.Commit) {
			continue
		}
		j.copies.Step.Say("reading the database of set %s", b.name)
		data, err := log.KeepDatabase(ctx, j.Accused())
		switch {
		case err != nil:
		case data.Report.Suspect():
			suspects = append(suspects, log)
			err = data.Close()
		default:
			err = j.openMember(ctx, b, log, data)
		}
		if err != nil || b.etcd != nil {
			return err
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	data, err := suspects[0].KeepDatabase(ctx, j.Accused())
	if err != nil {
		return err
	}
	return j.openMember(ctx, b, suspects[0], data)
}

// openMember sets the base's etcd if a member's database joins the chain. It closes data.
func (j *joiner) openMember(ctx context.Context, b *base, log *disk.LogCopy, data *disk.Copy) (err error) {
	shared := j.Shared(log.Log)
	applied := data.Origin.Applied
	switch {
	case data.Database == "":
	case applied+1 < min(j.First(), log.First()):
		data.Report.Problems = append(data.Report.Problems, disk.Problem{Kind: disk.BadDatabase, Detail: "the database is older than the WAL"})
	// A database holds only what was committed, so it may be ahead of its own log.
	case applied <= shared || shared == log.Last.Index || b.set == j.target:
		j.noteLink(b.set, log, shared)
		j.use(j.Extended(log.Log))
		b.etcd, err = embedded.Open(ctx, data)
		return err
	default:
		return data.Close()
	}
	j.damaged = append(j.damaged, data.Report)
	j.copies.Step.Warn("passed over in set %s: %s", b.name, &embedded.UnsoundError{Reports: []*disk.Report{data.Report}})
	return data.Close()
}
