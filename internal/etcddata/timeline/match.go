package timeline

import (
	"bytes"
	"context"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
)

// wrote reports whether the chain's entries, up to the index that a database
// has applied, are those that made it.
//
// A database names neither its cluster nor its history, and two restores of one
// set agree in members, indexes and terms. But a history forks only where a new
// term begins. So the database is the chain's if its last write is in the chain
// with no new term after it, or with no other write after it.
func (c *chain) wrote(ctx context.Context, db *embedded.Etcd) (bool, error) {
	term, ok := c.Term(db.Origin.Applied)
	if !ok || db.Origin.Term != 0 && db.Origin.Term != term {
		return false, nil
	}
	put, err := lastPut(ctx, db)
	if err != nil {
		return false, err
	}
	isPut := func(p *pb.PutRequest) bool {
		return string(p.GetKey()) == put.Key && bytes.Equal(p.GetValue(), put.Value)
	}
	oldest, newest := db.Revisions()
	idle := true // whether no entry after this one writes
	for entry, err := range c.BackFrom(db.Origin.Applied) {
		switch {
		case err != nil:
			return false, err
		case !writes(entry):
			continue
		case entry.Term != term && (!idle || put.Revision != newest):
			return false, nil
		case slices.ContainsFunc(entry.Puts(), isPut):
			return true, nil
		}
		idle = false
	}
	// What is left is a copy from before the cluster's first write.
	_, member := db.Origin.Members[c.NodeID]
	return idle && member && oldest == newest && c.First() == 1, nil
}

func writes(entry wal.Entry) bool {
	r := entry.Request
	return r.Put != nil || r.DeleteRange != nil || r.Txn != nil || r.LeaseRevoke != nil
}

// lastPut returns the newest version that is not a deletion, or the zero Version.
func lastPut(ctx context.Context, db *embedded.Etcd) (put embedded.Version, err error) {
	_, after := db.Revisions()
	for step := int64(64); after > 0 && put.Revision == 0 && err == nil; step *= 8 {
		after = max(after-step, 0)
		err = db.Versions(ctx, after, func(v embedded.Version) error {
			if !v.Deleted && v.Key != "" {
				put = v
				put.Value = bytes.Clone(v.Value)
			}
			return nil
		})
	}
	return put, err
}
