package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/keyspace"
	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// LogCopy is a member's log in a private directory. The caller must Close it.
type LogCopy struct {
	// Log is nil if the Report has a problem that kept it from being read.
	*wal.Log
	// Report has the version, the token, LogFrom and the position, which is enough for
	// Compare. That it is Sound says little.
	Report *Report
	Source Source

	copy *Copy
	// names are those of the volume's segments, and fetched has the copies of some.
	names   []string
	fetched map[string]segmentCopy
}

// segmentCopy is the path of a segment's copy, or why there is none.
type segmentCopy struct {
	path string
	err  error
}

// KeepLog copies as much of the log as etcd would read at its start.
func (s Source) KeepLog(ctx context.Context) (*LogCopy, error) {
	l := &LogCopy{Source: s, fetched: map[string]segmentCopy{}}
	c, err := s.keep(ctx, func(c *Copy, volume fs.FS) error {
		dir, err := c.locate(volume)
		if err != nil {
			return err
		}
		wait.Together(func() { err = l.read(ctx, dir, 0) }, func() { c.Report.LogFrom = dir.logStart(ctx) })
		if err != nil {
			return err
		}
		c.Report.log = l.Log
		c.Report.Position = l.Last
		return nil
	})
	if err != nil {
		return nil, err
	}
	l.copy = c
	l.Report = c.Report
	return l, nil
}

// KeepDatabase copies the member's database as it was last committed. accused holds the Raft
// ids that a later part of the history declares corrupt, which the database cannot know.
func (l *LogCopy) KeepDatabase(ctx context.Context, accused []uint64) (*Copy, error) {
	return l.Source.keep(ctx, func(c *Copy, volume fs.FS) error {
		dir, err := c.locate(volume)
		if err != nil {
			return err
		}
		path, err := dir.fetch(ctx, "snap/db", maxDatabase, BadDatabase)
		if err != nil {
			return err
		}
		r := c.Report
		r.log = l.Log
		return withDatabase(ctx, path, func(db *keyspace.Database) error {
			r.checkOwner(db)
			err := c.summarize(ctx, path, db)
			if !r.accused && slices.Contains(accused, l.NodeID) {
				r.accused = true
				r.noteAlarm(pb.AlarmType_CORRUPT)
			}
			return err
		})
	})
}

// ReadBack adds older segments to the log, until it has the given number or there are no more.
func (l *LogCopy) ReadBack(ctx context.Context, segments int) error {
	if len(l.fetched) >= min(segments, len(l.names)) {
		return nil
	}
	err := l.Source.mount(ctx, func(volume fs.FS) error {
		dir, err := newDataDir(volume, state{token: l.Report.Token}, l.copy.scratch)
		if err != nil {
			return err
		}
		return l.read(ctx, dir, segments)
	})
	if err != nil {
		return fmt.Errorf("read the log of member %s/%s: %w", l.Source.etcd, l.Source.member, err)
	}
	return nil
}

func (l *LogCopy) read(ctx context.Context, dir dataDir, segments int) error {
	names, err := list(dir.volume, path.Join(dir.path, "wal"))
	if err != nil {
		return err
	}
	l.names = wal.Segments(names)
	l.fetch(ctx, dir, l.names[max(len(l.names)-segments, 0):]...)
	log, err := wal.ReadBack(l.names, func(name string) (string, error) {
		l.fetch(ctx, dir, name)
		return l.fetched[name].path, l.fetched[name].err
	}, segments)
	if err == nil {
		l.Log = log
	}
	return err
}

// fetch copies, several at a time, those of the segments that it has not tried yet.
func (l *LogCopy) fetch(ctx context.Context, dir dataDir, names ...string) {
	const atOnce = 4
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return l.fetched[name] != segmentCopy{} })
	for batch := range slices.Chunk(names, atOnce) {
		copies := wait.Gather(batch, func(name string) (c segmentCopy) {
			c.path, c.err = dir.fetch(ctx, "wal/"+name, maxSegment, BadWAL)
			return c
		})
		for i, name := range batch {
			l.fetched[name] = copies[i]
		}
	}
}

// Close deletes the copies of the segments.
func (l *LogCopy) Close() error { return l.copy.Close() }

// RankLogs returns the logs of one etcd cluster's members that are valid and
// agree, most advanced first, and the reports of the other members.
func RankLogs(ctx context.Context, sources []Source) (ranked []*LogCopy, damaged []*Report, err error) {
	logs := make([]*LogCopy, len(sources))
	err = wait.Limited(ctx, len(sources), sources, func(ctx context.Context, i int, source Source) (err error) {
		logs[i], err = source.KeepLog(ctx)
		return err
	})
	if err != nil {
		return nil, nil, errors.Join(err, CloseLogs(logs))
	}
	reports := lists.Map(logs, func(log *LogCopy) *Report { return log.Report })
	Compare(reports)
	slices.SortStableFunc(logs, func(a, b *LogCopy) int { return b.Report.Position.Compare(a.Report.Position) })
	for _, log := range logs {
		if log.Report.Sound() {
			ranked = append(ranked, log)
			continue
		}
		damaged = append(damaged, log.Report)
		if err := log.Close(); err != nil {
			return nil, nil, errors.Join(err, CloseLogs(logs))
		}
	}
	return ranked, damaged, nil
}

// CloseLogs closes the logs that are not nil.
func CloseLogs(logs []*LogCopy) (err error) {
	for _, log := range logs {
		if log != nil {
			err = errors.Join(err, log.Close())
		}
	}
	return err
}
