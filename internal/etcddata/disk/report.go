// Package disk reads one etcd member's volume, as etcd-manager lays it out,
// and says whether etcd would start from it and what it would serve.
//
// Damage is a Problem in a Report. An error means that the volume could not be
// read, and says nothing about its soundness.
package disk

import (
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/bolt"
	"github.com/lifeboat/lifeboat/internal/etcddata/keyspace"
	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
)

// Position is the last entry of a Raft log. Its Compare method orders logs as an election does.
type Position = wal.Position

// Report is what one volume holds. Fields that damage kept from being read are zero.
type Report struct {
	Etcd, Member string
	Problems     []Problem

	// EtcdVersion and Token come from etcd-manager's state file.
	EtcdVersion, Token string
	Position           Position

	// The rest is what etcd would serve with the member's whole log applied.
	Revision   int64
	Objects    int
	Resources  map[string]int // "pods", "widgets.example.com"; "other" for keys that are not Kubernetes's
	SystemUID  string         // of the namespace kube-system
	SecretKeys []keyspace.SecretKey

	// LogFrom and HistoryFrom are about when the oldest WAL file and the database's
	// own history begin. They are zero if the writes there hold no times.
	LogFrom, HistoryFrom time.Time

	log *wal.Log
	// accused reports that a CORRUPT alarm names this member. Every member holds the same alarms.
	accused bool
}

// Sound reports whether no damage was found.
func (r *Report) Sound() bool { return len(r.Problems) == 0 }

// note records err as a problem if it is damage, and returns it if it is not.
func (r *Report) note(err error) error {
	if p, ok := asProblem(err); ok {
		r.Problems = append(r.Problems, p)
		return nil
	}
	return err
}

func asProblem(err error) (Problem, bool) {
	if p, ok := errors.AsType[Problem](err); ok {
		return p, true
	}
	if d, ok := errors.AsType[bolt.Damage](err); ok {
		return problem(BadDatabase, "the database is damaged: %s", d), true
	}
	if d, ok := errors.AsType[wal.Damage](err); ok {
		return problem(BadWAL, "the WAL is damaged: %s", d), true
	}
	return filesystemProblem(err)
}
