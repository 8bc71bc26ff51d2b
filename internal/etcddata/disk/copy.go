package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/bolt"
	"github.com/lifeboat/lifeboat/internal/etcddata/keyspace"
	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
)

// Copy is a member's report, and its data in a private directory. The caller must Close it.
type Copy struct {
	Report *Report
	// Database is the path of a bbolt file whose every page was checked, or ""
	// if the database or the log is damaged.
	Database string
	// Origin is where the database stands in its cluster's log.
	Origin keyspace.Origin
	// Requests are those that the log holds and the database does not reflect yet.
	Requests []*pb.InternalRaftRequest

	scratch *scratch.Dir
}

// Close deletes the data. Calling it again does nothing.
func (c *Copy) Close() error { return c.scratch.Remove() }

// keep makes a Copy by calling fill, and leaves nothing behind unless it returns one.
func keep(report *Report, fill func(*Copy) error) (kept *Copy, err error) {
	dir, err := scratch.New()
	if err != nil {
		return nil, err
	}
	defer func() {
		if kept == nil {
			err = errors.Join(err, dir.Remove())
		}
	}()
	c := &Copy{Report: report, scratch: dir}
	if err := report.note(fill(c)); err != nil {
		return nil, err
	}
	return c, nil
}

// KeepDatabase copies and checks a database that comes without a log, as in an
// etcd snapshot file. The copy is as long as the input.
func KeepDatabase(ctx context.Context, src io.Reader) (*Copy, error) {
	return keep(&Report{}, func(c *Copy) error {
		path, err := c.scratch.Fill(ctx, "db", src)
		if err != nil {
			return err
		}
		return withDatabase(ctx, path, func(db *keyspace.Database) error { return c.summarize(ctx, path, db) })
	})
}

func withDatabase(ctx context.Context, path string, use func(*keyspace.Database) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	file, err := bolt.Open(f, info.Size())
	if err != nil {
		return err
	}
	db, err := keyspace.Open(ctx, file)
	if err != nil {
		return err
	}
	return use(db)
}

func (c *Copy) summarize(ctx context.Context, path string, db *keyspace.Database) error {
	summary, err := db.Summarize(ctx, c.Requests)
	if err != nil {
		return fmt.Errorf("check the database: %w", err)
	}
	r := c.Report
	c.Database = path
	c.Origin = db.Origin
	r.Revision = summary.Revision
	r.Resources = summary.Resources
	r.SystemUID = summary.SystemUID
	r.SecretKeys = summary.SecretKeys
	r.HistoryFrom = summary.HistoryFrom
	r.accused = r.log != nil && slices.Contains(summary.Corrupt, r.log.NodeID)
	for _, n := range r.Resources {
		r.Objects += n
	}
	for _, alarm := range summary.Alarms {
		r.noteAlarm(alarm)
	}
	return nil
}
