package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/lifeboat/lifeboat/internal/etcddata/keyspace"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// maxLead is how many entries a database may be ahead of its log. etcd applies
// a committed batch while it is still syncing it, so a small lead is normal.
const maxLead = 1000

var errBehind = errors.New("the database is older than the log's snapshot")

// examine fills in the copy and its report. It returns the damage that ends the examination.
func (c *Copy) examine(ctx context.Context, volume fs.FS) error {
	dir, err := c.locate(volume)
	if err != nil {
		return err
	}
	database, err := c.gather(ctx, dir)
	if err != nil || database == "" {
		return err
	}
	err = c.readDatabase(ctx, database)
	if errors.Is(err, errBehind) {
		err = c.readSentDatabase(ctx, dir)
	}
	return err
}

// locate reads the state file and finds the data directory that it names.
func (c *Copy) locate(volume fs.FS) (dataDir, error) {
	s, err := readState(volume)
	if err != nil {
		return dataDir{}, err
	}
	r := c.Report
	r.EtcdVersion, r.Token = s.etcdVersion, s.token
	if name := kops.NodeName(r.Etcd, r.Member); !slices.Contains(s.nodes, name) {
		r.Problems = append(r.Problems, problem(NotInState, "the state file names %q and not %q, so etcd-manager would not start etcd", s.nodes, name))
	}
	if s.quarantined {
		r.Problems = append(r.Problems, problem(Quarantined, "etcd-manager was creating, restoring or upgrading the cluster, so the data may be only a part"))
	}
	return newDataDir(volume, s, c.scratch)
}

func (r *Report) readLog(ctx context.Context, dir dataDir) error {
	log, err := dir.readLog(ctx)
	if err == nil {
		r.log, r.Position = log, log.Last
	}
	return err
}

// gather copies the database while it reads the log and the small files. It
// returns the path of the copy, or "" if there is none.
func (c *Copy) gather(ctx context.Context, dir dataDir) (database string, err error) {
	r := c.Report
	jobs := []func(context.Context) error{
		func(ctx context.Context) (err error) {
			database, err = dir.fetch(ctx, "snap/db", maxDatabase, BadDatabase)
			return err
		},
		func(ctx context.Context) error { return r.readLog(ctx, dir) },
		func(ctx context.Context) error { r.LogFrom = dir.logStart(ctx); return nil },
		func(context.Context) error { return dir.checkSnapFiles(r.EtcdVersion) },
	}
	for _, name := range keyFiles {
		jobs = append(jobs, func(context.Context) error { return checkKeyFile(dir.volume, path.Join("pki", r.Token, name)) })
	}
	findings := make([]Report, len(jobs))
	if err := wait.Limited(ctx, len(jobs), jobs, func(ctx context.Context, i int, job func(context.Context) error) error {
		return findings[i].note(job(ctx))
	}); err != nil {
		return "", err
	}
	for _, found := range findings {
		r.Problems = append(r.Problems, found.Problems...)
	}
	return database, nil
}

func (c *Copy) readDatabase(ctx context.Context, path string) error {
	return withDatabase(ctx, path, func(db *keyspace.Database) (err error) {
		r := c.Report
		if r.log == nil {
			_, err := db.Summarize(ctx, nil)
			return err
		}
		if db.Applied < r.log.Snapshot.Index {
			return errBehind
		}
		if db.Applied > r.log.Last.Index+maxLead {
			return problem(BadWAL, "the WAL ends at index %d, but the database has applied index %d", r.log.Last.Index, db.Applied)
		}
		r.checkOwner(db)
		if c.Requests, err = r.log.Requests(db.Applied, r.log.Last.Index); err != nil {
			return err
		}
		return c.summarize(ctx, path, db)
	})
}

// readSentDatabase reads the database that the leader had just sent to a
// lagging member, which etcd puts in place when it starts.
func (c *Copy) readSentDatabase(ctx context.Context, dir dataDir) error {
	index := c.Report.log.Snapshot.Index
	sent, err := dir.fetch(ctx, fmt.Sprintf("snap/%016x.snap.db", index), maxDatabase, BadDatabase)
	if err == nil {
		err = c.readDatabase(ctx, sent)
	}
	if p, ok := asProblem(err); errors.Is(err, errBehind) || ok && p.Kind == MissingData {
		return problem(BadDatabase, "the database is older than the WAL's snapshot at index %d, so etcd would not start", index)
	}
	return err
}

func (r *Report) checkOwner(db *keyspace.Database) {
	if owner := db.Members[r.log.NodeID]; owner != "" && owner != kops.NodeName(r.Etcd, r.Member) {
		r.Problems = append(r.Problems, problem(ForeignMember, "the data belongs to member %q, Raft id %x", owner, r.log.NodeID))
	}
}
